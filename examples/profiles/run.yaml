# A pipeline compiled for one NVIDIA GPU, run on a MIG slice with more memory than the profile gives.
apiVersion: pipefit.dev/v1alpha1
kind: SizedRun
metadata:
  name: train
spec:
  steps:
    train:
      profile: mig-1g-10gb
      memory: 24Gi
  pipeline:
    inline: |
      apiVersion: argoproj.io/v1alpha1
      kind: Workflow
      spec:
        entrypoint: train
        templates:
          - name: train
            container:
              image: busybox:1.37
              command: [df, -h, /dev/shm]
              resources:
                limits: {nvidia.com/gpu: 1}
