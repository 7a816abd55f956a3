"""An attempt as one Workflow. Its name is fixed, so creating it can be repeated.

Only the Workflows whose result has not been saved are watched: the others have lost a label.
"""

import math
from dataclasses import replace
from typing import NamedTuple

from pipefit.api.model import Json
from pipefit.api.names import RUN_NAME_ANNOTATION, RUN_UID_LABEL, workflow_name
from pipefit.api.problems import Problem, Refusal
from pipefit.api.reasons import ENDED_PHASES, Phase, Reason
from pipefit.backends.amendments import amend, amendments
from pipefit.backends.argo.manifest import RESULTS_FINALIZER, UNSAVED_LABEL, resolved_of, workflow_manifest
from pipefit.backends.protocol import Attempt, Backend, Submission
from pipefit.backends.reading import WorkflowReader
from pipefit.backends.workflows import (
    is_stopped,
    is_suspended,
    name_of,
    reading_seconds,
    stopping,
    suspension,
)
from pipefit.kube.errors import ApiError
from pipefit.kube.kinds import WORKFLOW
from pipefit.kube.transport import Kube
from pipefit.lifecycle.facts import Observation, Waiting
from pipefit.lifecycle.run import State, StoredSizedRun, state_of
from pipefit.results.argo.workflow import read_workflow
from pipefit.runtime.cache import Key, ObjectCache

_UNWATCHED_POLL_SECONDS = 30


class Progress(NamedTuple):
    phase: str | None
    deleting: bool
    reading_seconds: float
    # It needs a change of ours before Argo goes on.
    urgent: bool


def workflow_cache() -> ObjectCache[Progress]:
    def progress(workflow: Json) -> Progress:
        phase = (workflow.get("status") or {}).get("phase")
        urgent = phase == "Running" and (is_suspended(workflow) is None or bool(amendments(workflow)))
        return Progress(phase, "deletionTimestamp" in workflow["metadata"], reading_seconds(workflow), urgent)

    def run_of(workflow: Json) -> str:
        """Not the owner reference, which a deletion with --cascade=orphan removes."""
        return str(
            workflow["metadata"].get("annotations", {}).get(RUN_NAME_ANNOTATION, workflow["metadata"]["name"])
        )

    return ObjectCache(WORKFLOW, progress, owner_of=run_of, selector=UNSAVED_LABEL)


def coalescing_seconds(before: Progress, after: Progress) -> float:
    """Changes of nodes within this time become one status write. A large Workflow waits longer."""
    if after.urgent or (before.phase, before.deleting) != (after.phase, after.deleting):
        return 0
    return min(1 + 20 * after.reading_seconds, 5)


