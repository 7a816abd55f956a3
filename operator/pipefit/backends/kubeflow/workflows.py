"""The Workflow that Kubeflow creates for a run, read and steered in the run's own namespace.

Kubeflow's API has no field for labels, an owner, a deadline or a pause, and v2beta1 does not give the
Workflow. So the operator claims it. From then on it is watched and held like any other until its result is
saved, and stops with its SizedRun even while Kubeflow is down.
"""

from contextlib import suppress
from urllib.parse import urlencode

from pipefit.api.model import Json
from pipefit.backends.caches import Progress
from pipefit.backends.kubeflow.run_ids import RUN_ID_LABEL, id_of
from pipefit.backends.protocol import Attempt
from pipefit.backends.workflows import (
    RESULTS_FINALIZER,
    UNSAVED_LABEL,
    attempt_in,
    is_stopped,
    ownership,
    serves,
    suspend_patch,
    with_resolved,
)
from pipefit.kube.errors import ApiError
from pipefit.kube.kinds import WORKFLOW
from pipefit.kube.transport import Kube
from pipefit.lifecycle.facts import Resolved
from pipefit.pipelines.rendered import NO_TTL
from pipefit.runtime.cache import Key, ObjectCache, key_of

# Argo writes a new Workflow several times in its first second.
_TRIES_TO_CLAIM = 5


class Workflows:
    def __init__(self, kube: Kube, watched: ObjectCache[Progress]) -> None:
        self._kube, self._watched = kube, watched

    async def of_run(self, namespace: str, run_id: str) -> list[Json]:
        """A proxy that repeats a request gets a second one. The claimed one is first, or else the oldest."""
        query = urlencode({"labelSelector": f"{RUN_ID_LABEL}={run_id}"})
        try:
            listed = await self._kube.get(f"{WORKFLOW.path(namespace)}?{query}")
        except ApiError as error:
            if not error.kind_is_missing:
                raise
            return []
        found = listed["items"] if listed else []
        return sorted(found, key=lambda one: (not attempt_in(one)[0], one["metadata"]["creationTimestamp"]))

    async def current(self, attempt: Attempt) -> Json | None:
        """The run's Workflow, claimed. None if it is gone."""
        key = Key(attempt.run.namespace, attempt.status.workflow_name or "")
        if (known := self._watched.get(key)) and _is_claimed(attempt, known):
            return known
        for _ in range(_TRIES_TO_CLAIM - 1):
            try:
                return await self._read_and_claim(attempt)
            except ApiError as error:
                if error.status != 409:
                    raise
        return await self._read_and_claim(attempt)

    async def remove(self, workflow: Json) -> None:
        """Never its successor: each request of a v1 attempt gives its Workflow the same name."""
        try:
            await self._kube.delete(WORKFLOW.path(*key_of(workflow)), uid=workflow["metadata"]["uid"])
        except ApiError as error:
            if error.status != 409:
                raise

    async def hold(self, workflow: Json) -> bool:
        """False if it has gone, whether or not another has its name now."""
        patch = suspend_patch(True)
        patch["metadata"]["uid"] = workflow["metadata"]["uid"]
        try:
            if not workflow.get("spec", {}).get("suspend"):
                await self._kube.merge(WORKFLOW.path(*key_of(workflow)), patch)
        except ApiError as error:
            # Another uid is a conflict or an invalid change, by the API server's version.
            if error.status not in (404, 409) and "metadata.uid" not in error.message:
                raise
            return False
        return True

    async def _read_and_claim(self, attempt: Attempt) -> Json | None:
        found = await self.of_run(attempt.run.namespace, id_of(attempt))
        if name := attempt.status.workflow_name:
            found = [one for one in found if one["metadata"]["name"] == name]
        if not found:
            return None
        workflow, *repeated = found
        for second in repeated:
            await self.remove(second)
        if not _is_claimed(attempt, workflow) and "deletionTimestamp" not in workflow["metadata"]:
            claim = _claim(attempt, workflow)
            metadata = await self._kube.merge(WORKFLOW.path(*key_of(workflow)), claim)
            workflow |= {"metadata": metadata, "spec": workflow["spec"] | claim["spec"]}
        if _is_claimed(attempt, workflow):
            self._watched.put(workflow)
        return workflow


def _claim(attempt: Attempt, workflow: Json) -> Json:
    """A merge patch."""
    run, spec, before = attempt.run, {}, workflow["metadata"]
    # Kubeflow terminates a run by setting this same field, and an edited deadline is the next attempt's.
    if "activeDeadlineSeconds" in run.spec and not is_stopped(workflow) and not run.is_edited(attempt.status):
        spec["activeDeadlineSeconds"] = run.spec["activeDeadlineSeconds"]
    if run.workflow_ttl is not None:
        spec["ttlStrategy"] = NO_TTL
    metadata = ownership(attempt)
    metadata["labels"][UNSAVED_LABEL] = "true"
    # The version guards other controllers' finalizers.
    metadata["resourceVersion"] = before["resourceVersion"]
    metadata["finalizers"] = list(dict.fromkeys([*before.get("finalizers", ()), RESULTS_FINALIZER]))
    claim = {"metadata": metadata, "spec": spec}
    with suppress(ValueError):
        claim = with_resolved(claim, Resolved.model_validate(attempt.status.manifest()))
    return claim


def _is_claimed(attempt: Attempt, workflow: Json) -> bool:
    is_watched = UNSAVED_LABEL in workflow["metadata"].get("labels", {})
    return is_watched and serves(workflow, attempt)
