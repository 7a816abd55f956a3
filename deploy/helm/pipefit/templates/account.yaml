apiVersion: v1
kind: ServiceAccount
metadata:
  name: pipefit
  namespace: {{ quote .Release.Namespace }}
{{- include "pipefit.grant" (dict "name" "pipefit-lease" "namespace" .Release.Namespace "rules" (include "pipefit.rules.lease" .) "release" .Release) }}
{{- $prefix := include "pipefit.prefix" . }}
{{- range .Values.namespaces | default (list "") }}
{{- include "pipefit.grant" (dict "name" (print $prefix "-operator") "namespace" . "rules" (include "pipefit.rules.operator" $) "release" $.Release) }}
{{- if $.Values.kubeflow.multiUser }}
{{- include "pipefit.grant" (dict "name" (print $prefix "-kubeflow") "namespace" . "rules" (include "pipefit.rules.kubeflow" $) "release" $.Release) }}
{{- end }}
{{- end }}
