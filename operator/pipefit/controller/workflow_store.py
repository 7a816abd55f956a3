"""The Workflows whose result has not been saved yet. The API server sends no others: they lose a label.

They are kept as JSON text, which takes a fraction of the memory of the parsed object.
"""

from typing import NamedTuple

import orjson

from pipefit.api.model import Json
from pipefit.api.names import RUN_NAME_ANNOTATION
from pipefit.controller.queue import RunQueue
from pipefit.controller.run import RunKey, lean_metadata, version_of
from pipefit.controller.watch import ObjectKey

# Changes of nodes within this time become one status write. A large Workflow waits longer.
_COALESCE_SECONDS = 1.0
_NODES_PER_EXTRA_SECOND = 500
_COMPRESSED_SECONDS = 5.0


class _Entry(NamedTuple):
    version: int
    # A change of this is reported at once.
    state: tuple[object, bool]
    text: bytes


class WorkflowStore:
    def __init__(self, queue: RunQueue) -> None:
        self._queue = queue
        self._by_run: dict[RunKey, dict[str, _Entry]] = {}

    def runs(self) -> list[RunKey]:
        return list(self._by_run)

    def names(self, key: RunKey) -> list[str]:
        return list(self._by_run.get(key, ()))

    def get(self, key: RunKey, name: str) -> Json | None:
        entry = self._entry(key, name)
        return orjson.loads(entry.text) if entry else None

    def put(self, key: RunKey, workflow: Json) -> bool:
        """Whether it was news."""
        metadata = workflow["metadata"]
        before = self._entry(key, metadata["name"])
        if before and before.version >= version_of(metadata):
            return False
        # orjson's result keeps the spare room of its buffer, and a copy does not.
        text = bytes(memoryview(orjson.dumps(workflow | {"metadata": lean_metadata(metadata)})))
        self._by_run.setdefault(key, {})[metadata["name"]] = _Entry(
            version_of(metadata), _state(workflow), text
        )
        return True

    def forget(self, key: RunKey, name: str) -> None:
        known = self._by_run.get(key, {})
        known.pop(name, None)
        if not known:
            self._by_run.pop(key, None)

    def knows(self, body: Json) -> bool:
        entry = self._entry(_run_of(body), body["metadata"]["name"])
        return entry is not None and entry.version >= version_of(body["metadata"])

    def changed(self, body: Json) -> None:
        key = _run_of(body)
        before = self._entry(key, body["metadata"]["name"])
        if not self.put(key, body):
            return
        if before and before.state == _state(body):
            self._queue.add_after(key, _coalescing_time(body))
        else:
            self._queue.add(key)

    def deleted(self, body: Json) -> None:
        key = _run_of(body)
        self.forget(key, body["metadata"]["name"])
        self._queue.add(key)

    def listed(self, namespace: str | None, present: set[ObjectKey]) -> None:
        for key in self.runs():
            for name in self.names(key):
                if namespace in (None, key.namespace) and (key.namespace, name) not in present:
                    self.forget(key, name)
                    self._queue.add(key)
        self._queue.retry_all_now()

    def _entry(self, key: RunKey, name: str) -> _Entry | None:
        return self._by_run.get(key, {}).get(name)


def _run_of(workflow: Json) -> RunKey:
    metadata = workflow["metadata"]
    return RunKey(
        metadata["namespace"], metadata.get("annotations", {}).get(RUN_NAME_ANNOTATION, metadata["name"])
    )


def _state(workflow: Json) -> tuple[object, bool]:
    return (workflow.get("status") or {}).get("phase"), "deletionTimestamp" in workflow["metadata"]


def _coalescing_time(workflow: Json) -> float:
    status = workflow.get("status") or {}
    if status.get("compressedNodes"):
        return _COMPRESSED_SECONDS
    return _COALESCE_SECONDS + len(status.get("nodes") or ()) // _NODES_PER_EXTRA_SECOND
