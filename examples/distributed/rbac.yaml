# The step's own service account creates the PyTorchJob and waits for it.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: launch-pytorchjobs
rules:
  - apiGroups: [kubeflow.org]
    resources: [pytorchjobs]
    verbs: [create, get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: launch-pytorchjobs
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: launch-pytorchjobs}
subjects:
  - {kind: ServiceAccount, name: default}
