# Makes configMapRef follow a ConfigMap that Kustomize renames: a generator's hash, a prefix or a suffix.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configurations:
  - references.yaml
