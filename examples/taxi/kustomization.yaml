# All that the runs need but the volume: kubectl apply -k examples/taxi
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - step-rbac.yaml
  - data-pod.yaml
configMapGenerator:
  - name: taxi
    files: [pipeline.tar.gz]
  - name: taxi-generator
    files: [generate.py]
generatorOptions:
  disableNameSuffixHash: true
