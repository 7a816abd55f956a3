"""An attempt as one Kubeflow run.

Creating a run is not idempotent: Kubeflow makes the Workflow first and its own record second, and neither
notices a repeat. So the run's id is saved before the request is sent. After a request with an unknown
outcome, no other follows until the first can no longer be under way and the id is still unknown to Kubeflow.
Meanwhile a Workflow that it made is suspended. What an abandoned request leaves, now or later, is removed.
"""

import time
from collections.abc import Mapping

from pipefit.api.model import Json
from pipefit.api.problems import quote
from pipefit.api.reasons import Cause, Reason
from pipefit.api.references import Reference
from pipefit.api.status.run import KubeflowStatus
from pipefit.api.timestamps import seconds_of, timestamp
from pipefit.backends.caches import Progress
from pipefit.backends.following import Follower, QueueWaits
from pipefit.backends.kubeflow import creation
from pipefit.backends.kubeflow.api import V2, KubeflowApi, KubeflowError
from pipefit.backends.kubeflow.installation import DEFAULT_EXPERIMENT, Installation
from pipefit.backends.kubeflow.observing import Observer
from pipefit.backends.kubeflow.run_ids import earlier_ids, id_of, new_id, reservation
from pipefit.backends.kubeflow.runs import Runs
from pipefit.backends.kubeflow.strays import Strays
from pipefit.backends.kubeflow.uploads import fetch_upload
from pipefit.backends.kubeflow.workflows import Workflows
from pipefit.backends.protocol import Attempt, Backend, Submission
from pipefit.backends.workflows import suspend_patch, workflow_key
from pipefit.kube.kinds import WORKFLOW
from pipefit.kube.transport import Kube, NotLeader
from pipefit.lifecycle.edits import last_started
from pipefit.lifecycle.facts import Observation, Waiting
from pipefit.pipelines.json_paths import part
from pipefit.pipelines.rendered import Rendered
from pipefit.results.kubeflow.stored_run import StoredRun
from pipefit.revisions.cached_retry import carry_on_from_cache, uncached_steps
from pipefit.revisions.resize import cannot_resize_through_kubeflow
from pipefit.revisions.retry import cannot_retry
from pipefit.runtime.cache import ObjectCache

# In request timeouts since the id was saved: one to send the request, one for its answer, one to spare.
_SEND_WITHIN, _SETTLED_AFTER = 1, 3


