apiVersion: v2
name: pipefit
description: Run a compiled Argo or Kubeflow pipeline with the CPU, memory and GPUs that this run needs
type: application
version: 0.1.0
appVersion: 0.1.0
keywords: [argo-workflows, kubeflow, gpu, operator]
