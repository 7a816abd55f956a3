"""Running an attempt straight on Argo. Its Workflow has a fixed name, so creating it can be repeated."""

import asyncio
import contextlib
from concurrent.futures import Executor
from dataclasses import replace

import orjson

from pipefit.api.model import Json
from pipefit.api.names import RUN_UID_LABEL, workflow_name
from pipefit.api.problems import Problem, Refusal
from pipefit.api.reasons import ENDED_PHASES, Phase, Reason
from pipefit.controller.attempts import has_ended, is_submitted
from pipefit.controller.backends.argo_manifest import (
    RECORD_ANNOTATION,
    RESULTS_FINALIZER,
    SUSPENDED_ANNOTATION,
    UNSAVED_LABEL,
    name_of,
    workflow_manifest,
)
from pipefit.controller.backends.backend import Attempt, Observation, Submission, Waiting
from pipefit.controller.kinds import WORKFLOW
from pipefit.controller.kube import ApiError, Kube
from pipefit.controller.run import Run, RunKey
from pipefit.controller.workflow_store import WorkflowStore
from pipefit.results.workflow import read_workflow

_NODES_READ_INLINE = 100
_UNWATCHED_POLL_SECONDS = 30


class ArgoBackend:
    def __init__(
        self, kube: Kube, workflows: WorkflowStore, threads: Executor, instance_id: str | None
    ) -> None:
        self._kube = kube
        self._workflows = workflows
        self._threads = threads
        self._instance_id = instance_id

    async def reserve(self, attempt: Attempt, submission: Submission) -> None:
        return None

    async def submit(self, attempt: Attempt, submission: Submission) -> Observation:
        manifest = workflow_manifest(attempt, submission, self._instance_id)
        try:
            metadata = await self._kube.create(WORKFLOW.path(attempt.run.namespace), manifest)
        except ApiError as error:
            if error.status == 409 and (existing := await self.find(attempt)):
                return existing
            raise _explained(error, name_of(attempt)) from error
        workflow = manifest | {"metadata": metadata}
        self._workflows.put(attempt.run.key, workflow)
        return await self._observe(workflow)

    async def rehearse(self, attempt: Attempt, submission: Submission) -> None:
        manifest = workflow_manifest(attempt, submission, self._instance_id)
        try:
            await self._kube.create(f"{WORKFLOW.path(attempt.run.namespace)}?dryRun=All", manifest)
        except ApiError as error:
            raise _explained(error, name_of(attempt)) from error

    async def find(self, attempt: Attempt) -> Observation | None:
        workflow = await self._workflow(attempt)
        if workflow is None:
            return None
        observation = await self._observe(workflow)
        is_watched = UNSAVED_LABEL in workflow["metadata"]["labels"]
        return observation if is_watched else replace(observation, poll_in=_UNWATCHED_POLL_SECONDS)

    async def stop(self, attempt: Attempt) -> None:
        workflow = await self._workflow(attempt)
        status = (workflow or {}).get("status") or {}
        if workflow and status.get("phase") == "Pending" and not status.get("nodes"):
            # Argo's limit on parallel Workflows holds it back, and lets only Terminate through.
            unstarted = {"resourceVersion": workflow["metadata"]["resourceVersion"]}
            await self._patch(attempt, {"metadata": unstarted, "spec": {"shutdown": "Terminate"}})
        else:
            # Stop runs exit handlers, which Terminate skips. A suspended Workflow would never get to them.
            await self._patch(attempt, {"spec": {"shutdown": "Stop", "suspend": None}})

    async def set_suspended(self, attempt: Attempt, suspended: bool) -> None:
        marker = {"annotations": {SUSPENDED_ANNOTATION: "true" if suspended else None}}
        await self._patch(attempt, {"metadata": marker, "spec": {"suspend": suspended or None}})

    async def expire(self, attempt: Attempt) -> None:
        workflow = await self._workflow(attempt)
        if workflow and (workflow.get("status") or {}).get("phase") == "Running":
            raise Waiting(Reason.RUNNING, "`argo retry` has set the Workflow to work again")
        await self.delete(attempt)

    async def delete(self, attempt: Attempt) -> None:
        await self._kube.delete(WORKFLOW.path(attempt.run.namespace, name_of(attempt)))

    def has_started(self, run: Run, attempt: int) -> bool:
        return workflow_name(run.name, run.uid, attempt) in self._workflows.names(run.key)

    async def release(self, key: RunKey, run: Run | None) -> None:
        """Let go of the Workflows whose result is saved in `run`, or is wanted by nobody."""
        owner = run if run and not run.deleting else None
        for name in self._workflows.names(key):
            if owner and _is_unsaved(owner, name):
                continue
            if workflow := self._workflows.get(key, name):
                if owner and _came_late(owner, workflow["metadata"]):
                    await self._kube.delete(WORKFLOW.path(key.namespace, name))
                await self._release(key, workflow["metadata"])

    async def _workflow(self, attempt: Attempt) -> Json | None:
        key, name = attempt.run.key, name_of(attempt)
        known = self._workflows.get(key, name)
        if known and UNSAVED_LABEL in known["metadata"]["labels"]:
            return known
        try:
            workflow = await self._kube.get(WORKFLOW.path(key.namespace, name))
        except ApiError as error:
            if error.kind_is_missing and not is_submitted(attempt.status):
                return None
            raise _explained(error, name) from error
        if workflow is None or not _belongs_to(workflow, attempt.run):
            return None
        # Someone may have removed the label alone, and the finalizer must still come off in the end.
        metadata = workflow["metadata"]
        if UNSAVED_LABEL in metadata["labels"] or RESULTS_FINALIZER in metadata.get("finalizers", []):
            self._workflows.put(key, workflow)
        return workflow

    async def _release(self, key: RunKey, metadata: Json) -> None:
        kept = [name for name in metadata.get("finalizers", []) if name != RESULTS_FINALIZER]
        # The version guards other controllers' finalizers, since a merge patch replaces the whole list.
        patch = {
            "resourceVersion": metadata["resourceVersion"],
            "finalizers": kept,
            "labels": {UNSAVED_LABEL: None},
        }
        path = WORKFLOW.path(key.namespace, metadata["name"])
        try:
            await self._kube.merge(path, {"metadata": patch})
        except ApiError as error:
            if error.status == 409 and (newer := await self._kube.get(path)):
                self._workflows.put(key, newer)
            if error.status != 404:
                raise
        self._workflows.forget(key, metadata["name"])

    async def _patch(self, attempt: Attempt, patch: Json) -> None:
        try:
            await self._kube.merge(WORKFLOW.path(attempt.run.namespace, name_of(attempt)), patch)
        finally:
            # The next look must see this change, whether or not the watch has reported it.
            self._workflows.forget(attempt.run.key, name_of(attempt))

    async def _observe(self, workflow: Json) -> Observation:
        metadata, status = workflow["metadata"], workflow.get("status") or {}
        if status.get("compressedNodes") or len(status.get("nodes") or ()) > _NODES_READ_INLINE:
            outcome = await asyncio.get_running_loop().run_in_executor(self._threads, read_workflow, workflow)
        else:
            outcome = read_workflow(workflow)
        annotations = metadata.get("annotations", {})
        stopped = bool(workflow["spec"].get("shutdown"))
        if stopped and not status.get("phase"):
            # Argo has not seen it, and may never. When it does, it starts no step.
            outcome = replace(outcome, phase=Phase.FAILED)
        record = _record(annotations) | {
            "workflowName": metadata["name"],
            "startTime": metadata["creationTimestamp"],
        }
        return Observation(
            outcome,
            record,
            stopped=stopped,
            suspended=SUSPENDED_ANNOTATION in annotations,
            deleted="deletionTimestamp" in metadata and outcome.phase not in ENDED_PHASES,
        )


def _is_unsaved(run: Run, name: str) -> bool:
    number = run.status["attempt"]
    current, following = (workflow_name(run.name, run.uid, n) for n in (number, number + 1))
    return name == following or (name == current and not has_ended(run.status))


def _came_late(run: Run, metadata: Json) -> bool:
    """A create that had timed out took effect after its attempt had ended."""
    return any(
        metadata["name"] == workflow_name(run.name, run.uid, attempt["attempt"])
        and metadata["creationTimestamp"] > attempt.get("startTime", "")
        for attempt in (run.status, *run.status.get("history", []))
    )


def _belongs_to(workflow: Json, run: Run) -> bool:
    return bool(workflow["metadata"].get("labels", {}).get(RUN_UID_LABEL) == run.uid)


def _record(annotations: Json) -> Json:
    with contextlib.suppress(KeyError, TypeError, orjson.JSONDecodeError):
        record = orjson.loads(annotations[RECORD_ANNOTATION])
        return {name: record[name] for name in ("definitionHash", "largestStep", "warnings")}
    return {}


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
