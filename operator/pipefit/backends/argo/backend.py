"""An attempt as one Workflow. Its name is fixed, so creating it can be repeated. A retry takes over the
Workflow of the attempt before, in a write that changes its attempt label, so that can be repeated too.
"""

import time
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from pipefit.api.model import Json
from pipefit.api.reasons import Cause, Reason
from pipefit.backends.argo.errors import explained
from pipefit.backends.argo.finding import WorkflowFinder
from pipefit.backends.argo.manifest import handed_to, sized_workflow, workflow_manifest
from pipefit.backends.caches import Progress
from pipefit.backends.following import Follower, QueueWaits
from pipefit.backends.protocol import Attempt, Backend, Submission
from pipefit.backends.releasing import release_saved
from pipefit.backends.workflows import (
    attempt_in,
    has_ended,
    is_stopped,
    name_of,
    reading_seconds,
    serves,
    stop_patch,
    suspend_patch,
    with_resolved,
    workflow_key,
)
from pipefit.kube.errors import ApiError
from pipefit.kube.kinds import WORKFLOW
from pipefit.kube.transport import Kube
from pipefit.lifecycle.edits import last_started
from pipefit.lifecycle.facts import Observation, Waiting
from pipefit.lifecycle.run import StoredSizedRun
from pipefit.results.argo.steps import PodLookup
from pipefit.results.argo.workflow import Refinement, read_workflow
from pipefit.results.outcome import Outcome
from pipefit.revisions.argo_retry import after_argo_retry
from pipefit.revisions.resize import cannot_resize, resize
from pipefit.revisions.retry import CHANGED_BACKEND, Retry, cannot_retry, carry_on
from pipefit.runtime.cache import Key, ObjectCache
from pipefit.runtime.compute import compute


