# Argo refuses this Workflow as it stands: a quantity cannot be a placeholder.
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  generateName: train-
spec:
  entrypoint: main
  arguments:
    parameters:
      - {name: cpu_request, value: "1"}
      - {name: memory_request, value: 1G}
      - {name: gpu_limit, value: "0"}
  templates:
    - name: main
      inputs:
        parameters: [{name: cpu_request}, {name: memory_request}, {name: gpu_limit}]
      dag:
        tasks:
          - {name: prepare, template: prepare}
          - name: train
            template: train
            dependencies: [prepare]
            arguments:
              parameters:
                - {name: cpu_request, value: "{{inputs.parameters.cpu_request}}"}
                - {name: memory_request, value: "{{inputs.parameters.memory_request}}"}
                - {name: gpu_limit, value: "{{inputs.parameters.gpu_limit}}"}
    - name: prepare
      container: {image: "busybox:1.37", command: [echo, prepared]}
    - name: train
      inputs:
        parameters: [{name: cpu_request}, {name: memory_request}, {name: gpu_limit}]
      container:
        image: "busybox:1.37"
        command: [echo, trained]
        resources:
          limits: {nvidia.com/gpu: "{{inputs.parameters.gpu_limit}}"}
          requests:
            cpu: "{{inputs.parameters.cpu_request}}"
            memory: "{{inputs.parameters.memory_request}}"
