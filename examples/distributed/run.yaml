# Four pods with eight GPUs each. See docs/how-to/workloads.md.
apiVersion: pipefit.dev/v1alpha1
kind: SizedRun
metadata:
  name: regression
spec:
  pipeline:
    workflowTemplateRef: {name: regression}
  steps:
    launch: {gpu: 8, memory: 256Gi, sharedMemory: 16Gi}
    launch/Worker: {replicas: 3}
