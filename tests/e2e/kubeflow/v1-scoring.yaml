# Compiled by kfp 1.8.22: one step that reports its parameter as a metric.
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  generateName: scoring-
  annotations: {pipelines.kubeflow.org/kfp_sdk_version: 1.8.22, pipelines.kubeflow.org/pipeline_compilation_time: '2026-12-25T08:07:36.062734',
    pipelines.kubeflow.org/pipeline_spec: '{"inputs": [{"default": "0.5", "name":
      "rate", "optional": true, "type": "String"}], "name": "scoring"}'}
  labels: {pipelines.kubeflow.org/kfp_sdk_version: 1.8.22}
spec:
  entrypoint: scoring
  templates:
  - name: score
    container:
      args: []
      command:
      - sh
      - -c
      - |
        mkdir -p "$(dirname "$1")"
        echo '{"metrics": [{"name": "accuracy", "numberValue": '$0'}, {"name": "loss", "numberValue": 0}]}' > "$1"
      - '{{inputs.parameters.rate}}'
      - /tmp/outputs/MLPipeline_Metrics/data
      image: busybox:1.37
    inputs:
      parameters:
      - {name: rate}
    outputs:
      artifacts:
      - {name: mlpipeline-metrics, path: /tmp/outputs/MLPipeline_Metrics/data}
    metadata:
      labels:
        pipelines.kubeflow.org/kfp_sdk_version: 1.8.22
        pipelines.kubeflow.org/pipeline-sdk-type: kfp
        pipelines.kubeflow.org/enable_caching: "true"
      annotations: {pipelines.kubeflow.org/component_spec: '{"implementation": {"container":
          {"command": ["sh", "-c", "mkdir -p \"$(dirname \"$1\")\"\necho ''{\"metrics\":
          [{\"name\": \"accuracy\", \"numberValue\": ''$0''}, {\"name\": \"loss\",
          \"numberValue\": 0}]}'' > \"$1\"\n", {"inputValue": "rate"}, {"outputPath":
          "MLPipeline Metrics"}], "image": "busybox:1.37"}}, "inputs": [{"name": "rate",
          "type": "String"}], "name": "Score", "outputs": [{"name": "MLPipeline Metrics",
          "type": "Metrics"}]}', pipelines.kubeflow.org/component_ref: '{"digest":
          "5e3666908df30e094f7193525f516c9a9cee95ec81e4a07da87f48e514b96dc3"}', pipelines.kubeflow.org/arguments.parameters: '{"rate":
          "{{inputs.parameters.rate}}"}'}
  - name: scoring
    inputs:
      parameters:
      - {name: rate}
    dag:
      tasks:
      - name: score
        template: score
        arguments:
          parameters:
          - {name: rate, value: '{{inputs.parameters.rate}}'}
  arguments:
    parameters:
    - {name: rate, value: '0.5'}
  serviceAccountName: pipeline-runner
