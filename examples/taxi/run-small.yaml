apiVersion: pipefit.dev/v1alpha1
kind: SizedRun
metadata:
  name: taxi-small
spec:
  pipeline:
    configMapRef: {name: taxi}
  parameters: {pvc_name: taxi-data, epochs: 3}
  resources: {cpu: 100m, memory: 128Mi}
