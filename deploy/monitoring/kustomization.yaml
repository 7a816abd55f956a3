# For the Prometheus Operator, beside either the Kustomize base or the Helm chart: kubectl apply -k deploy/monitoring
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: pipefit-system
resources:
  - service-monitor.yaml
  - alerts.yaml
