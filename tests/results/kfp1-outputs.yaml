apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  generateName: outputs-
  annotations: {pipelines.kubeflow.org/kfp_sdk_version: 1.8.22, pipelines.kubeflow.org/pipeline_compilation_time: '2026-12-25T07:54:02.635156',
    pipelines.kubeflow.org/pipeline_spec: '{"inputs": [{"default": "trips", "name":
      "source", "optional": true, "type": "String"}], "name": "outputs"}'}
  labels: {pipelines.kubeflow.org/kfp_sdk_version: 1.8.22}
spec:
  entrypoint: outputs
  templates:
  - name: data-load-features
    container:
      args: []
      command: [sh, -c, 'put() { mkdir -p "$(dirname "$2")"; printf %s "$1" >"$2";
          }; echo "loading $0"; put "/data/$0.csv" "$1"; put 42 "$2"; put True "$3";
          put "looks fine" "$4"; put "a long report" "$5"', '{{inputs.parameters.source}}',
        /tmp/outputs/DATA_SET_PATH/data, /tmp/outputs/rows/data, /tmp/outputs/complete/data,
        /tmp/outputs/note/data, /tmp/outputs/report/data, /tmp/outputs/never_written/data]
      image: busybox:1.37
    inputs:
      parameters:
      - {name: source}
    outputs:
      parameters:
      - name: data-load-features-DATA_SET_PATH
        valueFrom: {path: /tmp/outputs/DATA_SET_PATH/data}
      artifacts:
      - {name: data-load-features-DATA_SET_PATH, path: /tmp/outputs/DATA_SET_PATH/data}
      - {name: data-load-features-complete, path: /tmp/outputs/complete/data}
      - {name: data-load-features-never_written, path: /tmp/outputs/never_written/data}
      - {name: data-load-features-note, path: /tmp/outputs/note/data}
      - {name: data-load-features-report, path: /tmp/outputs/report/data}
      - {name: data-load-features-rows, path: /tmp/outputs/rows/data}
    metadata:
      labels:
        pipelines.kubeflow.org/kfp_sdk_version: 1.8.22
        pipelines.kubeflow.org/pipeline-sdk-type: kfp
        pipelines.kubeflow.org/enable_caching: "true"
      annotations: {pipelines.kubeflow.org/component_spec: '{"implementation": {"container":
          {"command": ["sh", "-c", "put() { mkdir -p \"$(dirname \"$2\")\"; printf
          %s \"$1\" >\"$2\"; }; echo \"loading $0\"; put \"/data/$0.csv\" \"$1\";
          put 42 \"$2\"; put True \"$3\"; put \"looks fine\" \"$4\"; put \"a long
          report\" \"$5\"", {"inputValue": "source"}, {"outputPath": "DATA_SET_PATH"},
          {"outputPath": "rows"}, {"outputPath": "complete"}, {"outputPath": "note"},
          {"outputPath": "report"}, {"outputPath": "never_written"}], "image": "busybox:1.37"}},
          "inputs": [{"name": "source", "type": "String"}], "name": "Data load features",
          "outputs": [{"name": "DATA_SET_PATH", "type": "String"}, {"name": "rows",
          "type": "Integer"}, {"name": "complete", "type": "Boolean"}, {"name": "note",
          "type": "String"}, {"name": "report", "type": "String"}, {"name": "never_written",
          "type": "Float"}]}', pipelines.kubeflow.org/component_ref: '{"digest": "7c6153bddff68a7e2143081ce0f5104e6c5bcacc4b61b73220be05988dd07b7a"}',
        pipelines.kubeflow.org/arguments.parameters: '{"source": "{{inputs.parameters.source}}"}'}
  - name: outputs
    inputs:
      parameters:
      - {name: source}
    dag:
      tasks:
      - name: data-load-features
        template: data-load-features
        arguments:
          parameters:
          - {name: source, value: '{{inputs.parameters.source}}'}
      - name: train
        template: train
        dependencies: [data-load-features]
        arguments:
          parameters:
          - {name: data-load-features-DATA_SET_PATH, value: '{{tasks.data-load-features.outputs.parameters.data-load-features-DATA_SET_PATH}}'}
      - name: train-2
        template: train-2
        dependencies: [data-load-features]
        arguments:
          parameters:
          - {name: data-load-features-DATA_SET_PATH, value: '{{tasks.data-load-features.outputs.parameters.data-load-features-DATA_SET_PATH}}'}
  - name: train
    container:
      args: []
      command: [sh, -c, 'test "$1" = 0 && exit; mkdir -p "$(dirname "$2")"; echo ''{"metrics":
          [{"name": "accuracy", "numberValue": 0.75, "format": "PERCENTAGE"}, {"name":
          "loss", "numberValue": NaN}]}'' >"$2"', '{{inputs.parameters.data-load-features-DATA_SET_PATH}}',
        '3', /tmp/outputs/MLPipeline_Metrics/data]
      image: busybox:1.37
    inputs:
      parameters:
      - {name: data-load-features-DATA_SET_PATH}
    outputs:
      artifacts:
      - {name: mlpipeline-metrics, path: /tmp/outputs/MLPipeline_Metrics/data}
    metadata:
      annotations: {pipelines.kubeflow.org/task_display_name: Train the model, pipelines.kubeflow.org/component_spec: '{"implementation":
          {"container": {"command": ["sh", "-c", "test \"$1\" = 0 && exit; mkdir -p
          \"$(dirname \"$2\")\"; echo ''{\"metrics\": [{\"name\": \"accuracy\", \"numberValue\":
          0.75, \"format\": \"PERCENTAGE\"}, {\"name\": \"loss\", \"numberValue\":
          NaN}]}'' >\"$2\"", {"inputValue": "path"}, {"inputValue": "epochs"}, {"outputPath":
          "MLPipeline Metrics"}], "image": "busybox:1.37"}}, "inputs": [{"name": "path",
          "type": "String"}, {"name": "epochs", "type": "Integer"}], "name": "Train",
          "outputs": [{"name": "MLPipeline Metrics", "type": "Metrics"}]}', pipelines.kubeflow.org/component_ref: '{"digest":
          "2d2ad17e012ecd5a0f613ee84f326b12fe80bde927114e3abceea59a7e40ae79"}', pipelines.kubeflow.org/arguments.parameters: '{"epochs":
          "3", "path": "{{inputs.parameters.data-load-features-DATA_SET_PATH}}"}'}
      labels:
        pipelines.kubeflow.org/kfp_sdk_version: 1.8.22
        pipelines.kubeflow.org/pipeline-sdk-type: kfp
        pipelines.kubeflow.org/enable_caching: "true"
  - name: train-2
    container:
      args: []
      command: [sh, -c, 'test "$1" = 0 && exit; mkdir -p "$(dirname "$2")"; echo ''{"metrics":
          [{"name": "accuracy", "numberValue": 0.75, "format": "PERCENTAGE"}, {"name":
          "loss", "numberValue": NaN}]}'' >"$2"', '{{inputs.parameters.data-load-features-DATA_SET_PATH}}',
        '0', /tmp/outputs/MLPipeline_Metrics/data]
      image: busybox:1.37
    inputs:
      parameters:
      - {name: data-load-features-DATA_SET_PATH}
    outputs:
      artifacts:
      - {name: mlpipeline-metrics, path: /tmp/outputs/MLPipeline_Metrics/data}
    metadata:
      labels:
        pipelines.kubeflow.org/kfp_sdk_version: 1.8.22
        pipelines.kubeflow.org/pipeline-sdk-type: kfp
        pipelines.kubeflow.org/enable_caching: "true"
      annotations: {pipelines.kubeflow.org/component_spec: '{"implementation": {"container":
          {"command": ["sh", "-c", "test \"$1\" = 0 && exit; mkdir -p \"$(dirname
          \"$2\")\"; echo ''{\"metrics\": [{\"name\": \"accuracy\", \"numberValue\":
          0.75, \"format\": \"PERCENTAGE\"}, {\"name\": \"loss\", \"numberValue\":
          NaN}]}'' >\"$2\"", {"inputValue": "path"}, {"inputValue": "epochs"}, {"outputPath":
          "MLPipeline Metrics"}], "image": "busybox:1.37"}}, "inputs": [{"name": "path",
          "type": "String"}, {"name": "epochs", "type": "Integer"}], "name": "Train",
          "outputs": [{"name": "MLPipeline Metrics", "type": "Metrics"}]}', pipelines.kubeflow.org/component_ref: '{"digest":
          "2d2ad17e012ecd5a0f613ee84f326b12fe80bde927114e3abceea59a7e40ae79"}', pipelines.kubeflow.org/arguments.parameters: '{"epochs":
          "0", "path": "{{inputs.parameters.data-load-features-DATA_SET_PATH}}"}'}
  arguments:
    parameters:
    - {name: source, value: trips}
  serviceAccountName: pipeline-runner
