# Examples: set the thresholds to suit your runs. Without the Prometheus Operator, `spec` is a plain rule file.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: pipefit
spec:
  groups:
    - name: pipefit
      rules:
        - alert: PipefitHasNoLeader
          expr: absent(pipefit_leader{job="pipefit"} == 1)
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: No pipefit operator is acting, so runs are neither submitted nor updated.
        - alert: PipefitErrors
          expr: sum by (kind) (rate(pipefit_errors_total{job="pipefit"}[5m])) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: The pipefit operator keeps meeting errors of kind {{ $labels.kind }}. Its log has the cause.
        - alert: PipefitQueueBacklog
          expr: max(pipefit_queue_depth{job="pipefit"}) > 100
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: Runs are queueing in the pipefit operator. Check its CPU and the API server's latency.
        - alert: PipefitSlowSubmissions
          expr: histogram_quantile(0.9, sum by (le) (rate(pipefit_submit_seconds_bucket{job="pipefit"}[10m]))) > 5
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: One submission in ten takes more than 5 seconds.
        - alert: PipefitRunsPending
          expr: max(pipefit_runs{job="pipefit", phase="Pending"}) > 0
          for: 2h
          labels: {severity: info}
          annotations:
            summary: Some run has been Pending at all times for two hours. `kubectl get szr -A` shows why.
        - alert: PipefitFrequentOOMRetries
          expr: sum(increase(pipefit_oom_retries_total{job="pipefit"}[1h])) > 5
          labels: {severity: info}
          annotations:
            summary: Steps are often run again for lack of memory. Raising their size saves the lost tries.
