apiVersion: pipefit.dev/v1alpha1
kind: SizedRunSweep
metadata:
  name: speed
spec:
  matrix:
    parameters:
      model-mebibytes: [100, 300]
    steps:
      train:
        - {cpu: 50m, limits: {cpu: 50m}}
        - {cpu: 100m, limits: {cpu: 100m}}
        - {cpu: 500m, limits: {cpu: 500m}}
  parallelism: 2
  objective: {key: train.duration, goal: Minimize}
  template:
    spec:
      pipeline:
        workflowTemplateRef: {name: churn}
