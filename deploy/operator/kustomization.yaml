# The operator's pod, with no right to anything but its Lease. deploy/ and deploy/namespaced/ add the rest.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - account.yaml
  - deployment.yaml
  - service.yaml
