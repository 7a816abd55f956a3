apiVersion: pipefit.dev/v1alpha1
kind: SizedRun
metadata: {name: pod-level-limit}
spec:
  steps:
    sort: {memory: 8Gi}
  pipeline:
    inline: |
      apiVersion: argoproj.io/v1alpha1
      kind: Workflow
      metadata: {name: job}
      spec:
        entrypoint: sort
        templates:
          - name: sort
            podSpecPatch: '{"resources": {"limits": {"memory": "1Gi"}}}'
            container: {image: busybox, command: [echo, sorted]}
