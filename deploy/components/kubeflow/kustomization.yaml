# For Kubeflow Pipelines in multi-user mode, which wants a token made out to it and checks Kubernetes RBAC.
# Add it under `components:` in a kustomization that has deploy/ among its resources.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
patches:
  - path: token.yaml
