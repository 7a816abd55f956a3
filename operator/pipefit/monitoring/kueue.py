"""What Kueue says of the steps that it holds back.

Its Workloads are watched from the time that a Workflow first names a queue, so a cluster without Kueue pays
nothing. Only a line is kept of each.
"""

import asyncio
import math
from collections.abc import Callable

import orjson
from cachetools import LRUCache

from pipefit.api.model import Json
from pipefit.api.names import KUEUE_QUEUE_LABEL
from pipefit.kube.kinds import KUEUE_WORKLOAD
from pipefit.results.argo.kueue import Admission, read_admission
from pipefit.results.argo.templates import spec_of
from pipefit.runtime.cache import Entry, Key, ObjectCache

_Entry = Entry[Admission | None] | None


class Kueue:
    def __init__(self, wake: Callable[[Key], None]) -> None:
        self.is_needed = asyncio.Event()
        self.workloads = ObjectCache(
            KUEUE_WORKLOAD, read_admission, idle_until=lambda _: math.inf, owner_of=_waiting_workflow
        )
        self.workloads.subscribers.append(self._changed)
        self._wake = wake
        self._runs: LRUCache[Key, Key] = LRUCache(20_000)

    def waits(self, run: Key, workflow: Json) -> dict[str, str]:
        """Messages by the pod of their step. From now on, a change of them wakes the run."""
        if not self.is_needed.is_set():
            if KUEUE_QUEUE_LABEL.encode() not in orjson.dumps(spec_of(workflow)):
                return {}
            self.is_needed.set()
        self._runs[key := Key(run.namespace, workflow["metadata"]["name"])] = run
        entries = map(self.workloads.entry, self.workloads.owned_by(key))
        found = (entry.summary for entry in entries if entry and entry.summary)
        return {one.pod: one.wait for one in found if one.wait}

    def _changed(self, key: Key, before: _Entry, after: _Entry) -> None:
        if (before and before.summary) != (after and after.summary):
            for owner in (entry.owner for entry in (before, after) if entry and entry.owner):
                if run := self._runs.get(owner):
                    self._wake(run)


def _waiting_workflow(workload: Json) -> str | None:
    return found.workflow if (found := read_admission(workload)) and found.wait else None
