apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: pipefit
spec:
  # Makes the job "pipefit", which the alerts select.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels: {app.kubernetes.io/name: pipefit}
  endpoints:
    - port: http
      # Keeps the hours' `namespace`, which is the run's. It would otherwise become `exported_namespace`.
      honorLabels: true
