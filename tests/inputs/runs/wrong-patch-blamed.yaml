apiVersion: pipefit.dev/v1alpha1
kind: SizedRun
metadata: {name: wrong-patch-blamed}
spec:
  resources: {cpu: 1}
  pipeline:
    inline: |
      apiVersion: argoproj.io/v1alpha1
      kind: Workflow
      metadata: {name: job}
      spec:
        entrypoint: scan
        templates:
          - name: scan
            podSpecPatch: |
              containers:
                - resources: {limits: {memory: 2Gi}}
            container: {image: busybox, command: [date]}
