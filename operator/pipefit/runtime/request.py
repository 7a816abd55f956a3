"""What a reconcile function is given, and what it answers."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from pipefit.api.model import Json
from pipefit.kube.transport import Kube
from pipefit.runtime.cache import Key, ObjectCache
from pipefit.runtime.events import Events


class Result(NamedTuple):
    requeue_in: float = math.inf
    # It waits for something that cannot be watched, and comes back with backoff.
    retry: bool = False


@dataclass
class Request:
    """Every write names the version that it was decided from, so a decision on an old spec is refused."""

    key: Key
    # The object as it is stored, also after a write. Empty if it is gone.
    body: Json
    # Monotonic times: of the latest change that asked for this reconcile, and of first seeing this spec.
    since: float
    intent_at: float
    _kube: Kube
    _cache: ObjectCache[Any]
    _events: Events

    @property
    def is_deleted(self) -> bool:
        """It is gone, or only its finalizers hold it."""
        return not self.body or "deletionTimestamp" in self.body["metadata"]

    async def write_status(self, status: Json) -> None:
        # Not a merge patch, which would keep fields that are gone; nor a PUT, which needs the whole object.
        values = {"/metadata/resourceVersion": self.body["metadata"]["resourceVersion"], "/status": status}
        metadata = await self._kube.set_fields(f"{self._cache.kind.path(*self.key)}/status", values)
        self._remember(self.body | {"metadata": metadata, "status": status})

    async def set_finalizers(self, finalizers: list[str]) -> None:
        patch = {"resourceVersion": self.body["metadata"]["resourceVersion"], "finalizers": finalizers}
        metadata = await self._kube.merge(self._cache.kind.path(*self.key), {"metadata": patch})
        self._remember(self.body | {"metadata": metadata})

    def emit(self, reason: str, message: str, *, warning: bool) -> None:
        self._events.emit(self._cache.kind, self.key, self.body["metadata"]["uid"], reason, message, warning)

    async def read(self) -> None:
        """From the API server, where the cache does not hold it."""
        entry = self._cache.entry(self.key)
        if body := await self._kube.get(self._cache.kind.path(*self.key)):
            self._remember(body)
        elif self._cache.entry(self.key) is entry:
            self._cache.forget(self.key)

    def _remember(self, body: Json) -> None:
        self.body, known = body, self._cache.entry(self.key)
        self._cache.put(body)
        if not known:
            self._cache.invalidate(self.key)  # It may have just been deleted.
