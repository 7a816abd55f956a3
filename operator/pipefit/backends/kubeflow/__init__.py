"""Running an attempt through the API of Kubeflow Pipelines."""
