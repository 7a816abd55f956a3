"""What the operator remembers of SizedRuns.

A run with nothing left to do keeps only a few numbers, so that ten thousand finished ones cost little. The
store never goes back to an older version: a stale copy without a status could be submitted again.
"""

import math
import time
from collections import Counter
from dataclasses import dataclass, field

from pipefit.api.model import Json
from pipefit.api.reasons import Phase
from pipefit.controller.attempts import rests_until
from pipefit.controller.kinds import SIZED_RUN
from pipefit.controller.kube import Kube
from pipefit.controller.queue import RunQueue
from pipefit.controller.run import Run, RunKey, version_of
from pipefit.controller.watch import ObjectKey


@dataclass(slots=True)
class _Entry:
    version: int
    # What the user controls. A change of anything else, such as our own status, needs no reconcile.
    intent: tuple[str, int, bool]
    phase: str
    rests_until: float
    # None while it rests, or where the API server must be asked.
    run: Run | None
    seen_at: float = field(default_factory=time.monotonic)


class RunStore:
    def __init__(self, kube: Kube, queue: RunQueue) -> None:
        self._kube = kube
        self._queue = queue
        self._entries: dict[RunKey, _Entry] = {}

    def knows(self, body: Json) -> bool:
        metadata = body["metadata"]
        entry = self._entries.get(RunKey(metadata["namespace"], metadata["name"]))
        return entry is not None and entry.version >= version_of(metadata)

    def changed(self, body: Json) -> None:
        run = Run.from_body(body)
        before = self._entries.get(run.key)
        after = self._put(run)
        if after.rests_until > time.time():
            self._wake_later(run.key, after)
        elif not before or before.intent != after.intent or before.rests_until != after.rests_until:
            self._queue.add(run.key)

    def deleted(self, body: Json) -> None:
        key = Run.from_body(body).key
        # A new run of the same name may have been seen first.
        if (entry := self._entries.get(key)) and entry.intent[0] == body["metadata"]["uid"]:
            del self._entries[key]
        self._queue.add(key)

    def listed(self, namespace: str | None, present: set[ObjectKey]) -> None:
        for key, entry in self._entries.items():
            if namespace in (None, key.namespace) and key not in present:
                entry.run, entry.rests_until = None, 0
                self._queue.add(key)
        self._queue.retry_all_now()

    def written(self, run: Run) -> None:
        """Our own write, which the watch may not report for a while."""
        known = run.key in self._entries
        self._wake_later(run.key, self._put(run))
        if not known:
            # It may have just been deleted, so only its version is kept: a listing may bring an older one.
            self.distrust(run.key)

    def distrust(self, key: RunKey) -> None:
        if entry := self._entries.get(key):
            entry.run = None

    def needs_work(self, key: RunKey) -> bool:
        entry = self._entries.get(key)
        if entry and entry.rests_until > time.time():
            self._wake_later(key, entry)
            return False
        return entry is not None

    def unfinished(self) -> list[RunKey]:
        """Those that have not ended, or whose Workflow is yet to be removed."""
        return [key for key, entry in self._entries.items() if entry.rests_until < math.inf]

    def age_of_intent(self, key: RunKey) -> float:
        """Seconds since the run's current spec was first seen."""
        return time.monotonic() - entry.seen_at if (entry := self._entries.get(key)) else 0

    async def current(self, key: RunKey) -> Run | None:
        if (entry := self._entries.get(key)) and entry.run:
            return entry.run
        body = await self._kube.get(SIZED_RUN.path(*key))
        if body is None:
            if self._entries.get(key) is entry:
                self._entries.pop(key, None)
            return None
        run = Run.from_body(body)
        self.written(run)
        return run

    def phases(self) -> Counter[str]:
        return Counter(entry.phase for entry in self._entries.values())

    def working(self) -> list[Run]:
        return [entry.run for entry in self._entries.values() if entry.run]

    def _put(self, run: Run) -> _Entry:
        before = self._entries.get(run.key)
        version = version_of(run.metadata)
        if before and (before.version > version or (before.version == version and before.run)):
            return before
        rest = rests_until(run)
        intent = (run.uid, run.generation, run.deleting)
        phase = run.status.get("phase", Phase.PENDING)
        entry = _Entry(version, intent, phase, rest, None if rest > time.time() else run)
        if before and before.intent == intent:
            entry.seen_at = before.seen_at
        self._entries[run.key] = entry
        return entry

    def _wake_later(self, key: RunKey, entry: _Entry) -> None:
        if 0 < entry.rests_until < math.inf:
            self._queue.add_after(key, max(entry.rests_until - time.time(), 0))
