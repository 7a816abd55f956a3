"""Whether real Pods got what the run asked for. Pods are read one by one, never watched."""

import orjson

from pipefit.api.model import Json
from pipefit.api.reasons import Phase
from pipefit.controller.conditions import RESOURCES_AS_REQUESTED, find_condition, with_condition
from pipefit.controller.kinds import POD
from pipefit.controller.kube import ApiError, Kube
from pipefit.controller.run import RunKey
from pipefit.results.pod_check import difference

_MOST_AT_ONCE = 20


class PodChecks:
    def __init__(self, kube: Kube) -> None:
        self._kube = kube
        self._checked: dict[RunKey, set[int]] = {}

    def forget(self, key: RunKey) -> None:
        self._checked.pop(key, None)

    async def check(self, key: RunKey, status: Json) -> Json:
        """The status with its ResourcesAsRequested condition. The first difference stays for the attempt."""
        if (find_condition(status, RESOURCES_AS_REQUESTED) or {}).get("status") == "False":
            return status
        checked = self._checked.get(key, set())
        due = {_shape(status, step): step for step in status.get("steps", []) if step.get("podName")}
        for shape in [shape for shape in due if shape not in checked][:_MOST_AT_ONCE]:
            step = due[shape]
            try:
                pod = await self._kube.get(POD.path(key.namespace, step["podName"]))
            except ApiError as error:
                if error.status != 403:
                    raise
                return status
            if pod and (found := difference(step, pod)):
                # Not marked as checked: the write that reports it may still fail.
                return with_condition(status, RESOURCES_AS_REQUESTED, False, "ResourcesDiffer", found)
            if pod:
                message = "the pods that were checked have the resources that the run asked for"
                status = with_condition(status, RESOURCES_AS_REQUESTED, True, "AsRequested", message)
            # A step that waits for quota has no pod yet.
            if pod or step.get("phase") != Phase.PENDING:
                self._checked.setdefault(key, checked).add(shape)
        return status


def _shape(status: Json, step: Json) -> int:
    """One item of a loop stands for all those of its size."""
    return hash((status["attempt"], step["name"].partition("(")[0], orjson.dumps(step.get("resources"))))
