"""An attempt as one Kubeflow run.

Creating a run is not idempotent: Kubeflow makes the Workflow first and its own record second, and neither
notices a repeat. So the run's id is saved before the request is sent. After a request with an unknown
outcome, no other follows until the first can no longer be under way and the id is still unknown to Kubeflow.
Meanwhile a Workflow that it made is suspended. What an abandoned request leaves, now or later, is removed.
"""

import time

from pipefit.api.model import Json
from pipefit.api.reasons import Reason
from pipefit.api.references import Reference
from pipefit.api.status import KubeflowStatus
from pipefit.api.timestamps import seconds_of, timestamp
from pipefit.backends.kubeflow import creation, run_ids
from pipefit.backends.kubeflow.api import V1, V2, KubeflowApi, KubeflowError
from pipefit.backends.kubeflow.installation import DEFAULT_EXPERIMENT, Installation
from pipefit.backends.kubeflow.observing import Observer
from pipefit.backends.kubeflow.uploads import fetch_upload
from pipefit.backends.kubeflow.workflows import RUN_ID_LABEL, Workflows
from pipefit.backends.protocol import Attempt, Backend, Submission
from pipefit.kube.transport import Kube, NotLeader
from pipefit.lifecycle.facts import Observation, Waiting
from pipefit.results.kubeflow.stored_run import StoredRun, read_stored_run

# In request timeouts since the id was saved: one to send the request, one for its answer, one to spare.
_SEND_WITHIN, _SETTLED_AFTER = 1, 3


