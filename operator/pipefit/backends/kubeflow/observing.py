"""How a Kubeflow run stands: its Workflow, and its steps' values from wherever this server keeps them.

The Workflow is watched, and values are read only when it has moved on, so an idle run costs Kubeflow
nothing. An ended attempt is never read again. So its end is held back for a few seconds while results are
late, or while Kubeflow has yet to save it.
"""

import time
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from cachetools import LRUCache

from pipefit.api.model import Json
from pipefit.api.reasons import ENDED_PHASES, Cause, Phase, Reason
from pipefit.api.timestamps import seconds_of
from pipefit.backends.following import Follower
from pipefit.backends.kubeflow.api import KubeflowError
from pipefit.backends.kubeflow.run_ids import id_of, reservation
from pipefit.backends.kubeflow.runs import Runs
from pipefit.backends.protocol import Attempt
from pipefit.backends.workflows import has_ended, reading_seconds
from pipefit.lifecycle.facts import Observation
from pipefit.pipelines.json_paths import part
from pipefit.results.kubeflow.executions import Executions, MetadataUnavailable
from pipefit.results.kubeflow.run import Records, context_of, read_run, without_workflow
from pipefit.results.kubeflow.stored_run import StoredRun
from pipefit.results.kubeflow.task_records import executions_of
from pipefit.results.kubeflow.tasks import has_task_records, is_uncached, is_v2
from pipefit.results.outcome import Outcome
from pipefit.revisions.cached_retry import EVERY_STEP
from pipefit.revisions.task_templates import missed_tasks
from pipefit.runtime.compute import require_lane

if TYPE_CHECKING:
    from pipefit.backends.kubeflow.metadata_store import MetadataStore

_LATE_RESULTS_SECONDS, _POLL_WHILE_LATE = 15, 1.0
_NO_STORE = "the operator was started without --kubeflow-metadata-address"
_MISSED = (
    'step "{}" had started before the operator saw its Workflow, so it runs without oomRetry, '
    "preemptionRetries and fallback"
)
_MOST_WARNINGS = 3


class Observer:
    def __init__(self, runs: Runs, follower: Follower, metadata_address: str | None, timeout: float) -> None:
        self._runs, self._follower = runs, follower
        # By run id: how far the Workflow was, and what had been recorded by then.
        self._known: LRUCache[str, tuple[object, Records]] = LRUCache(2000)
        self._store: MetadataStore | None = None
        if metadata_address:
            # gRPC costs memory and start-up time that most operators need not pay.
            from pipefit.backends.kubeflow import metadata_store

            self._store = metadata_store.MetadataStore(metadata_address, timeout)

    async def close(self) -> None:
        if self._store:
            await self._store.close()

    def forget(self, run_id: str) -> None:
        self._known.pop(run_id, None)

    async def observe(self, attempt: Attempt, workflow: Json) -> Observation:
        require_lane(reading_seconds(workflow))
        records, is_late = await self._records(id_of(attempt), workflow)
        read = partial(read_run, records, attempt.status, attempt.run.name)
        found = await self._follower.observe(attempt, workflow, read)
        missed = [_MISSED.format(name) for name in missed_tasks(workflow)[:_MOST_WARNINGS]]
        outcome = replace(found.outcome, warnings=[*found.outcome.warnings, *missed])
        since = seconds_of(outcome.completion_time or found.start_time)
        if outcome.phase in ENDED_PHASES and is_late and time.time() - since < _LATE_RESULTS_SECONDS:
            outcome, found = _held_back(outcome), replace(found, poll_in=_POLL_WHILE_LATE)
        saved = reservation(attempt)
        saved = saved.replace(uncached_steps=[EVERY_STEP]) if is_uncached(workflow) else saved
        start = attempt.status.start_time or found.start_time
        return replace(found, outcome=outcome, start_time=start, reservation=saved, cause=_cause(attempt))

    def observe_record(self, attempt: Attempt, stored: StoredRun) -> Observation:
        """For a run whose Workflow is gone."""
        return Observation(
            without_workflow(stored, attempt.status),
            attempt.status.workflow_name or "",
            attempt.status.start_time or stored.created_time,
            reservation=attempt.status.kubeflow,
            cause=_cause(attempt),
            stopped=stored.was_terminated,
            deleted=not stored.has_ended,
        )

    async def _records(self, run_id: str, workflow: Json) -> tuple[Records, bool]:
        """Also whether more may come."""
        status, is_over = part(workflow, "status"), has_ended(workflow)
        if not status.get("phase"):
            return Records(), False
        progress = (status["phase"], status.get("progress"), len(part(status, "nodes")))
        seen, records = self._known.pop(run_id, (None, Records()))
        is_saved = False
        if is_over or (seen is None and has_task_records(workflow)):
            try:
                if stored := await self._runs.get(run_id):
                    records, is_saved = replace(records, pipeline=stored.pipeline), stored.has_ended
                if is_saved and not is_v2(workflow):
                    records = replace(records, metrics=await self._runs.metrics(run_id))
                why = None if is_saved else "it has not saved the run's end"
            except KubeflowError as error:
                why = error.fault
            if is_over and not is_v2(workflow):
                records = replace(records, why_no_metrics=why)
        if is_over or seen != progress or isinstance(records.executions, MetadataUnavailable):
            records = replace(records, executions=await self._executions(run_id, workflow))
        if not is_over:
            self._known[run_id] = (progress, records)
        has_source = self._store is not None or has_task_records(workflow)
        lacks_values = has_source and isinstance(records.executions, MetadataUnavailable)
        return records, not is_saved or lacks_values or bool(records.why_no_metrics)

    async def _executions(self, run_id: str, workflow: Json) -> Executions:
        try:
            if has_task_records(workflow):
                return executions_of(await self._runs.tasks(run_id))
            if self._store is None:
                return MetadataUnavailable(_NO_STORE)
            return await self._store.executions(context_of(run_id, workflow))
        except (KubeflowError, MetadataUnavailable) as error:
            return MetadataUnavailable(error.fault if isinstance(error, KubeflowError) else str(error))


def _cause(attempt: Attempt) -> str | None:
    return Cause.RETRY if attempt.status.cause == Cause.RETRY else None


def _held_back(outcome: Outcome) -> Outcome:
    message = "its Workflow has ended; waiting for Kubeflow Pipelines to save the results"
    return replace(outcome, phase=Phase.RUNNING, reason=Reason.RUNNING, message=message, completion_time=None)
