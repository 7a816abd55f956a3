apiVersion: pipefit.dev/v1alpha1
kind: SizedRun
metadata:
  name: train
spec:
  parameters: {epochs: 50}
  resources: {cpu: 2, memory: 4Gi}
  steps:
    train: {cpu: 16, memory: 32G, gpu: 1}
