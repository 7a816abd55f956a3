# The operator's rights in one namespace, which the including kustomization names.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - role.yaml
