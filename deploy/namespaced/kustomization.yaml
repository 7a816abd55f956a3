# pipefit for named namespaces, with Roles only. A cluster administrator installs the API once:
#   kubectl apply -k crds && kubectl apply -f deploy/admission-policy.yaml
# For each namespace of yours, add a folder like team-a/ and a --namespace flag. The namespaces must exist.
# Without cluster-wide rights the operator cannot read SizeProfiles, ClusterWorkflowTemplates or Nodes.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../operator
  - team-a
patches:
  - target: {kind: Deployment, name: pipefit}
    patch: |-
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --namespace=team-a}
