"""How a Kubeflow run stands: its Workflow, Kubeflow's record of it, and its values in ML Metadata.

An ended attempt is never read again. So its end is held back for a few seconds while results are late, or
while Kubeflow has yet to save it.
"""

import math
import time
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from pipefit.api.model import Json
from pipefit.api.reasons import ENDED_PHASES, Phase, Reason
from pipefit.api.timestamps import seconds_of
from pipefit.backends.amendments import amend, deadline
from pipefit.backends.protocol import Attempt
from pipefit.backends.reading import WorkflowReader
from pipefit.backends.workflows import is_stopped, is_suspended, reading_seconds
from pipefit.kube.transport import Kube
from pipefit.lifecycle.facts import Observation
from pipefit.results.kubeflow.executions import Executions, MetadataUnavailable
from pipefit.results.kubeflow.run import context_of, read_run
from pipefit.results.kubeflow.stored_run import StoredRun
from pipefit.results.outcome import Outcome
from pipefit.runtime.compute import require_lane

if TYPE_CHECKING:
    from pipefit.backends.kubeflow.metadata_store import MetadataStore

_LATE_RESULTS_SECONDS = 15
_SHORTEST_POLL, _LONGEST_POLL = 1.0, 15.0
_POLL_PAST_DEADLINE = 0.5
_NO_STORE = "the operator was started without --kubeflow-metadata-address"


class Observer:
    def __init__(self, kube: Kube, metadata_address: str | None, timeout: float) -> None:
        self._kube, self._reader = kube, WorkflowReader(kube)
        self._store: MetadataStore | None = None
        if metadata_address:
            # gRPC costs memory and start-up time that most operators need not pay.
            from pipefit.backends.kubeflow import metadata_store

            self._store = metadata_store.MetadataStore(metadata_address, timeout)

    async def close(self) -> None:
        if self._store:
            await self._store.close()

    async def observe(self, attempt: Attempt, stored: StoredRun, live: Json | None) -> Observation:
        """`live` is the Workflow in the cluster. Kubeflow's copy lags behind it, and outlives it."""
        workflow = live or stored.workflow
        if live:
            await amend(self._kube, live)
        require_lane(reading_seconds(workflow))
        executions = await self._executions(stored.run_id, workflow)
        earlier = [step.manifest() for step in attempt.status.steps]
        outcome = await self._reader.read(
            workflow, partial(read_run, workflow, stored.metrics, executions, earlier)
        )
        awaits_store = self._store is not None and isinstance(executions, MetadataUnavailable)
        is_late = awaits_store or not stored.has_ended
        since = outcome.completion_time or stored.created_time
        if outcome.phase in ENDED_PHASES and is_late and _age(since) < _LATE_RESULTS_SECONDS:
            outcome = _held_back(outcome)
        # Nothing can be watched. Asking less often as a run ages keeps the delay a small part of its time.
        poll_in = min(max(_age(since) / 20, _SHORTEST_POLL), _LONGEST_POLL)
        poll_in = min(poll_in, max(deadline(workflow) - time.time(), _POLL_PAST_DEADLINE))
        return Observation(
            outcome,
            workflow["metadata"]["name"],
            stored.created_time,
            reservation=attempt.status.kubeflow,
            stopped=is_stopped(workflow),
            suspended=is_suspended(workflow),
            deleted=live is None and not stored.has_ended,
            poll_in=math.inf if outcome.phase in ENDED_PHASES else poll_in,
        )

    async def _executions(self, run_id: str, workflow: Json) -> Executions:
        if not (workflow.get("status") or {}).get("phase"):
            return []
        if self._store is None:
            return MetadataUnavailable(_NO_STORE)
        try:
            return await self._store.executions(context_of(run_id, workflow))
        except MetadataUnavailable as error:
            return error


def _held_back(outcome: Outcome) -> Outcome:
    message = "its Workflow has ended; waiting for Kubeflow Pipelines to save the results"
    return replace(outcome, phase=Phase.RUNNING, reason=Reason.RUNNING, message=message, completion_time=None)


def _age(timestamp: str) -> float:
    return time.time() - seconds_of(timestamp)
