{{- if .Values.userRoles.install }}
{{- $prefix := include "pipefit.prefix" . }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $prefix }}-edit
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
  name: {{ $prefix }}-view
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
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $prefix }}-profile-reader
rules:
  - apiGroups: [pipefit.dev]
    resources: [sizeprofiles]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $prefix }}-profile-reader
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $prefix }}-profile-reader}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
{{- end }}
