apiVersion: pipefit.dev/v1alpha1
kind: SizedRun
metadata: {name: size-reaches-nothing}
spec:
  resources: {cpu: 8, memory: 32Gi, gpu: 2}
  pipeline:
    inline: |
      apiVersion: argoproj.io/v1alpha1
      kind: Workflow
      metadata: {name: job}
      spec:
        entrypoint: launch
        templates:
          - name: launch
            resource:
              action: create
              manifest: |
                apiVersion: batch/v1
                kind: Job
                metadata: {generateName: fit-}
                spec:
                  template:
                    spec:
                      restartPolicy: Never
                      containers: [{name: fit, image: busybox, command: [echo, fit]}]
