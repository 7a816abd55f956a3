apiVersion: pipefit.dev/v1alpha1
kind: SizedRun
metadata: {name: shm-shared-volume}
spec:
  resources: {sharedMemory: 1Gi}
  pipeline:
    inline: |
      apiVersion: argoproj.io/v1alpha1
      kind: Workflow
      metadata: {name: job}
      spec:
        entrypoint: load
        volumes: [{name: scratch, emptyDir: {}}]
        templates:
          - name: load
            container:
              image: busybox
              command: [df]
              volumeMounts:
                - {name: scratch, mountPath: /dev/shm, subPath: shm}
                - {name: scratch, mountPath: /data, subPath: data}
