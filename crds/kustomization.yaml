apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - sizedruns.yaml
  - sizeprofiles.yaml
  - sizehistories.yaml
  - sizedtemplates.yaml
  - sizedrunschedules.yaml
  - sizedrunsweeps.yaml
