# One slice of a partitioned NVIDIA GPU. With the device plugin's "mixed" strategy each kind of slice is a
# resource of its own, so no node selector is needed. It takes the place of the step's compiled GPU.
apiVersion: pipefit.dev/v1alpha1
kind: SizeProfile
metadata:
  name: mig-1g-10gb
spec:
  cpu: 2
  memory: 16Gi
  gpu: 1
  gpuResource: nvidia.com/mig-1g.10gb
  sharedMemory: 2Gi
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
