# The lab itself in a pod, for brokers that can be reached only from inside the cluster. See docs/reference/kube.md.
apiVersion: batch/v1
kind: Job
metadata:
  name: kafkalab-bench
spec:
  backoffLimit: 0
  template:
    spec:
      serviceAccountName: kafkalab
      restartPolicy: Never
      enableServiceLinks: false
      # Time to delete the workers and the topics.
      terminationGracePeriodSeconds: 120
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: lab
          image: registry.example.com/kafkalab:1
          args:
            - bench
            - --kube
            - --worker-image=registry.example.com/kafkalab:1
            - --config=/etc/kafka/client.properties
            - --out=/results/$(POD)
            - --workers=3
            - --rate=300k
            - --duration=1m
          env:
            - {name: KAFKALAB_HOME, value: /results/home}
            - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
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
