apiVersion: pipefit.dev/v1alpha1
kind: SizedRun
metadata: {name: miscased-kind}
spec:
  pipeline: {configMapRef: {name: job}}
  resources: {cpu: 2}
---
apiVersion: argoproj.io/v1alpha1
kind: workflow
metadata: {name: job}
spec:
  entrypoint: go
  templates: [{name: go, container: {image: busybox, command: [date]}}]
