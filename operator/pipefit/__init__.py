"""Run a compiled Argo or Kubeflow pipeline with the CPU, memory and GPUs that this run needs."""
