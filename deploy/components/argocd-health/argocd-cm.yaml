apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.pipefit.dev_SizedRun: &health |
    local status = obj.status or {}
    if status.conditions == nil or status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "Waiting for the pipefit operator"}
    end

    local holds = {}
    for _, condition in ipairs(status.conditions) do
      holds[condition.type] = condition.status == "True"
    end

    local message = status.reason or ""
    if status.message ~= nil and status.message ~= "" then
      message = message .. ": " .. status.message
    end

    if holds.Stalled then
      return {status = "Degraded", message = message}
    end
    if holds.Succeeded and not holds.Reconciling then
      return {status = "Healthy", message = message}
    end
    if obj.spec.suspend and not obj.spec.cancel then
      return {status = "Suspended", message = message}
    end
    if holds.Ready then
      return {status = "Healthy", message = message}
    end
    return {status = "Progressing", message = message}
  resource.customizations.health.pipefit.dev_SizedTemplate: *health
  resource.customizations.health.pipefit.dev_SizedRunSchedule: *health
  resource.customizations.health.pipefit.dev_SizedRunSweep: *health
