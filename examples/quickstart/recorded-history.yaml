# Recorded: the SizeHistory after one real run of ../auto on Argo 4.0.5.
apiVersion: pipefit.dev/v1alpha1
kind: SizeHistory
metadata: {name: churn}
spec: {key: churn}
status:
  attempts: 1
  lastRecordTime: '2026-12-31T10:44:34Z'
  steps:
  - measurements:
    - {cpu: 112m, peakMemory: 170Mi, seconds: 7}
    name: load
    requests: {cpu: 500m, memory: 1Gi}
    suggested: {cpu: 130m, memory: 239Mi}
  - items:
    - inputs: {mebibytes: '60'}
      measurements:
      - {cpu: 96m, peakMemory: 80Mi, seconds: 8}
      requests: {cpu: 500m, memory: 1Gi}
    - inputs: {mebibytes: '50'}
      measurements:
      - {cpu: 96m, peakMemory: 70Mi, seconds: 7}
      requests: {cpu: 500m, memory: 1Gi}
    measurements:
    - {cpu: 96m, peakMemory: 80Mi, seconds: 8}
    - {cpu: 96m, peakMemory: 70Mi, seconds: 7}
    name: featurise
    requests: {cpu: 500m, memory: 1Gi}
    suggested: {cpu: 120m, memory: 114Mi}
  - measurements:
    - {cpu: 75m, peakMemory: 322Mi, seconds: 8}
    name: train
    requests: {cpu: 500m, memory: 1Gi}
    suggested: {cpu: 90m, memory: 453Mi}
