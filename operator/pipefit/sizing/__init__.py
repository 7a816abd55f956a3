"""The rules of sizing, and whether a size fits. They know nothing of Argo or Kubeflow."""
