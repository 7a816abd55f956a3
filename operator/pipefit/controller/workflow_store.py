"""The Workflows whose result has not been saved yet. The API server sends no others: they lose a label."""

from pipefit.api.model import Json
from pipefit.api.names import RUN_NAME_ANNOTATION
from pipefit.controller.queue import RunQueue
from pipefit.controller.run import RunKey, lean_metadata, version_of
from pipefit.controller.watch import ObjectKey

# Changes of nodes within this time become one status write. A large Workflow waits longer.
_COALESCE_SECONDS = 1.0
_NODES_PER_EXTRA_SECOND = 500
_COMPRESSED_SECONDS = 5.0


class WorkflowStore:
    def __init__(self, queue: RunQueue) -> None:
        self._queue = queue
        self._by_run: dict[RunKey, dict[str, Json]] = {}

    def of(self, key: RunKey) -> dict[str, Json]:
        """By name."""
        return self._by_run.get(key, {})

    def keys(self) -> list[RunKey]:
        return list(self._by_run)

    def put(self, key: RunKey, workflow: Json) -> None:
        metadata = workflow["metadata"]
        known = self._by_run.setdefault(key, {})
        before = known.get(metadata["name"])
        if not before or version_of(before["metadata"]) < version_of(metadata):
            known[metadata["name"]] = workflow | {"metadata": lean_metadata(metadata)}

    def forget(self, key: RunKey, name: str) -> None:
        known = self._by_run.get(key, {})
        known.pop(name, None)
        if not known:
            self._by_run.pop(key, None)

    def changed(self, body: Json) -> None:
        key = _run_of(body)
        before = self.of(key).get(body["metadata"]["name"])
        if before and version_of(before["metadata"]) >= version_of(body["metadata"]):
            return
        self.put(key, body)
        if before and _state(before) == _state(body):
            self._queue.add_after(key, _coalescing_time(body))
        else:
            self._queue.add(key)

    def deleted(self, body: Json) -> None:
        key = _run_of(body)
        self.forget(key, body["metadata"]["name"])
        self._queue.add(key)

    def listed(self, namespace: str | None, present: set[ObjectKey]) -> None:
        for key, known in list(self._by_run.items()):
            for name in list(known):
                if namespace in (None, key.namespace) and (key.namespace, name) not in present:
                    self.forget(key, name)
                    self._queue.add(key)
        self._queue.retry_all_now()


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
