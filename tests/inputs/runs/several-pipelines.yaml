apiVersion: pipefit.dev/v1alpha1
kind: SizedRun
metadata: {name: several-pipelines}
spec:
  entrypoint: report
  resources: {cpu: 2}
  pipeline:
    inline: |
      apiVersion: argoproj.io/v1alpha1
      kind: WorkflowTemplate
      metadata: {name: ingesting}
      spec:
        entrypoint: ingest
        templates: [{name: ingest, container: {image: busybox, command: [date]}}]
      ---
      apiVersion: argoproj.io/v1alpha1
      kind: WorkflowTemplate
      metadata: {name: reporting}
      spec:
        entrypoint: report
        templates: [{name: report, container: {image: busybox, command: [date]}}]
