"""The Workflow that Kubeflow creates for a run, read and steered in the run's own namespace.

Kubeflow's API has no field for labels, an owner, a deadline or a pause, and never learns of a Workflow that
was deleted. With the SizedRun as its owner, the Workflow stops with it even while Kubeflow is down.
"""

from collections.abc import Sequence
from urllib.parse import urlencode

from pipefit.api.model import Json
from pipefit.api.names import RUN_UID_LABEL
from pipefit.backends.protocol import Attempt
from pipefit.backends.workflows import is_stopped, ownership, suspension
from pipefit.kube.errors import ApiError
from pipefit.kube.kinds import WORKFLOW
from pipefit.kube.transport import Kube
from pipefit.pipelines.rendered import NO_TTL
from pipefit.results.kubeflow.stored_run import StoredRun

RUN_ID_LABEL = "pipeline/runid"


class Workflows:
    def __init__(self, kube: Kube) -> None:
        self._kube = kube

    async def of_runs(self, namespace: str, run_ids: Sequence[str]) -> list[Json]:
        query = urlencode({"labelSelector": f"{RUN_ID_LABEL} in ({','.join(run_ids)})"})
        try:
            listed = await self._kube.get(f"{WORKFLOW.path(namespace)}?{query}")
        except ApiError as error:
            if not error.kind_is_missing:
                raise
            return []
        return list(listed["items"]) if listed else []

    async def remove(self, workflow: Json) -> None:
        await self._kube.delete(_path(workflow))

    async def current(self, attempt: Attempt, stored: StoredRun) -> Json | None:
        """The run's one Workflow as it is now, tied to the SizedRun. None if it is gone."""
        namespace, name = attempt.run.namespace, stored.workflow["metadata"]["name"]
        if name == attempt.status.workflow_name:
            workflow = await self._kube.get(WORKFLOW.path(namespace, name))
            if workflow is None or _is_claimed(workflow):
                return workflow
        # A proxy that repeats a request gets a second Workflow, which Kubeflow reports as the same run.
        found = sorted(
            await self.of_runs(namespace, [stored.run_id]),
            key=lambda one: (
                not _is_claimed(one),
                one["metadata"]["creationTimestamp"],
                one["metadata"]["name"] != name,
            ),
        )
        for duplicate in found[1:]:
            await self.remove(duplicate)
        if found and not _is_claimed(found[0]):
            await self._kube.merge(_path(found[0]), _claim(attempt, found[0]))
        return found[0] if found else None

    async def set_suspended(self, attempt: Attempt, suspended: bool) -> None:
        path = WORKFLOW.path(attempt.run.namespace, attempt.status.workflow_name)
        await self._kube.merge(path, suspension(suspended))

    async def hold(self, namespace: str, run_id: str) -> None:
        for workflow in await self.of_runs(namespace, [run_id]):
            if not workflow["spec"].get("suspend"):
                await self._kube.merge(_path(workflow), suspension(True))


def _claim(attempt: Attempt, workflow: Json) -> Json:
    run, spec = attempt.run, {}
    # Kubeflow terminates a run by setting this same field, and an edited deadline is the next attempt's.
    if "activeDeadlineSeconds" in run.spec and not is_stopped(workflow) and not run.is_edited(attempt.status):
        spec["activeDeadlineSeconds"] = run.spec["activeDeadlineSeconds"]
    if run.workflow_ttl is not None:
        spec["ttlStrategy"] = NO_TTL
    return {"metadata": ownership(attempt), "spec": spec}


def _is_claimed(workflow: Json) -> bool:
    return RUN_UID_LABEL in workflow["metadata"].get("labels", {})


def _path(workflow: Json) -> str:
    return WORKFLOW.path(workflow["metadata"]["namespace"], workflow["metadata"]["name"])
