# pipefit for a whole cluster: kubectl apply -k deploy
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../crds
  - admission-policy.yaml
  - operator
  - rbac/operator.yaml
  - rbac/users.yaml
