apiVersion: pipefit.dev/v1alpha1
kind: SizedRun
metadata:
  name: churn
spec:
  pipeline:
    workflowTemplateRef: {name: churn}
  resources: {cpu: auto, memory: auto}
