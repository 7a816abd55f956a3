# Runs the newest version of the pipeline that was uploaded to Kubeflow Pipelines as "line".
apiVersion: pipefit.dev/v1alpha1
kind: SizedRun
metadata:
  name: line
spec:
  pipeline:
    kubeflowRef: {name: line}
  kubeflow: {experiment: lines}
  parameters: {rows: 1000}
  steps:
    train: {cpu: 100m, memory: 256Mi}
