apiVersion: pipefit.dev/v1alpha1
kind: SizedRun
metadata:
  name: taxi-large
spec:
  pipeline:
    configMapRef: {name: taxi}
  parameters: {pvc_name: taxi-data, epochs: 30}
  resources: {cpu: 250m, memory: 256Mi}
  steps:
    train:
      cpu: 1
      memory: 1Gi
      limits: {memory: 2Gi}
