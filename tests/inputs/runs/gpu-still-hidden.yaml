apiVersion: pipefit.dev/v1alpha1
kind: SizedRun
metadata: {name: gpu-still-hidden}
spec:
  steps:
    learn: {gpu: 1}
  pipeline:
    inline: |
      apiVersion: argoproj.io/v1alpha1
      kind: Workflow
      metadata: {name: job}
      spec:
        entrypoint: learn
        templateDefaults:
          container:
            env: [{name: NVIDIA_VISIBLE_DEVICES, value: none}]
        templates:
          - {name: learn, container: {image: busybox, command: [env]}}
