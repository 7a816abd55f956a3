# Whole NVIDIA GPUs. The label comes from NVIDIA's GPU Feature Discovery;
# `kubectl get nodes -L nvidia.com/gpu.product` shows the values in your cluster.
apiVersion: pipefit.dev/v1alpha1
kind: SizeProfile
metadata:
  name: a100-large
spec:
  cpu: 24
  memory: 192Gi
  gpu: 4
  gpuResource: nvidia.com/gpu
  sharedMemory: 32Gi
  nodeSelector:
    nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
---
apiVersion: pipefit.dev/v1alpha1
kind: SizeProfile
metadata:
  name: t4-small
spec:
  cpu: 3
  memory: 12Gi
  gpu: 1
  gpuResource: nvidia.com/gpu
  sharedMemory: 2Gi
  nodeSelector:
    nvidia.com/gpu.product: Tesla-T4
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
