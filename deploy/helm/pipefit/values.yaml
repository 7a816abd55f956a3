# Build the image from the Dockerfile and push it where your cluster can pull it.
image:
  repository: pipefit
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# More replicas are standbys: only the holder of the Lease acts.
replicas: 1

# The namespaces to serve, with a Role in each and no cluster-wide rights. Empty means all of them.
namespaces: []
# The instance id of Argo's workflow controller, if it has one.
instanceId: ""
# The only service accounts that steps may use. Empty means any.
allowedServiceAccounts: []
# What Argo's own containers get in each pod, as in its `executor.resources`. It counts against quotas.
executorResources: {}
# Where to ask for GPU figures, such as http://prometheus-operated.monitoring:9090
prometheusUrl: ""
# The price of a core-hour, a GiB-hour and a GPU-hour, such as cpu=0.03,memory=0.004,gpu=2.5
prices: ""

log:
  format: json
  # Empty means the operator's default.
  level: ""

kubeflow:
  # The API of Kubeflow Pipelines, such as http://ml-pipeline.kubeflow:8888
  endpoint: ""
  # Its metadata store, for the results of v2 runs, such as metadata-grpc-service.kubeflow:8080
  metadataAddress: ""
  # Single-user mode: the namespace that Kubeflow Pipelines runs in.
  namespace: ""
  # Multi-user mode: send a token made out to Kubeflow Pipelines, and grant the rights that it checks.
  multiUser: false

# These three are cluster-wide. Turn them off in a second release, or where an administrator installs them.
crds:
  # `helm upgrade` updates the CRDs. Neither `helm uninstall` nor turning this off deletes them, or any run.
  install: true
admissionPolicy:
  # Needs Kubernetes 1.30, and is left out on older ones. The operator makes the same checks itself.
  install: true
userRoles:
  # Adds SizedRuns to the built-in view, edit and admin roles, and lets every user list SizeProfiles.
  install: true

resources:
  requests: {cpu: 100m, memory: 256Mi}
  limits: {memory: 1Gi}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
podLabels: {}
podAnnotations: {}
# Further flags of `pipefit operator`, and further environment variables as in a Pod.
extraArgs: []
extraEnv: []