class KubeflowBackend(Backend):
    def __init__(
        self,
        kube: Kube,
        api: KubeflowApi,
        watched: ObjectCache[Progress],
        queue_waits: QueueWaits,
        namespace: str,
        metadata_address: str | None,
    ) -> None:
        """`watched` has the Workflows whose result is not saved."""
        self._kube, self._api, self._timeout = kube, api, api.timeout
        self._installation, self._runs = Installation(api, namespace), Runs(api)
        self._workflows, self._follower = Workflows(kube, watched), Follower(kube, watched, queue_waits)
        self._observer = Observer(self._runs, self._follower, metadata_address, api.timeout)
        self.strays = Strays(kube, self._runs, self._workflows, api.timeout)
        # Why a request failed, by run id. Losing it only makes the wait longer and its message vaguer.
        self._failures: dict[str, KubeflowError] = {}

    async def close(self) -> None:
        await self._api.close()
        await self._observer.close()

    async def fetch(self, namespace: str, reference: Reference) -> Json | None:
        return await fetch_upload(self._api, await self._installation.scope(namespace), namespace, reference)

    async def reserve(self, attempt: Attempt, submission: Submission) -> KubeflowStatus:
        creation.check_supported(submission)
        rendered = _to_submit(attempt, submission)
        options = submission.spec.kubeflow
        experiment = (options and options.experiment) or DEFAULT_EXPERIMENT
        experiment_id = await self._installation.experiment_id(attempt.run.namespace, experiment)
        if attempt.status.cause == Cause.RETRY:
            await self._check_cache(attempt, submission)
        return KubeflowStatus(
            run_id=new_id(attempt.run.name),
            experiment_id=experiment_id,
            requested_time=timestamp(time.time()),
            uncached_steps=uncached_steps(rendered) if rendered.format == "kfp-v2" else None,
        )

    async def submit(self, attempt: Attempt, submission: Submission) -> Observation:
        body = creation.run_request(attempt, submission._replace(rendered=_to_submit(attempt, submission)))
        try:
            if not self._kube.may_write():
                raise NotLeader
            if self._timeouts_since_request(attempt) > _SEND_WITHIN:
                raise KubeflowError("saving the Kubeflow run's id took too long; trying again", sent=False)
            await self._api.post(f"{V2}/runs", body)
        except KubeflowError as error:
            if refusal := creation.refusal_in(error):
                await self._remove_leftovers(attempt)
                raise refusal from error
            self._failures[id_of(attempt)] = error
            raise
        if found := await self._observe_workflow(attempt):
            return found
        gone = StoredRun(id_of(attempt), timestamp(time.time()), "", None, {})
        stored = await self._runs.get(gone.run_id) or gone
        if (
            not stored.has_ended
            and await self._runs.delete(stored.run_id)
            and self._installation.discard_own_namespace()
        ):
            # A wrong --kubeflow-namespace has sent it elsewhere, and no other may follow it.
            raise self._installation.refusal(attempt.run.namespace)
        return self._observer.observe_record(attempt, stored)

    async def find(self, attempt: Attempt) -> Observation | None:
        if not attempt.status.start_time and not await self._was_created(attempt):
            return None
        if found := await self._observe_workflow(attempt):
            return found
        if (stored := await self._runs.get(id_of(attempt))) is None:
            return None
        if not (stored.has_ended or attempt.status.start_time):
            # It may be at work in another namespace.
            await self._runs.delete(stored.run_id)
        return self._observer.observe_record(attempt, stored)

    async def stop(self, attempt: Attempt) -> None:
        await self._runs.terminate(id_of(attempt))
        # A suspended Workflow would never get to its exit handlers.
        await self.set_suspended(attempt, False)

    async def set_suspended(self, attempt: Attempt, suspended: bool) -> None:
        await self._follower.reviser.patch(workflow_key(attempt), suspend_patch(suspended))

    async def resize(self, attempt: Attempt, submission: Submission) -> Observation | None:
        raise cannot_resize_through_kubeflow()

    async def note_growths(self, attempt: Attempt, limits: Mapping[str, str]) -> Observation | None:
        if (workflow := await self._workflows.current(attempt)) is None:
            return None
        return await self._observer.observe(
            attempt, await self._follower.note_growths(attempt, workflow, limits)
        )

    async def expire(self, attempt: Attempt) -> None:
        """The run stays in Kubeflow. Without its Workflow, one whose end is unsaved would work for ever."""
        for workflow in await self._workflows.of_run(attempt.run.namespace, id_of(attempt)):
            if (stored := await self._runs.get(id_of(attempt))) and not stored.has_ended:
                raise Waiting(Reason.KUBEFLOW_UNAVAILABLE, "Kubeflow Pipelines has not saved the run's end")
            await self._workflows.remove(workflow)

    async def delete(self, attempt: Attempt) -> None:
        doubt = self._doubt(attempt)
        if not await self._runs.delete(id_of(attempt)) and doubt:
            raise doubt
        self._failures.pop(id_of(attempt), None)
        self._observer.forget(id_of(attempt))
        await self._remove_leftovers(attempt)
        for run_id in earlier_ids(id_of(attempt), attempt.run.name):
            await self._runs.delete(run_id)

    async def delete_late_runs(self, attempt: Attempt) -> None:
        """A record that lands after its Workflow was removed has nothing that Strays could see."""
        run = attempt.run
        for abandoned in attempt.status.abandoned_run_ids:
            for run_id in (abandoned, *earlier_ids(abandoned, run.name)):
                if run.deletion_time or await self._is_deletable(run.namespace, run_id):
                    await self._runs.delete(run_id)

    async def _is_deletable(self, namespace: str, run_id: str) -> bool:
        """Kubeflow deletes a run's Workflow by name, and a v1 run shares that with the one that is wanted."""
        if (stored := await self._runs.get(run_id)) is None:
            return False
        if name := part(stored.pipeline, "metadata").get("name"):
            return await self._kube.get(WORKFLOW.path(namespace, name)) is None
        return "root" in stored.pipeline

    async def _observe_workflow(self, attempt: Attempt) -> Observation | None:
        if (workflow := await self._workflows.current(attempt)) is None:
            return None
        self._installation.confirm(attempt.run.namespace)
        return await self._observer.observe(attempt, workflow)

    async def _was_created(self, attempt: Attempt) -> bool:
        """After a request whose outcome is unknown. Raises Waiting while that cannot be told."""
        # Decided first: a request could land between the look and a later reading of the clock.
        doubt = self._doubt(attempt)
        try:
            stored = await self._runs.get(id_of(attempt))
            if stored is None and doubt:
                raise doubt
        except Waiting:
            # Its steps would run twice if it has to be replaced. Following it releases it again.
            for workflow in await self._workflows.of_run(attempt.run.namespace, id_of(attempt)):
                await self._workflows.hold(workflow)
            raise
        self._failures.pop(id_of(attempt), None)
        if stored is None:
            await self._remove_leftovers(attempt)
        return stored is not None

    async def _check_cache(self, attempt: Attempt, submission: Submission) -> None:
        """Entries go with the run that made them, and are filed under the pipeline's name."""
        before = last_started(attempt.status)
        assert before
        retry = carry_on_from_cache(attempt.status, before, submission.rendered, submission.spec.retry_from)
        name = part(submission.rendered.documents[0], "pipelineInfo").get("name")
        for maker in (one for one in attempt.status.history if one.attempt in retry.makers):
            stored = maker.kubeflow and await self._runs.get(str(maker.kubeflow.run_id))
            if not stored:
                raise cannot_retry(
                    f"the Kubeflow run of attempt {maker.attempt} has been deleted, and its cache"
                )
            if (was := part(stored.pipeline, "pipelineInfo").get("name", name)) != name:
                raise cannot_retry(
                    f"Kubeflow has cached its steps under the pipeline's old name {quote(was)}"
                )

    async def _remove_leftovers(self, attempt: Attempt) -> None:
        """Whether or not Kubeflow got as far as its own record."""
        for workflow in await self._workflows.of_run(attempt.run.namespace, id_of(attempt)):
            await self._runs.delete(id_of(attempt))
            await self._workflows.remove(workflow)

    def _doubt(self, attempt: Attempt) -> Waiting | None:
        """Why a run that Kubeflow does not know may yet appear."""
        failure = self._failures.get(id_of(attempt))
        if attempt.status.start_time or (failure and failure.had_no_effect):
            return None
        if self._timeouts_since_request(attempt) > _SETTLED_AFTER:
            return None
        if failure:
            return Waiting(failure.reason, str(failure))
        message = "waiting to see whether an interrupted request has created the run in Kubeflow Pipelines"
        return Waiting(Reason.SUBMITTING, message)

    def _timeouts_since_request(self, attempt: Attempt) -> float:
        # The saved time is cut to a whole second.
        return (time.time() - seconds_of(reservation(attempt).requested_time or "") - 1) / self._timeout


def _to_submit(attempt: Attempt, submission: Submission) -> Rendered:
    if attempt.status.cause != Cause.RETRY or not (before := last_started(attempt.status)):
        return submission.rendered
    return carry_on_from_cache(
        attempt.status, before, submission.rendered, submission.spec.retry_from
    ).rendered
