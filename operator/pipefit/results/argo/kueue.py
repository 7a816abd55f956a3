"""Why Kueue has not admitted a step's pod, or the workload that a step has created, from Kueue's Workload."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from pipefit.api.model import Json
from pipefit.api.names import LAUNCHER_ANNOTATION, WORKFLOW_LABEL
from pipefit.pipelines.argo.language.merging import named
from pipefit.pipelines.json_paths import listed, part
from pipefit.results.argo.waits import NEVER_ADMITTED, QUEUED
from pipefit.results.bounds import brief

_BUSY = re.compile(r"insufficient unused quota for \S+ in flavor ([\w.-]+)")
_UNSUITED = re.compile(
    r"(?:insufficient quota for \S+|untolerated taint .*?) in flavor ([\w.-]+)|flavor ([\w.-]+) doesn't match"
)
# The shortfall moves with every other pod, and each new message costs a status write.
_NOISE = re.compile(
    r"couldn't assign flavors to pod set main: |, \S+ more needed|\. Pending the preemption.*"
)


class Admission(NamedTuple):
    workflow: str
    # The step's own pod, also where Kueue holds back what that has created.
    pod: str
    # As a step's message. None once it is admitted.
    wait: str | None


def read_admission(workload: Json) -> Admission | None:
    """None for a Workload that belongs to no step."""
    owners = listed(workload["metadata"], "ownerReferences")
    own = next((one["name"] for one in owners if one.get("kind") == "Pod"), None)
    for pod_set in listed(part(workload, "spec"), "podSets"):
        template = part(pod_set, "template")
        variables = [
            one for each in listed(part(template, "spec"), "containers") for one in listed(each, "env")
        ]
        workflow = part(template, "metadata", "labels").get(WORKFLOW_LABEL)
        workflow = workflow or named(variables, "ARGO_WORKFLOW_NAME").get("value")
        if workflow and (pod := own or part(template, "metadata", "annotations").get(LAUNCHER_ANNOTATION)):
            return Admission(workflow, pod, _wait(part(workload, "status")))
    return None


def with_waits(waits: Mapping[str, str], steps: list[Json]) -> list[Json]:
    """`waits` are by pod. A step that has launched a workload is Running while that waits."""
    for step in steps if waits else ():
        if step["phase"] in ("Pending", "Running") and (wait := waits.get(step.get("podName", ""))):
            step.setdefault("message", wait)
    return steps


def _wait(status: Json) -> str | None:
    conditions = {one.get("type"): one for one in listed(status, "conditions")}
    holds = {kind for kind, one in conditions.items() if one.get("status") == "True"}
    if holds & {"Admitted", "Finished"}:
        return None
    if "QuotaReserved" in holds:
        checks = (one for one in listed(status, "admissionChecks") if one.get("state") != "Ready")
        told = "; ".join(f"{one.get('name')} {one.get('message', '')}" for one in checks)
        return QUEUED + brief(f"it has quota, and waits for the admission check {told}")
    words = conditions.get("QuotaReserved", {}).get("message") or "its turn has not come"
    unsuited = {name for pair in _UNSUITED.findall(words) for name in pair if name}
    never = "unavailable in ClusterQueue" in words or (unsuited and unsuited >= set(_BUSY.findall(words)))
    return (NEVER_ADMITTED if never else QUEUED) + brief(_NOISE.sub("", words))
