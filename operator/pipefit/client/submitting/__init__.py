"""Making and submitting the manifests for a compiled pipeline or a function."""