class ArgoBackend(Backend):
    def __init__(self, kube: Kube, workflows: ObjectCache[Progress], instance_id: str | None) -> None:
        self._kube = kube
        self._workflows = workflows
        self._instance_id = instance_id
        self._reader = WorkflowReader(kube)

    async def dry_run(self, attempt: Attempt, submission: Submission) -> None:
        try:
            await self._create(attempt, submission, "?dryRun=All")
        except ApiError as error:
            raise _explained(error, name_of(attempt)) from error

    async def submit(self, attempt: Attempt, submission: Submission) -> Observation:
        try:
            workflow = await self._create(attempt, submission)
        except ApiError as error:
            if error.status == 409 and (existing := await self.find(attempt)):
                return existing
            raise _explained(error, name_of(attempt)) from error
        self._workflows.put(workflow)
        return await self._observe(workflow)

    async def find(self, attempt: Attempt) -> Observation | None:
        workflow = await self._workflow(attempt)
        return await self._observe(workflow) if workflow else None

    async def stop(self, attempt: Attempt) -> None:
        workflow = await self._workflow(attempt)
        # A failure that came first is no cancellation.
        if workflow and not (workflow.get("status") or {}).get("finishedAt"):
            await self._patch(attempt, stopping(workflow))

    async def set_suspended(self, attempt: Attempt, suspended: bool) -> None:
        await self._patch(attempt, suspension(suspended))

    async def expire(self, attempt: Attempt) -> None:
        workflow = await self._workflow(attempt)
        if workflow and (workflow.get("status") or {}).get("phase") == "Running":
            raise Waiting(Reason.RUNNING, "`argo retry` has set the Workflow to work again")
        await self.delete(attempt)

    async def delete(self, attempt: Attempt) -> None:
        await self._kube.delete(WORKFLOW.path(*_key(attempt)))

    def started(self, run: StoredSizedRun) -> set[int]:
        # Several may have been adopted and ended, one after the other, before any was saved.
        names = [key.name for key in self._workflows.owned_by(Key(run.namespace, run.name))]
        numbers = range(run.status.attempt, run.status.attempt + len(names) + 1) if names else ()
        return {number for number in numbers if workflow_name(run.name, run.uid, number) in names}

    async def release(self, key: Key, run: StoredSizedRun | None) -> None:
        owner = run if run and not run.deletion_time else None
        for owned in self._workflows.owned_by(key):
            if owner and _is_unsaved(owner, owned.name):
                continue
            if workflow := self._workflows.get(owned) or await self._kube.get(WORKFLOW.path(*owned)):
                if owner and _came_late(owner, workflow["metadata"]):
                    await self._kube.delete(WORKFLOW.path(*owned))
                await self._release(owned, workflow["metadata"])
            self._workflows.forget(owned)

    async def _create(self, attempt: Attempt, submission: Submission, query: str = "") -> Json:
        manifest = workflow_manifest(attempt, submission, self._instance_id)
        metadata = await self._kube.create(WORKFLOW.path(attempt.run.namespace) + query, manifest)
        return manifest | {"metadata": metadata}

    async def _workflow(self, attempt: Attempt) -> Json | None:
        known = self._workflows.get(key := _key(attempt))
        if known and UNSAVED_LABEL in known["metadata"]["labels"]:
            return known
        try:
            workflow = await self._kube.get(WORKFLOW.path(*key))
        except ApiError as error:
            if error.kind_is_missing and not attempt.status.start_time:
                return None
            raise _explained(error, key.name) from error
        if workflow is None or workflow["metadata"].get("labels", {}).get(RUN_UID_LABEL) != attempt.run.uid:
            return None
        # Someone may have removed the label alone, and the finalizer must still come off in the end.
        metadata = workflow["metadata"]
        if UNSAVED_LABEL in metadata["labels"] or RESULTS_FINALIZER in metadata.get("finalizers", []):
            self._workflows.put(workflow)
        return workflow

    async def _release(self, key: Key, metadata: Json) -> None:
        kept = [name for name in metadata.get("finalizers", []) if name != RESULTS_FINALIZER]
        # The version guards other controllers' finalizers, since a merge patch replaces the whole list.
        patch = {"resourceVersion": metadata["resourceVersion"], "finalizers": kept}
        try:
            await self._kube.merge(
                WORKFLOW.path(*key), {"metadata": patch | {"labels": {UNSAVED_LABEL: None}}}
            )
        except ApiError as error:
            self._workflows.invalidate(key)
            if error.status != 404:
                raise

    async def _patch(self, attempt: Attempt, patch: Json) -> None:
        try:
            await self._kube.merge(WORKFLOW.path(*_key(attempt)), patch)
        finally:
            # The next look must see this change, whether or not the watch has reported it.
            self._workflows.invalidate(_key(attempt))

    async def _observe(self, workflow: Json) -> Observation:
        await amend(self._kube, workflow)
        outcome = await self._reader.read(workflow, lambda pods: read_workflow(workflow, pods=pods))
        metadata, stopped = workflow["metadata"], is_stopped(workflow)
        if stopped and not (workflow.get("status") or {}).get("phase"):
            # Argo has not seen it, and may never. When it does, it starts no step.
            outcome = replace(outcome, phase=Phase.FAILED)
        return Observation(
            outcome,
            metadata["name"],
            metadata["creationTimestamp"],
            resolved=resolved_of(workflow),
            stopped=stopped,
            suspended=is_suspended(workflow),
            deleted="deletionTimestamp" in metadata and outcome.phase not in ENDED_PHASES,
            poll_in=math.inf if UNSAVED_LABEL in metadata["labels"] else _UNWATCHED_POLL_SECONDS,
        )


def _key(attempt: Attempt) -> Key:
    return Key(attempt.run.namespace, name_of(attempt))


def _is_unsaved(run: StoredSizedRun, name: str) -> bool:
    current, following = (workflow_name(run.name, run.uid, run.status.attempt + n) for n in (0, 1))
    return name == following or (name == current and state_of(run.status) is not State.ENDED)


def _came_late(run: StoredSizedRun, metadata: Json) -> bool:
    """A create that had timed out took effect after its attempt had ended."""
    return any(
        metadata["name"] == workflow_name(run.name, run.uid, attempt.attempt)
        and metadata["creationTimestamp"] > (attempt.start_time or "")
        for attempt in (run.status, *run.status.history)
    )


def _explained(error: ApiError, name: str) -> Exception:
    if error.kind_is_missing:
        message = "the cluster has no Workflow CRD; install Argo Workflows, and the run goes on by itself"
        return Waiting(Reason.ARGO_NOT_INSTALLED, message)
    if error.status in (400, 422) or error.too_large:
        message = f"the API server refused the Workflow: {error}; correct the pipeline"
        return Refusal(Problem(Reason.SUBMISSION_REFUSED, message, ("spec", "pipeline")))
    if error.status == 409:
        message = f"a Workflow named {name} exists and is not this run's; delete it"
        return Waiting(Reason.SUBMISSION_BLOCKED, message)
    # A 500 that stays is most often an admission webhook that is down.
    if error.status == 403 or "webhook" in str(error):
        return Waiting(Reason.SUBMISSION_BLOCKED, f"the API server turns the operator away: {error}")
    return ApiError(error.status, str(error), error.details)
