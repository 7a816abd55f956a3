apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  generateName: train-
spec:
  entrypoint: main
  arguments:
    parameters:
      - {name: epochs, value: "1"}
  templates:
    - name: main
      dag:
        tasks:
          - {name: prepare, template: prepare}
          - {name: train, template: train, depends: prepare}
    - name: prepare
      container: {image: "busybox:1.37", command: [echo, prepared]}
    - name: train
      container: {image: "busybox:1.37", command: [echo, "trained for {{workflow.parameters.epochs}} epochs"]}
