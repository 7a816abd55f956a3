# What a step's pod needs in order to report its outputs to Argo. KFP v1 pipelines run as pipeline-runner.
# A namespace that Kubeflow Pipelines has set up has all this already.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: pipeline-runner
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: argo-executor
rules:
  - apiGroups: [argoproj.io]
    resources: [workflowtaskresults]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: argo-executor
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: argo-executor}
subjects:
  - {kind: ServiceAccount, name: pipeline-runner}
