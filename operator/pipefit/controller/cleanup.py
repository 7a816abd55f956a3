"""Removing what ended attempts leave behind. It only acts on results that are saved."""

import time

from pipefit.api.model import Json
from pipefit.api.names import GROUP
from pipefit.controller import attempts
from pipefit.controller.backends.backend import Attempt, Waiting
from pipefit.controller.backends.choice import Backends
from pipefit.controller.clock import seconds_of
from pipefit.controller.events import Events
from pipefit.controller.status_writer import StatusWriter
from pipefit.controller.visit import Visit

# A Kubeflow run has no owner reference, so garbage collection would leave it running.
KUBEFLOW_FINALIZER = f"{GROUP}/kubeflow"

_PATIENCE_SECONDS = 300


class Cleanup:
    def __init__(self, backends: Backends, writer: StatusWriter, events: Events) -> None:
        self._backends = backends
        self._writer = writer
        self._events = events

    async def expire_workflows(self, visit: Visit) -> None:
        """Enforces workflowTTLSeconds."""
        run = visit.run
        if run.workflow_ttl is None:
            return
        if attempts.next_expiry(run, run.status) <= time.time():
            history = [await self._expired(visit, entry) for entry in run.status.get("history", [])]
            status = await self._expired(visit, run.status) | {"history": history}
            visit.run = await self._writer.save(run, status)
        if 0 < (remaining := attempts.next_expiry(run, visit.run.status) - time.time()) < float("inf"):
            visit.come_back_in(remaining)

    async def drop_forgotten(self, visit: Visit, history: list[Json]) -> None:
        """Nothing would ever remove an attempt that the history no longer names."""
        for entry in history[attempts.HISTORY_LENGTH :]:
            if attempts.is_submitted(entry):
                try:
                    await self._backends.holding(entry).delete(Attempt(visit.run, entry))
                except Waiting as waiting:
                    self._left_behind(visit, entry, waiting)

    async def finalize(self, visit: Visit) -> None:
        """The run is being deleted. Its own Workflows are left to garbage collection."""
        run = visit.run
        finalizers = run.metadata.get("finalizers", [])
        if KUBEFLOW_FINALIZER not in finalizers:
            return
        patience = seconds_of(run.metadata["deletionTimestamp"]) + _PATIENCE_SECONDS - time.time()
        for entry in (run.status, *run.status.get("history", [])):
            try:
                if "kubeflow" in entry:
                    await self._backends.holding(entry).delete(Attempt(run, entry))
            except Waiting as waiting:
                if patience > 0:
                    visit.waiting = True
                    return
                self._left_behind(visit, entry, waiting)
        await self._writer.set_finalizers(run, [name for name in finalizers if name != KUBEFLOW_FINALIZER])

    async def _expired(self, visit: Visit, entry: Json) -> Json:
        if attempts.expiry(visit.run, entry) > time.time():
            return entry
        try:
            await self._backends.holding(entry).expire(Attempt(visit.run, entry))
        except Waiting:
            visit.waiting = True
            return entry
        return entry | {"workflowRemoved": True}

    def _left_behind(self, visit: Visit, entry: Json, cause: Waiting) -> None:
        run_id = entry.get("kubeflow", {}).get("runId", f"of attempt {entry['attempt']}")
        self._events.emit(visit.run, "LeftBehind", f"delete the Kubeflow run {run_id} by hand: {cause}")
