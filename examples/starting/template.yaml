# These three size the WorkflowTemplate in ../auto/pipeline.yaml, so apply that first.
apiVersion: pipefit.dev/v1alpha1
kind: SizedTemplate
metadata:
  name: churn-sized
spec:
  pipeline:
    workflowTemplateRef: {name: churn}
  resources: {cpu: auto, memory: auto}
