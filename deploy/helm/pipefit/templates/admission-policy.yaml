{{- if and .Values.admissionPolicy.install (semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version) }}
{{ .Files.Get "generated/admission-policy.yaml" }}
{{- end }}
