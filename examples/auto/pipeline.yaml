# Every step was compiled with the same generous guess. Each one here only holds some memory and works a little.
apiVersion: argoproj.io/v1alpha1
kind: WorkflowTemplate
metadata:
  name: churn
spec:
  entrypoint: main
  arguments:
    parameters:
      - {name: image, value: "python:3.11-slim"}
      - {name: model-mebibytes, value: "300"}
  templates:
    - name: main
      steps:
        - - name: load
            template: work
            arguments: {parameters: [{name: mebibytes, value: "150"}]}
        - - name: featurise
            template: work
            arguments: {parameters: [{name: mebibytes, value: "{{item}}"}]}
            withItems: [50, 60]
        - - name: train
            template: work
            arguments: {parameters: [{name: mebibytes, value: "{{workflow.parameters.model-mebibytes}}"}]}
    - name: work
      inputs:
        parameters: [{name: mebibytes}]
      script:
        image: "{{workflow.parameters.image}}"
        command: [python]
        source: |
          import time
          data = b"x" * ({{inputs.parameters.mebibytes}} * 2**20)
          for _ in range(5):
              sum(range(3_000_000))
              time.sleep(1)
        resources:
          requests: {cpu: 500m, memory: 1Gi}
          limits: {memory: 1Gi}
