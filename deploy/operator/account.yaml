apiVersion: v1
kind: ServiceAccount
metadata:
  name: pipefit
  namespace: pipefit-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: pipefit-lease
  namespace: pipefit-system
rules:
  # RBAC cannot limit `create` to one name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [pipefit]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: pipefit-lease
  namespace: pipefit-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: pipefit-lease}
subjects:
  - {kind: ServiceAccount, name: pipefit, namespace: pipefit-system}