class KubeflowBackend(Backend):
    def __init__(self, kube: Kube, api: KubeflowApi, namespace: str, metadata_address: str | None) -> None:
        self._kube, self._api, self._timeout = kube, api, api.timeout
        self._installation = Installation(api, namespace)
        self._workflows = Workflows(kube)
        self._observer = Observer(kube, metadata_address, api.timeout)
        # Why a request failed, by run id. Losing it only makes the wait longer and its message vaguer.
        self._failures: dict[str, KubeflowError] = {}

    async def close(self) -> None:
        await self._api.close()
        await self._observer.close()

    async def fetch(self, namespace: str, reference: Reference) -> Json | None:
        return await fetch_upload(self._api, await self._installation.scope(namespace), reference)

    async def reserve(self, attempt: Attempt, submission: Submission) -> KubeflowStatus:
        creation.check_supported(submission)
        options = submission.spec.kubeflow
        experiment = (options and options.experiment) or DEFAULT_EXPERIMENT
        experiment_id = await self._installation.experiment_id(attempt.run.namespace, experiment)
        run_id, now = run_ids.next_id(attempt), timestamp(time.time())
        return KubeflowStatus(run_id=run_id, experiment_id=experiment_id, requested_time=now)

    async def submit(self, attempt: Attempt, submission: Submission) -> Observation:
        path, body = creation.run_request(attempt, submission)
        try:
            if not self._kube.may_write():
                raise NotLeader
            if self._timeouts_since_request(attempt) > _SEND_WITHIN:
                raise KubeflowError("saving the Kubeflow run's id took too long; trying again", sent=False)
            await self._api.post(path, body)
        except KubeflowError as error:
            if refusal := creation.refusal_in(error):
                await self._remove_runs(attempt, [_id_of(attempt)])
                raise refusal from error
            self._failures[_id_of(attempt)] = error
            raise
        stored = await self._stored(_id_of(attempt))
        if stored is None:
            raise Waiting(Reason.SUBMITTING, "Kubeflow Pipelines accepted the run, but does not show it")
        if not await self._is_at_home(attempt, stored):
            raise self._installation.refusal(attempt.run.namespace)
        return await self._observe(attempt, stored)

    async def find(self, attempt: Attempt) -> Observation | None:
        # Decided first: a request could land between the look and a later reading of the clock.
        doubt = self._doubt(attempt)
        try:
            stored = await self._stored(_id_of(attempt))
            if stored is None and doubt:
                raise doubt
        except Waiting:
            if not attempt.status.start_time:
                # Its steps would run twice if it has to be replaced. Following it releases it again.
                await self._workflows.hold(attempt.run.namespace, _id_of(attempt))
            raise
        self._failures.pop(_id_of(attempt), None)
        if stored and await self._is_at_home(attempt, stored):
            return await self._observe(attempt, stored)
        await self._remove_runs(attempt, [_id_of(attempt), *run_ids.earlier_ids(_id_of(attempt))])
        return None

    async def stop(self, attempt: Attempt) -> None:
        try:
            await self._api.post(f"{V2}/runs/{_id_of(attempt)}:terminate", {})
        except KubeflowError as error:
            # It has just ended, or is being terminated already.
            if error.status != 400:
                raise
        # A suspended Workflow would never get to its exit handlers.
        await self._workflows.set_suspended(attempt, False)

    async def set_suspended(self, attempt: Attempt, suspended: bool) -> None:
        await self._workflows.set_suspended(attempt, suspended)

    async def expire(self, attempt: Attempt) -> None:
        """The run stays in Kubeflow. Without its Workflow, one whose end is unsaved would work for ever."""
        for workflow in await self._workflows.of_runs(attempt.run.namespace, [_id_of(attempt)]):
            if (stored := await self._stored(_id_of(attempt))) and not stored.has_ended:
                raise Waiting(Reason.KUBEFLOW_UNAVAILABLE, "Kubeflow Pipelines has not saved the run's end")
            await self._workflows.remove(workflow)

    async def delete(self, attempt: Attempt) -> None:
        doubt = self._doubt(attempt)
        if not await self._delete_run(_id_of(attempt)) and doubt:
            raise doubt
        self._failures.pop(_id_of(attempt), None)
        await self._remove_runs(attempt, [_id_of(attempt), *run_ids.earlier_ids(_id_of(attempt))])

    async def _observe(self, attempt: Attempt, stored: StoredRun) -> Observation:
        if abandoned := run_ids.earlier_ids(stored.run_id):
            await self._remove_runs(attempt, abandoned)
        workflow = await self._workflows.current(attempt, stored)
        if workflow is None and not stored.has_ended:
            # Its end may have been saved, and the Workflow cleared away, since the run was read.
            stored = await self._stored(stored.run_id) or stored
        return await self._observer.observe(attempt, stored, workflow)

    async def _stored(self, run_id: str) -> StoredRun | None:
        try:
            # Only the older API gives a run's Workflow and metrics, and it does so for v2 runs too.
            answer = await self._api.get(f"{V1}/runs/{run_id}")
        except KubeflowError as error:
            if not error.is_absent(run_id):
                raise
            return None
        try:
            return read_stored_run(answer)
        except ValueError as error:
            raise KubeflowError(
                f"Kubeflow Pipelines gave {error} for the run {run_id}; trying again"
            ) from error

    async def _is_at_home(self, attempt: Attempt, stored: StoredRun) -> bool:
        """A run that a wrong --kubeflow-namespace has sent elsewhere is deleted, and no other follows it."""
        namespace = stored.workflow["metadata"]["namespace"]
        # Later on, Kubeflow takes any copy of the Workflow for this run's, wherever somebody has applied it.
        if namespace == attempt.run.namespace or attempt.status.start_time:
            return True
        self._installation.own_namespace = namespace
        await self._delete_run(stored.run_id)
        return False

    async def _remove_runs(self, attempt: Attempt, ids: list[str]) -> None:
        """Those that have a Workflow, whether or not Kubeflow got as far as its own record."""
        for workflow in await self._workflows.of_runs(attempt.run.namespace, ids):
            await self._delete_run(workflow["metadata"]["labels"][RUN_ID_LABEL])
            await self._workflows.remove(workflow)

    async def _delete_run(self, run_id: str) -> bool:
        """Whether it was there."""
        try:
            await self._api.delete(f"{V2}/runs/{run_id}")
        except KubeflowError as error:
            if not error.is_absent(run_id):
                raise
            return False
        return True

    def _doubt(self, attempt: Attempt) -> Waiting | None:
        """Why a run that Kubeflow does not know may yet appear."""
        failure = self._failures.get(_id_of(attempt))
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
        return (
            time.time() - seconds_of(run_ids.reservation(attempt).requested_time or "") - 1
        ) / self._timeout


def _id_of(attempt: Attempt) -> str:
    return str(run_ids.reservation(attempt).run_id)
