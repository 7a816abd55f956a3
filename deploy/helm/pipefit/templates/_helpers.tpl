{{/* Starts the name of whatever lies outside the release's namespace, so that two releases do not collide. */}}
{{- define "pipefit.prefix" -}}
{{- if contains "pipefit" .Release.Name }}{{ .Release.Name }}{{ else }}{{ .Release.Name }}-pipefit{{ end }}
{{- end }}

{{/* A role and its binding to the operator: a Role in `namespace`, or a ClusterRole where that is empty. */}}
{{- define "pipefit.grant" }}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
rules:
  {{- .rules | trim | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ .name }}}
subjects:
  - {kind: ServiceAccount, name: pipefit, namespace: {{ quote .release.Namespace }}}
{{- end }}
