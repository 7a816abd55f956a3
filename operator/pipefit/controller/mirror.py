"""A watched kind that runs depend on: a cache of what is needed of it, and a wake-up when that changes."""

from collections import defaultdict
from collections.abc import Callable

from pipefit.api.model import Json
from pipefit.controller.dependencies import Dependencies
from pipefit.controller.kinds import Kind
from pipefit.controller.queue import RunQueue
from pipefit.controller.watch import ObjectKey, Watch


class Mirror:
    def __init__(
        self,
        kind: Kind,
        dependencies: Dependencies,
        queue: RunQueue,
        trim: Callable[[Json], Json] | None = None,
    ) -> None:
        """Without `trim` nothing is kept, and every change wakes the runs that depend on the object."""
        self.kind = kind
        self.watches: dict[str | None, Watch] = {}
        self._dependencies = dependencies
        self._queue = queue
        self._trim = trim
        self._objects: dict[str | None, dict[str, Json]] = defaultdict(dict)

    def objects(self, namespace: str | None = None) -> dict[str, Json] | None:
        """By name, or None where the operator may not read them."""
        watch = self.watches.get(namespace) or self.watches.get(None)
        return self._objects.get(namespace, {}) if watch and watch.synced else None

    def knows(self, body: Json) -> bool:
        return False  # The operator writes none of these.

    def changed(self, body: Json) -> None:
        namespace, name = body["metadata"].get("namespace"), body["metadata"]["name"]
        if self._trim:
            before = self._objects[namespace].get(name)
            after = self._objects[namespace][name] = self._trim(body)
            # A quota's status moves with every pod, and no rejection hangs on it.
            if before is not None and before.get("spec") == after.get("spec"):
                return
        self._wake(namespace, name)

    def deleted(self, body: Json) -> None:
        namespace, name = body["metadata"].get("namespace"), body["metadata"]["name"]
        self._objects.get(namespace, {}).pop(name, None)
        self._wake(namespace, name)

    def listed(self, namespace: str | None, present: set[ObjectKey]) -> None:
        for scope, objects in self._objects.items():
            if namespace in (None, scope):
                for name in [name for name in objects if (scope, name) not in present]:
                    del objects[name]
        for key in self._dependencies.on_kind(self.kind):
            self._queue.add(key)

    def _wake(self, namespace: str | None, name: str) -> None:
        for key in self._dependencies.on_object(self.kind, namespace, name):
            self._queue.add(key)
