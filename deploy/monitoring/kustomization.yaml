# For the Prometheus Operator, beside either the Kustomize base or the Helm chart: kubectl apply -k deploy/monitoring
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: pipefit-system
resources:
  - service-monitor.yaml
  - alerts.yaml
configMapGenerator:
  - name: pipefit-dashboard
    files: [pipefit-dashboard.json]
    options:
      # The label by which Grafana's sidecar finds dashboards.
      labels: {grafana_dashboard: "1"}
      # Otherwise each upgrade would leave the old dashboard beside the new one.
      disableNameSuffixHash: true
