apiVersion: pipefit.dev/v1alpha1
kind: SizedRun
metadata: {name: entry-artifact-missing}
spec:
  resources: {cpu: 1}
  pipeline:
    inline: |
      apiVersion: argoproj.io/v1alpha1
      kind: WorkflowTemplate
      metadata: {name: splitter}
      spec:
        entrypoint: split
        templates:
          - name: split
            inputs: {artifacts: [{name: table, path: /in/table.csv}]}
            container: {image: busybox, command: [wc, /in/table.csv]}
