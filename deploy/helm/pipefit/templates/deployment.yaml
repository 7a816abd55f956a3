{{- if and .Values.kubeflow.multiUser (not .Values.kubeflow.endpoint) }}
{{- fail "kubeflow.multiUser needs kubeflow.endpoint, such as http://ml-pipeline.kubeflow:8888" }}
{{- end }}
{{- $tokenFolder := "/var/run/secrets/kubeflow/pipelines" }}
{{- $settings := dict
  "HTTP_ADDRESS" "0.0.0.0"
  "LOG_FORMAT" .Values.log.format
  "LOG_LEVEL" .Values.log.level
  "INSTANCE_ID" .Values.instanceId
  "EXECUTOR_RESOURCES" (ternary "" (toJson .Values.executorResources) (empty .Values.executorResources))
  "PROMETHEUS_URL" .Values.prometheusUrl
  "PRICES" .Values.prices
  "KUBEFLOW_ENDPOINT" .Values.kubeflow.endpoint
  "KUBEFLOW_METADATA_ADDRESS" .Values.kubeflow.metadataAddress
  "KUBEFLOW_NAMESPACE" .Values.kubeflow.namespace
  "KUBEFLOW_TOKEN_FILE" (ternary (print $tokenFolder "/token") "" .Values.kubeflow.multiUser)
}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: pipefit
  namespace: {{ quote .Release.Namespace }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {app.kubernetes.io/name: pipefit}
  template:
    metadata:
      labels: {{ merge (dict "app.kubernetes.io/name" "pipefit") (.Values.podLabels | default dict) | toJson }}
      {{- with .Values.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: pipefit
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- with get $.Values $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      containers:
        - name: operator
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - operator
            {{- range .Values.namespaces }}
            - {{ print "--namespace=" . | quote }}
            {{- end }}
            {{- range .Values.allowedServiceAccounts }}
            - {{ print "--allowed-service-account=" . | quote }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: PIPEFIT_LEASE_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            {{- range $name, $value := $settings }}
            {{- if $value }}
            - {name: PIPEFIT_{{ $name }}, value: {{ quote $value }}}
            {{- end }}
            {{- end }}
            {{- range .Values.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: http, containerPort: 8080}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{ .Values.resources | default dict | toJson }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- if .Values.kubeflow.multiUser }}
            - {name: kubeflow-token, mountPath: {{ $tokenFolder }}, readOnly: true}
            {{- end }}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 16Mi}
        {{- if .Values.kubeflow.multiUser }}
        - name: kubeflow-token
          projected:
            sources:
              - serviceAccountToken: {audience: pipelines.kubeflow.org, expirationSeconds: 3600, path: token}
        {{- end }}
