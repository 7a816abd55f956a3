"""The systems that can run an attempt: Argo itself, or Kubeflow Pipelines in front of it."""
