"""What the operator remembers of one kind of object.

Objects are kept as compressed JSON, and an idle one keeps only its summary, so that ten thousand cost little.
The cache never goes back to an older version: a stale copy without a status could be acted on again.
"""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import orjson
import zstandard

from pipefit.api.model import Json
from pipefit.kube.kind import Kind

Summary = TypeVar("Summary")

_compressor, _decompressor = zstandard.ZstdCompressor(level=1), zstandard.ZstdDecompressor()


class Key(NamedTuple):
    # Empty for a cluster-scoped object.
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


@dataclass(slots=True)
class Entry(Generic[Summary]):
    version: int
    # What the user controls: the UID, the generation, and whether it is being deleted.
    intent: tuple[str, int, bool]
    owner: Key | None
    summary: Summary
    idle_until: float
    # None while it is idle, or where the API server must be asked.
    packed: bytes | None
    # Monotonic times: when this version arrived, and when this intent did.
    stored_at: float
    intent_at: float


Subscriber = Callable[[Key, Entry[Summary] | None, Entry[Summary] | None], None]


def _pack(body: Json) -> bytes:
    # zstandard's result holds on to a buffer as large as its input, so it is copied.
    return memoryview(_compressor.compress(orjson.dumps(body))).tobytes()


def key_of(body: Json) -> Key:
    return Key(body["metadata"].get("namespace", ""), body["metadata"]["name"])


def controller_of(body: Json) -> str | None:
    owners = body["metadata"].get("ownerReferences", ())
    return next((owner["name"] for owner in owners if owner.get("controller")), None)


class ObjectCache(Generic[Summary]):
    def __init__(
        self,
        kind: Kind,
        summarize: Callable[[Json], Summary] | None = None,
        *,
        idle_until: Callable[[Json], float] = lambda body: 0,
        owner_of: Callable[[Json], str | None] = controller_of,
        selector: str | None = None,
        metadata_only: bool = False,
    ) -> None:
        """`idle_until` is the time until which an object needs nothing unless it changes."""
        self.kind, self.selector, self.metadata_only = kind, selector, metadata_only
        # The namespaces (None for all) of which it holds what the API server holds.
        self.synced: set[str | None] = set()
        # Each gets the entry before and after a change. None stands for absent.
        self.subscribers: list[Subscriber[Summary]] = []
        self.after_listing: list[Callable[[], None]] = []
        self._summarize: Callable[[Json], Any] = summarize or (lambda body: None)
        self._idle_until, self._owner_of = idle_until, owner_of
        self._entries: dict[str, dict[Key, Entry[Summary]]] = defaultdict(dict)
        self._owned: dict[Key, set[Key]] = {}

    def is_synced(self, namespace: str) -> bool:
        return bool(self.synced & {None, namespace})

    def entry(self, key: Key) -> Entry[Summary] | None:
        return self._entries[key.namespace].get(key)

    def entries(self, namespace: str | None = None) -> dict[Key, Entry[Summary]]:
        """Those of one namespace, which must not be changed, or of all."""
        if namespace is not None:
            return self._entries[namespace]
        return {key: entry for scope in self._entries.values() for key, entry in scope.items()}

    def owned_by(self, owner: Key) -> list[Key]:
        return sorted(self._owned.get(owner, ()))

    def get(self, key: Key) -> Json | None:
        """A copy of the object, if it is held whole."""
        entry = self.entry(key)
        return orjson.loads(_decompressor.decompress(entry.packed)) if entry and entry.packed else None

    def put(self, body: Json) -> None:
        """From the watch, a read or a write. The fields that only double an object's size are removed."""
        key, metadata = key_of(body), body["metadata"]
        metadata.pop("managedFields", None)
        metadata.get("annotations", {}).pop("kubectl.kubernetes.io/last-applied-configuration", None)
        # The resource versions of one kind of object rise with every write.
        before, version = self.entry(key), int(metadata["resourceVersion"])
        if before and (before.version > version or (before.version == version and before.packed)):
            return
        intent = (metadata["uid"], metadata.get("generation", 0), "deletionTimestamp" in metadata)
        idle_until, owner, now = self._idle_until(body), self._owner_of(body), time.monotonic()
        packed = None if idle_until > time.time() else _pack(body)
        intent_at = before.intent_at if before and before.intent == intent else now
        owner_key = Key(key.namespace, owner) if owner else None
        self._set(
            key, Entry(version, intent, owner_key, self._summarize(body), idle_until, packed, now, intent_at)
        )

    def invalidate(self, key: Key) -> None:
        """It may be out of date, so only its version is kept."""
        if entry := self.entry(key):
            entry.packed = None

    def forget(self, key: Key) -> None:
        self._set(key, None)

    def deleted(self, body: Json) -> None:
        # A new object of the same name may have been seen first.
        entry = self.entry(key_of(body))
        if entry and entry.intent[0] == body["metadata"]["uid"]:
            self.forget(key_of(body))

    def listed(self, namespace: str | None, present: set[Key], began: float) -> None:
        """A listing has ended. What it lacks was deleted unseen, or else was read after the listing began."""
        self.synced.add(namespace)
        for key, entry in list(self.entries(namespace).items()):
            if key not in present:
                (self.forget if entry.stored_at < began else self.invalidate)(key)
        for notify in self.after_listing:
            notify()

    def _set(self, key: Key, after: Entry[Summary] | None) -> None:
        before = self._entries[key.namespace].pop(key, None)
        if before and before.owner:
            self._owned[before.owner].discard(key)
            if not self._owned[before.owner]:
                del self._owned[before.owner]
        if after:
            self._entries[key.namespace][key] = after
            if after.owner:
                self._owned.setdefault(after.owner, set()).add(key)
        for notify in self.subscribers if before or after else ():
            notify(key, before, after)
