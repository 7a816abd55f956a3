apiVersion: apps/v1
kind: Deployment
metadata:
  name: pipefit
  namespace: pipefit-system
spec:
  # More replicas are standbys: only the holder of the Lease acts.
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: pipefit}
  template:
    metadata:
      labels: {app.kubernetes.io/name: pipefit}
    spec:
      serviceAccountName: pipefit
      # A Service named pipefit-... would otherwise set PIPEFIT_... variables, which are the operator's settings.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: operator
          image: pipefit:0.1.0
          imagePullPolicy: IfNotPresent
          args: [operator]
          env:
            - {name: PIPEFIT_HTTP_ADDRESS, value: 0.0.0.0}
            - {name: PIPEFIT_LOG_FORMAT, value: json}
            - name: PIPEFIT_LEASE_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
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
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 16Mi}
