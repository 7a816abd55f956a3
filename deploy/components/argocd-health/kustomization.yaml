# Teaches Argo CD the health of a SizedRun. Add it to the kustomization that installs Argo CD.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: argocd-cm.yaml
    target: {kind: ConfigMap, name: argocd-cm}
