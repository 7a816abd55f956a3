apiVersion: pipefit.dev/v1alpha1
kind: SizedRun
metadata:
  name: train
spec:
  # A new commit stops the attempt that is working, and starts another.
  updatePolicy: Replace
  steps:
    train: {cpu: 1}
