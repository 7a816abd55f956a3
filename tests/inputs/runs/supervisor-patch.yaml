apiVersion: pipefit.dev/v1alpha1
kind: SizedRun
metadata: {name: sup}
spec:
  steps: {train: {cpu: 2}}
  pipeline:
    inline: |
      apiVersion: argoproj.io/v1alpha1
      kind: Workflow
      metadata: {generateName: w-}
      spec:
        entrypoint: train
        podSpecPatch: '{"containers": [{"name": "supervisor", "resources": {"limits": {"memory": "1Gi"}}}]}'
        templates:
        - name: train
          container: {image: busybox}
