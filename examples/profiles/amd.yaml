# One AMD GPU. The step's image must be built for ROCm. The label comes from AMD's GPU Operator.
apiVersion: pipefit.dev/v1alpha1
kind: SizeProfile
metadata:
  name: amd-large
spec:
  cpu: 12
  memory: 96Gi
  gpu: 1
  gpuResource: amd.com/gpu
  sharedMemory: 16Gi
  nodeSelector:
    feature.node.kubernetes.io/amd-gpu: "true"
  tolerations:
    - {key: amd.com/gpu, operator: Exists, effect: NoSchedule}
