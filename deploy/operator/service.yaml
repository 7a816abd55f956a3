apiVersion: v1
kind: Service
metadata:
  name: pipefit-metrics
  namespace: pipefit-system
  labels: {app.kubernetes.io/name: pipefit}
spec:
  clusterIP: None
  # An operator that is not ready is the one whose metrics you want.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: pipefit}
  ports:
    - {name: http, port: 8080, targetPort: http}
