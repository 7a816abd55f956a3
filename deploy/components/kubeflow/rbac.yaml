apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pipefit-kubeflow
rules:
  - apiGroups: [pipelines.kubeflow.org]
    resources: [runs]
    verbs: [create, get, terminate, delete]
  - apiGroups: [pipelines.kubeflow.org]
    resources: [experiments]
    verbs: [create, list]
  - apiGroups: [pipelines.kubeflow.org]
    resources: [pipelines]
    verbs: [get, list]
  # From KFP 2.18, for a run that names a service account. Only KFP knows this verb.
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [use]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: pipefit-kubeflow
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: pipefit-kubeflow}
subjects:
  - {kind: ServiceAccount, name: pipefit, namespace: pipefit-system}
