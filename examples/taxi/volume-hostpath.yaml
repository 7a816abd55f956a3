# A folder on the node. Only for a cluster of one node: on several, steps would see different folders.
apiVersion: v1
kind: PersistentVolume
metadata:
  name: taxi-data
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  storageClassName: ""
  hostPath: {path: /tmp/pipefit-taxi, type: DirectoryOrCreate}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: taxi-data
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: ""
  volumeName: taxi-data
  resources:
    requests: {storage: 1Gi}
