# For --worker-pod: laid over the workers' template as `kubectl patch` would.
metadata:
  labels:
    sidecar.istio.io/inject: "false"
spec:
  nodeSelector: {pool: load}
  tolerations:
    - {key: dedicated, value: load, effect: NoSchedule}
  imagePullSecrets:
    - name: registry
  containers:
    - name: worker
      resources:
        limits: {memory: 1Gi}
