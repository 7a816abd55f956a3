"""The latest readings of a namespace's steps, from metrics.k8s.io."""

from collections.abc import Iterator
from typing import NamedTuple

from pipefit.api.model import Json
from pipefit.api.quantity import amount_of
from pipefit.api.timestamps import seconds_of
from pipefit.kube.kind import Kind

_POD_METRICS = Kind("Pod", "metrics.k8s.io", "v1beta1")
_WORKFLOW_LABEL = "workflows.argoproj.io/workflow"


class Reading(NamedTuple):
    workflow: str
    pod: str
    time: float
    # The working set at that time, and the mean cores since the reading before.
    memory: int
    cpu: float


def metrics_path(namespace: str) -> str:
    return f"{_POD_METRICS.path(namespace)}?labelSelector={_WORKFLOW_LABEL}"


def readings_in(answer: Json) -> Iterator[Reading]:
    for pod in answer.get("items") or ():
        for container in pod.get("containers") or ():
            # A container that has just ended is reported with nothing in it.
            memory, cpu = (amount_of(container.get("usage", {}).get(name)) for name in ("memory", "cpu"))
            if container["name"] == "main" and memory and cpu is not None:
                yield Reading(
                    pod["metadata"].get("labels", {}).get(_WORKFLOW_LABEL, ""),
                    pod["metadata"]["name"],
                    seconds_of(pod["timestamp"]),
                    int(memory),
                    float(cpu),
                )
