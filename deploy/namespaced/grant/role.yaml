apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: pipefit-operator
rules:
  # `patch` is for the finalizer on runs that go through Kubeflow Pipelines.
  - apiGroups: [pipefit.dev]
    resources: [sizedruns]
    verbs: [get, list, watch, patch]
  - apiGroups: [pipefit.dev]
    resources: [sizedruns/status]
    verbs: [patch]
  - apiGroups: [argoproj.io]
    resources: [workflows]
    verbs: [create, get, list, watch, patch, delete]
  - apiGroups: [argoproj.io]
    resources: [workflowtemplates]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  # The rest is optional. Without a rule, the operator leaves out the check or the feature that needs it.
  - apiGroups: [""]
    resources: [resourcequotas, limitranges]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [persistentvolumeclaims, serviceaccounts]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, delete]
  - apiGroups: [""]
    resources: [pods/resize]
    verbs: [patch]
  - apiGroups: [argoproj.io]
    resources: [workflowtaskresults]
    verbs: [delete]
  - apiGroups: [kueue.x-k8s.io]
    resources: [localqueues]
    verbs: [get]
  - apiGroups: [kueue.x-k8s.io]
    resources: [workloads]
    verbs: [list, watch]
  - apiGroups: [metrics.k8s.io]
    resources: [pods]
    verbs: [list]
  - apiGroups: [pipefit.dev]
    resources: [sizehistories]
    verbs: [get, list, watch, create, update]
  - apiGroups: [pipefit.dev]
    resources: [sizedtemplates, sizedrunschedules, sizedrunsweeps]
    verbs: [get, list, watch]
  - apiGroups: [pipefit.dev]
    resources: [sizedtemplates/status, sizedrunschedules/status, sizedrunsweeps/status]
    verbs: [patch]
  - apiGroups: [pipefit.dev]
    resources: [sizedruns]
    verbs: [create, delete]
  - apiGroups: [argoproj.io]
    resources: [workflowtemplates]
    verbs: [create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: pipefit-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: pipefit-operator}
subjects:
  - {kind: ServiceAccount, name: pipefit, namespace: pipefit-system}
