# Creating a SizedRun runs pods in its namespace, which `edit` and `admin` already allow.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pipefit-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [pipefit.dev]
    resources: [sizedruns, sizehistories, sizedtemplates, sizedrunschedules, sizedrunsweeps]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pipefit-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [pipefit.dev]
    resources: [sizedruns, sizedruns/status, sizeprofiles, sizehistories]
    verbs: [get, list, watch]
  - apiGroups: [pipefit.dev]
    resources: [sizedtemplates, sizedrunschedules, sizedrunsweeps]
    verbs: [get, list, watch]
---
# Profiles are cluster-scoped, so a RoleBinding to `view` cannot show them. Like StorageClasses, they are a menu.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pipefit-profile-reader
rules:
  - apiGroups: [pipefit.dev]
    resources: [sizeprofiles]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: pipefit-profile-reader
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: pipefit-profile-reader}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
