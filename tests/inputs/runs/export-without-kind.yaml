apiVersion: pipefit.dev/v1alpha1
kind: SizedRun
metadata: {name: export-without-kind}
spec:
  resources: {cpu: 2}
  pipeline:
    inline: |
      metadata: {name: count-x7k2p, namespace: argo, resourceVersion: "812"}
      spec:
        entrypoint: count
        templates:
          - {name: count, inputs: {}, outputs: {}, metadata: {}, container: {name: "", image: busybox, command: [date], resources: {}}}
      status: {phase: Succeeded}
