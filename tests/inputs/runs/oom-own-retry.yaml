apiVersion: pipefit.dev/v1alpha1
kind: SizedRun
metadata: {name: own}
spec:
  steps: {train: {memory: 1Gi, oomRetry: {maxMemory: 4Gi}}}
  pipeline:
    inline: |
      apiVersion: argoproj.io/v1alpha1
      kind: Workflow
      metadata: {generateName: w-}
      spec:
        entrypoint: train
        templates:
        - name: train
          retryStrategy: {limit: "1"}
          container: {image: busybox}
