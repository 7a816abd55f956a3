apiVersion: pipefit.dev/v1alpha1
kind: SizedRun
metadata: {name: v2-accelerator-type}
spec:
  steps:
    learn: {gpu: 1, gpuResource: nvidia.com/gpu}
  pipeline:
    inline: |
      schemaVersion: 2.1.0
      sdkVersion: kfp-2.7.0
      pipelineInfo: {name: one-step}
      components:
        comp-learn: {executorLabel: exec-learn}
      deploymentSpec:
        executors:
          exec-learn:
            container:
              image: busybox
              command: [echo, learn]
              resources:
                accelerator: {type: nvidia-tesla-t4, count: '1'}
      root:
        dag:
          tasks:
            learn: {componentRef: {name: comp-learn}, taskInfo: {name: learn}}
