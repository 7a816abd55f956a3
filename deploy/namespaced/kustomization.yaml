# pipefit for named namespaces, with Roles only. A cluster administrator installs the API once:
#   kubectl apply -k crds && kubectl apply -f deploy/admission-policy.yaml -f deploy/rbac/users.yaml
# For each namespace of yours, add a folder like team-a/ and a --namespace flag. The namespaces must exist.
# Without cluster-wide rights the operator cannot read ClusterWorkflowTemplates or Nodes.
# It reads SizeProfiles as every user does, through deploy/rbac/users.yaml.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../operator
  - team-a
patches:
  - target: {kind: Deployment, name: pipefit}
    patch: |-
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --namespace=team-a}
