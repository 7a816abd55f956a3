apiVersion: pipefit.dev/v1alpha1
kind: SizedRun
metadata:
  name: train
spec:
  pipeline:
    configMapRef: {name: train}
  steps:
    train: {cpu: 16, memory: 32G, gpu: 1}
