apiVersion: pipefit.dev/v1alpha1
kind: SizedRun
metadata:
  name: train
spec:
  pipeline:
    configMapRef: {name: train}
  resources: {cpu: 500m, memory: 512Mi}
  steps:
    train: {memory: 1Gi}
  workflowTTLSeconds: 86400
