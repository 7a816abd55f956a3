"""When Argo has finished with the pods of an ended Workflow."""

import durationpy

from pipefit.api.model import Json
from pipefit.api.timestamps import seconds_of
from pipefit.pipelines.json_paths import listed, part
from pipefit.results.argo.nodes import was_stopped
from pipefit.results.argo.templates import spec_of
from pipefit.sizing.fit.placement import meets_requirement


def cleanup_ends(workflow: Json, node: Json, pod: Json | None) -> float:
    """Until then Argo may still kill or delete the pod, by a name that the step's next pod will have too."""
    status, spec = workflow["status"], spec_of(workflow)
    ended = seconds_of(status.get("finishedAt") or workflow["metadata"]["creationTimestamp"])
    times = [0.0]
    if was_stopped(node):
        grace = part(pod or {}, "spec").get("terminationGracePeriodSeconds", 30)
        times.append(seconds_of(node["finishedAt"]) + grace + 5 if node.get("hostNodeName") else 0)
    selector = part(spec, "podGC", "labelSelector")
    if pod and (strategy := part(spec, "podGC").get("strategy")) and _selects(selector, pod):
        delay = _deletion_delay(part(spec, "podGC"))
        is_collected = (
            strategy.endswith("Completion") or node.get("phase") == status.get("phase") == "Succeeded"
        )
        times.append(
            ended + delay + 5
            if is_collected or (strategy, node.get("phase")) == ("OnPodSuccess", "Succeeded")
            else 0
        )
    return max(times)


def _deletion_delay(pod_gc: Json) -> float:
    try:
        return float(durationpy.from_str(pod_gc.get("deleteDelayDuration") or "").total_seconds())
    except ValueError:
        return 5  # Argo's default.


def _selects(selector: Json, pod: Json) -> bool:
    labels = part(pod, "metadata", "labels")
    return part(selector, "matchLabels").items() <= labels.items() and all(
        meets_requirement(rule, labels.get(rule.get("key", "")))
        for rule in listed(selector, "matchExpressions")
    )
