# The whole catalogue against your cluster, every night. See docs/reference/kube.md.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: kafkalab-nightly
spec:
  schedule: "17 2 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # A failed claim is a finding, and is never tried again.
      backoffLimit: 0
      activeDeadlineSeconds: 43200
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            fsGroup: 65532
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: lab
              image: registry.example.com/kafkalab:1
              command: [bash, -c]
              args:
                - |
                  set -eu
                  export OUT="/results/nightly-$(date -u +%Y%m%d-%H%M%S)"
                  # A night that was killed may have left topics.
                  bin/kafkalab clean --config /etc/kafka/client.properties
                  # The first night that passes becomes the baseline. Delete that folder to take a new one.
                  if [ ! -f "$BASELINE/run.json" ]; then
                    bin/kafkalab run --suite all $ARGS --out "$OUT"
                    mkdir -p "$BASELINE" && cp "$OUT/run.json" "$BASELINE"
                    exit
                  fi
                  scripts/nightly.sh
              env:
                - {name: ARGS, value: --config /etc/kafka/client.properties}
                - {name: REPEAT, value: "1"}
                - {name: BASELINE, value: /results/baseline}
                - {name: KAFKALAB_HOME, value: /results/home}
              resources:
                requests: {cpu: "2", memory: 2Gi}
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: connection, mountPath: /etc/kafka, readOnly: true}
                - {name: results, mountPath: /results}
          volumes:
            - name: connection
              secret: {secretName: kafka-client}
            - name: results
              persistentVolumeClaim: {claimName: kafkalab-results}
