"""A run that went through Kubeflow Pipelines, as the same steps as any other."""
