apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - run.yaml
# The ConfigMap's name ends in a hash of the pipeline, so a changed pipeline is an edit of the run, and runs.
configMapGenerator:
  - name: train
    files: [pipeline.yaml]
components:
  - ../../../deploy/components/name-reference
