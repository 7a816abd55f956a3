apiVersion: pipefit.dev/v1alpha1
kind: SizedRun
metadata: {name: cron-scheduled-time}
spec:
  resources: {memory: 2Gi}
  pipeline:
    inline: |
      apiVersion: argoproj.io/v1alpha1
      kind: CronWorkflow
      metadata: {name: nightly}
      spec:
        schedules: ["15 3 * * *"]
        workflowSpec:
          entrypoint: export
          templates:
            - name: export
              container: {image: busybox, command: [echo, "--until={{workflow.scheduledTime}}"]}
