apiVersion: pipefit.dev/v1alpha1
kind: SizedRun
metadata: {name: other-gpu-names}
spec:
  steps:
    learn: {gpu: 2}
  pipeline:
    inline: |
      apiVersion: argoproj.io/v1alpha1
      kind: Workflow
      metadata: {name: job}
      spec:
        entrypoint: learn
        templates:
          - name: learn
            container:
              image: busybox
              command: [echo, learn]
              resources:
                limits: {volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory: 4000}
