# Recorded: the SizeHistory after three real runs of ../auto on Argo 4.0.5.
apiVersion: pipefit.dev/v1alpha1
kind: SizeHistory
metadata: {name: churn}
spec: {key: churn}
status:
  attempts: 3
  lastRecordTime: '2026-12-31T10:38:11Z'
  steps:
  - measurements:
    - {cpu: 79m, peakMemory: 171Mi, seconds: 6}
    - {cpu: 81m, peakMemory: 171Mi, seconds: 6}
    - {cpu: 64m, peakMemory: 170Mi, seconds: 7}
    name: load
    requests: {cpu: 100m, memory: 226Mi}
    suggested: {cpu: 100m, memory: 218Mi}
  - items:
    - attempts: 3
      inputs: {mebibytes: '60'}
      measurements:
      - {cpu: 61m, peakMemory: 80Mi, seconds: 6}
      - {cpu: 67m, peakMemory: 81Mi, seconds: 7}
      - {cpu: 61m, peakMemory: 80Mi, seconds: 7}
      requests: {cpu: 90m, memory: 115Mi}
    - attempts: 3
      inputs: {mebibytes: '50'}
      measurements:
      - {cpu: 70m, peakMemory: 70Mi, seconds: 6}
      - {cpu: 70m, peakMemory: 71Mi, seconds: 7}
      - {cpu: 60m, peakMemory: 72Mi, seconds: 7}
      requests: {cpu: 90m, memory: 115Mi}
    measurements:
    - {cpu: 61m, peakMemory: 80Mi, seconds: 6}
    - {cpu: 70m, peakMemory: 70Mi, seconds: 6}
    - {cpu: 67m, peakMemory: 81Mi, seconds: 7}
    - {cpu: 70m, peakMemory: 71Mi, seconds: 7}
    - {cpu: 61m, peakMemory: 80Mi, seconds: 7}
    - {cpu: 60m, peakMemory: 72Mi, seconds: 7}
    name: featurise
    requests: {cpu: 90m, memory: 115Mi}
    suggested: {cpu: 90m, memory: 115Mi}
  - measurements:
    - {cpu: 89m, peakMemory: 321Mi, seconds: 6}
    - {cpu: 71m, peakMemory: 321Mi, seconds: 8}
    - {cpu: 85m, peakMemory: 321Mi, seconds: 7}
    name: train
    requests: {cpu: 110m, memory: 424Mi}
    suggested: {cpu: 110m, memory: 408Mi}
