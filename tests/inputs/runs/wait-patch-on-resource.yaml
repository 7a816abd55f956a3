apiVersion: pipefit.dev/v1alpha1
kind: SizedRun
metadata: {name: wait-patch-on-resource}
spec:
  resources: {cpu: 1}
  pipeline:
    inline: |
      apiVersion: argoproj.io/v1alpha1
      kind: Workflow
      metadata: {name: job}
      spec:
        entrypoint: main
        podSpecPatch: '{"containers": [{"name": "wait", "resources": {"limits": {"memory": "96Mi"}}}]}'
        templates:
          - name: main
            steps: [[{name: work, template: work}], [{name: mark, template: mark}]]
          - {name: work, container: {image: busybox, command: [date]}}
          - name: mark
            resource:
              action: create
              manifest: "{apiVersion: v1, kind: ConfigMap, metadata: {generateName: mark-}}"
