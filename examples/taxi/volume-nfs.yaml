# An NFS export that every node can mount and write to. Put in your own server and path.
apiVersion: v1
kind: PersistentVolume
metadata:
  name: taxi-data
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteMany]
  storageClassName: ""
  nfs: {server: nfs.example.com, path: /exports/taxi}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: taxi-data
spec:
  accessModes: [ReadWriteMany]
  storageClassName: ""
  volumeName: taxi-data
  resources:
    requests: {storage: 1Gi}
