apiVersion: pipefit.dev/v1alpha1
kind: SizedRun
metadata: {name: misplaced-resources}
spec:
  resources: {cpu: 1}
  pipeline:
    inline: |
      apiVersion: argoproj.io/v1alpha1
      kind: Workflow
      metadata: {name: job}
      spec:
        entrypoint: index
        templates:
          - name: index
            container: {image: busybox, command: [date]}
            resources: {limits: {memory: 12Gi}}
