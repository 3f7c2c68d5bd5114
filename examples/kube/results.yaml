# Where bench.yaml and nightly.yaml keep their run folders, and the lab its list of what to clean up.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: kafkalab-results
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 20Gi}
