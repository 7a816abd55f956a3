apiVersion: pipefit.dev/v1alpha1
kind: SizedRunSchedule
metadata:
  name: nightly
spec:
  schedule: "30 2 * * *"
  timeZone: Europe/Berlin
  concurrencyPolicy: Forbid
  template:
    spec:
      pipeline:
        workflowTemplateRef: {name: churn}
      resources: {cpu: auto, memory: auto}