class ArgoBackend(Backend):
    def __init__(
        self,
        kube: Kube,
        workflows: ObjectCache[Progress],
        restarted: ObjectCache[tuple[str, int]],
        instance_id: str | None,
        queue_waits: QueueWaits,
    ) -> None:
        self._kube = kube
        self._workflows, self._restarted = workflows, restarted
        self._finder = WorkflowFinder(kube, workflows)
        self._follower = Follower(kube, workflows, queue_waits)
        self._reviser, self._instance_id = self._follower.reviser, instance_id

    async def dry_run(self, attempt: Attempt, submission: Submission) -> None:
        try:
            if attempt.status.cause == Cause.RETRY:
                await self._retry(attempt, submission, await self._finder.earlier(attempt))
            await self._create(attempt, submission, "?dryRun=All")
        except ApiError as error:
            raise explained(error, name_of(attempt)) from error

    async def submit(self, attempt: Attempt, submission: Submission) -> Observation:
        if attempt.status.cause == Cause.RETRY:
            return await self._carry_on(attempt, submission)
        # An operator that died may have carried on, as the spec was then. `argo retry` may be yet unseen.
        if found := await self.take_over(attempt):
            return found
        try:
            workflow = await self._create(attempt, submission)
        except ApiError as error:
            if error.status == 409 and (existing := await self.find(attempt)):
                return existing
            raise explained(error, name_of(attempt)) from error
        self._workflows.put(workflow)
        return await self._observe(attempt, workflow)

    async def find(self, attempt: Attempt) -> Observation | None:
        workflow = await self._finder.current(attempt)
        return await self._observe(attempt, workflow) if workflow else None

    async def stop(self, attempt: Attempt) -> None:
        workflow = await self._finder.current(attempt)
        # A failure that came first is no cancellation.
        if workflow and not has_ended(workflow):
            await self._reviser.patch(workflow_key(attempt), stop_patch(workflow))

    async def set_suspended(self, attempt: Attempt, suspended: bool) -> None:
        await self._reviser.patch(workflow_key(attempt), suspend_patch(suspended))

    async def resize(self, attempt: Attempt, submission: Submission) -> Observation | None:
        if submission.resolved.pipeline_digest != attempt.status.pipeline_digest:
            raise cannot_resize("its pipeline has been edited since it started")
        if (workflow := await self._finder.current(attempt)) is None:
            return None
        if has_ended(workflow) or is_stopped(workflow):
            raise ApiError(409, "the Workflow has just ended")
        work = partial(resize, workflow, attempt.status.sizes, submission.rendered, time.time())
        revision, warnings = await compute(reading_seconds(workflow), work)
        resolved = submission.resolved.replace(
            warnings=[*warnings, *submission.resolved.warnings], usage_key=attempt.status.usage_key
        )
        revision.workflow["metadata"] = with_resolved(revision.workflow, resolved)["metadata"]
        try:
            return await self._observe(attempt, await self._reviser.commit(revision))
        except ApiError as error:
            raise error if error.status == 409 else explained(error, revision.name) from error

    async def note_growths(self, attempt: Attempt, limits: Mapping[str, str]) -> Observation | None:
        if (workflow := await self._finder.current(attempt)) is None:
            return None
        return await self._observe(attempt, await self._follower.note_growths(attempt, workflow, limits))

    async def take_over(self, attempt: Attempt) -> Observation | None:
        workflow = await self._finder.earlier(attempt)
        if workflow and not serves(workflow, attempt):
            if not _works_again(workflow) or attempt_in(workflow)[1] > attempt.status.attempt:
                return None
            work = partial(after_argo_retry, workflow, attempt_in(workflow)[1])
            marked = await compute(reading_seconds(workflow), work)
            workflow = await self._reviser.write(handed_to(attempt, marked, Cause.ARGO_RETRY))
        return await self._observe(attempt, workflow) if workflow else None

    async def expire(self, attempt: Attempt) -> None:
        workflow = await self._finder.current(attempt)
        if workflow and (workflow.get("status") or {}).get("phase") == "Running":
            raise Waiting(Reason.RUNNING, "`argo retry` has set the Workflow to work again")
        if workflow:
            await self.delete(attempt)

    async def delete(self, attempt: Attempt) -> None:
        await self._kube.delete(WORKFLOW.path(*workflow_key(attempt)))

    def started(self, run: StoredSizedRun) -> set[int]:
        entries = map(self._workflows.entry, self._workflows.owned_by(Key(run.namespace, run.name)))
        return {
            entry.summary.attempt[1] for entry in entries if entry and entry.summary.attempt[0] == run.uid
        }

    def restarted(self, run: StoredSizedRun) -> set[int]:
        entries = map(self._restarted.entry, self._restarted.owned_by(Key(run.namespace, run.name)))
        return {entry.summary[1] for entry in entries if entry and entry.summary[0] == run.uid}

    async def release(self, key: Key, run: StoredSizedRun | None) -> None:
        await release_saved(self._kube, self._workflows, key, run)

    async def _create(self, attempt: Attempt, submission: Submission, query: str = "") -> Json:
        manifest = workflow_manifest(attempt, submission, self._instance_id)
        metadata = await self._kube.create(WORKFLOW.path(attempt.run.namespace) + query, manifest)
        return manifest | {"metadata": metadata}

    async def _carry_on(self, attempt: Attempt, submission: Submission) -> Observation:
        # An operator that died may have done this already, or have started over.
        if existing := await self.find(attempt):
            return existing
        ended = await self._finder.earlier(attempt)
        if ended and _works_again(ended) and (found := await self.take_over(attempt)):
            return found
        retry = await self._retry(attempt, submission, ended)
        assert ended
        if not has_ended(ended) and ended.get("status", {}).get("phase"):
            raise Waiting(Reason.SUBMITTING, "waiting for the Workflow of the attempt before to end")
        workflow = with_resolved(handed_to(attempt, retry.workflow, Cause.RETRY), submission.resolved)
        try:
            # The pods have the logs of the failure, so they stay unless the rest is sure to go through.
            await self._reviser.write(workflow, "?dryRun=All")
            await self._reviser.remove_pods(ended, retry)
            return await self._observe(attempt, await self._reviser.write(workflow))
        except ApiError as error:
            raise error if error.status in (404, 409) else explained(error, name_of(attempt)) from error

    async def _retry(self, attempt: Attempt, submission: Submission, ended: Json | None) -> Retry:
        before, rendered = last_started(attempt.status), submission.rendered
        assert before
        if before.kubeflow:
            raise cannot_retry(CHANGED_BACKEND)
        work = partial(
            carry_on,
            ended,
            before.attempt,
            replace(rendered, documents=[sized_workflow(attempt, submission)]),
            submission.spec.retry_from,
        )
        same_pipeline = before.pipeline_digest == submission.resolved.pipeline_digest
        retry = await compute(5 * reading_seconds(ended or {}), partial(work, same_pipeline=same_pipeline))
        await self._reviser.check_claims(retry)
        return retry

    async def _observe(self, attempt: Attempt, workflow: Json) -> Observation:
        def read(workflow: Json, refine: Refinement, pods: PodLookup) -> Outcome:
            return read_workflow(workflow, refine, pods=pods, run=attempt.run.name)

        return await self._follower.observe(attempt, workflow, read)


def _works_again(workflow: Json) -> bool:
    """For the Workflow of an ended attempt. One that was stopped before Argo saw it has no end either."""
    is_gone = "deletionTimestamp" in workflow["metadata"]
    return not (is_gone or is_stopped(workflow) or has_ended(workflow))
