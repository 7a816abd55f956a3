apiVersion: apps/v1
kind: Deployment
metadata:
  name: pipefit
  namespace: pipefit-system
spec:
  template:
    spec:
      containers:
        - name: operator
          env:
            - {name: PIPEFIT_KUBEFLOW_ENDPOINT, value: "http://ml-pipeline.kubeflow:8888"}
            - {name: PIPEFIT_KUBEFLOW_METADATA_ADDRESS, value: "metadata-grpc-service.kubeflow:8080"}
            - {name: PIPEFIT_KUBEFLOW_TOKEN_FILE, value: /var/run/secrets/kubeflow/pipelines/token}
          volumeMounts:
            - {name: kubeflow-token, mountPath: /var/run/secrets/kubeflow/pipelines, readOnly: true}
      volumes:
        - name: kubeflow-token
          projected:
            sources:
              - serviceAccountToken: {audience: pipelines.kubeflow.org, expirationSeconds: 3600, path: token}
