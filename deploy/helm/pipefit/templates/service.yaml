apiVersion: v1
kind: Service
metadata:
  name: pipefit-metrics
  namespace: {{ quote .Release.Namespace }}
  labels: {app.kubernetes.io/name: pipefit}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: pipefit}
  ports:
    - {name: http, port: 8080, targetPort: http}
