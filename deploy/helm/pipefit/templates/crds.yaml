{{- /* Helm never upgrades what is in a chart's crds/ folder, so these are templates. Deleting a CRD would
delete every run, so Helm is told to keep them. */}}
{{- if .Values.crds.install }}
{{- range list "sizedruns" "sizeprofiles" "sizehistories" "sizedtemplates" "sizedrunschedules" "sizedrunsweeps" }}
{{- $definition := $.Files.Get (printf "generated/%s.yaml" .) | fromYaml }}
{{- $keep := dict "annotations" (dict "helm.sh/resource-policy" "keep") }}
{{- $_ := merge $definition.metadata $keep }}
---
{{ toJson $definition }}
{{- end }}
{{- end }}
