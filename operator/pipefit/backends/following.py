"""Following an attempt's Workflow, whichever backend created it: read it, and mend what can be mended."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from pipefit.api.model import Json
from pipefit.api.reasons import ENDED_PHASES, Phase
from pipefit.backends.amendments import amend
from pipefit.backends.caches import Progress
from pipefit.backends.protocol import Attempt
from pipefit.backends.reading import WorkflowReader
from pipefit.backends.revising import Reviser
from pipefit.backends.workflows import (
    UNSAVED_LABEL,
    is_stopped,
    is_suspended,
    reading_seconds,
    resolved_of,
    start_of,
)
from pipefit.kube.transport import Kube
from pipefit.lifecycle.facts import Observation
from pipefit.results.argo.kueue import with_waits
from pipefit.results.argo.steps import PodLookup
from pipefit.results.argo.workflow import Refinement
from pipefit.results.outcome import Outcome
from pipefit.revisions.growth import note_growths
from pipefit.revisions.revision import REVISED_ANNOTATION
from pipefit.runtime.cache import Key, ObjectCache
from pipefit.runtime.compute import compute

# Why Kueue holds the pods of a run's Workflow back, by their name.
QueueWaits = Callable[[Key, Json], Mapping[str, str]]
Reading = Callable[[Json, Refinement, PodLookup], Outcome]

_UNWATCHED_POLL_SECONDS = 30


class Follower:
    def __init__(self, kube: Kube, workflows: ObjectCache[Progress], queue_waits: QueueWaits) -> None:
        self._kube, self._queue_waits = kube, queue_waits
        self._reader, self.reviser = WorkflowReader(kube), Reviser(kube, workflows)

    async def observe(self, attempt: Attempt, workflow: Json, read: Reading) -> Observation:
        queued = self._queue_waits(Key(attempt.run.namespace, attempt.run.name), workflow)
        refine = partial(with_waits, queued)
        outcome = await self._reader.read(workflow, partial(read, workflow, refine))
        metadata, stopped, again_at = workflow["metadata"], is_stopped(workflow), math.inf
        is_revised = REVISED_ANNOTATION in metadata.get("annotations", {})
        is_over = (
            stopped
            or attempt.run.cancel
            or "deletionTimestamp" in metadata
            or outcome.phase == Phase.SUCCEEDED
        )
        if (outcome.has_trouble or is_revised) and not is_over:
            recovered, again_at = await self.reviser.recover(workflow, queued)
            if recovered is not workflow:
                workflow = recovered
                outcome = await self._reader.read(workflow, partial(read, workflow, refine))
        await amend(self._kube, workflow)
        start_time, cause = start_of(workflow)
        if stopped and not (workflow.get("status") or {}).get("phase"):
            # Argo has not seen it, and may never. When it does, it starts no step.
            outcome = replace(outcome, phase=Phase.FAILED)
        return Observation(
            outcome,
            metadata["name"],
            start_time,
            resolved=resolved_of(workflow),
            cause=cause,
            is_revised=REVISED_ANNOTATION in workflow["metadata"].get("annotations", {}),
            stopped=stopped,
            suspended=is_suspended(workflow),
            deleted="deletionTimestamp" in metadata and outcome.phase not in ENDED_PHASES,
            poll_in=min(
                again_at - time.time(),
                math.inf if UNSAVED_LABEL in metadata["labels"] else _UNWATCHED_POLL_SECONDS,
            ),
        )

    async def note_growths(self, attempt: Attempt, workflow: Json, limits: Mapping[str, str]) -> Json:
        work = partial(note_growths, workflow, attempt.status.sizes, limits)
        return await self.reviser.commit(await compute(reading_seconds(workflow), work))
