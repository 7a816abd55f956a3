apiVersion: pipefit.dev/v1alpha1
kind: SizedRun
metadata: {name: library-pod-metadata}
spec:
  steps:
    crunch: {memory: 6Gi}
  pipeline:
    inline: |
      apiVersion: argoproj.io/v1alpha1
      kind: Workflow
      metadata: {name: job}
      spec:
        entrypoint: main
        templates:
          - name: main
            steps:
              - [{name: crunch, templateRef: {name: toolbox, template: crunch}}]
              - [{name: note, template: note}]
          - {name: note, container: {image: busybox, command: [echo, done]}}
---
apiVersion: argoproj.io/v1alpha1
kind: WorkflowTemplate
metadata: {name: toolbox}
spec:
  podMetadata:
    labels: {billing: research}
    annotations: {karpenter.sh/do-not-disrupt: "true"}
  templates:
    - {name: crunch, container: {image: busybox, command: [sleep, "5"]}}
