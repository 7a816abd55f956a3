"""The one way to the Kubernetes API server: kinds, login, errors and requests."""
