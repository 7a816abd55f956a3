"""Which objects to reconcile again when something that they have read changes."""

from collections import defaultdict
from collections.abc import Callable

from pipefit.kube.kind import Kind
from pipefit.runtime.cache import Entry, Key, ObjectCache, Summary
from pipefit.runtime.queue import WorkQueue

# An empty name stands for every object of the kind in that namespace.
_Read = tuple[Kind, Key]


class Dependencies:
    def __init__(self, queue: WorkQueue) -> None:
        self._queue = queue
        self._reads: dict[Key, set[_Read]] = defaultdict(set)
        self._readers: dict[_Read, set[Key]] = defaultdict(set)
        self._memos: dict[Key, dict[object, object]] = defaultdict(dict)

    def watch(self, cache: ObjectCache[Summary], matters: Callable[[Summary, Summary], bool]) -> None:
        def changed(key: Key, before: Entry[Summary] | None, after: Entry[Summary] | None) -> None:
            if not (before and after) or (
                before.version != after.version and matters(before.summary, after.summary)
            ):
                self._wake([(cache.kind, key), (cache.kind, Key(key.namespace, ""))])

        cache.subscribers.append(changed)
        cache.after_listing.append(
            lambda: self._wake([read for read in self._readers if read[0] == cache.kind])
        )

    def add(self, reader: Key, kind: Kind, name: str = "") -> None:
        """Call it before reading the object, or a change in between is missed."""
        read = (kind, Key(reader.namespace if kind.namespaced else "", name))
        self._reads[reader].add(read)
        self._readers[read].add(reader)

    def memo(self, reader: Key) -> dict[object, object]:
        """A place for what was worked out from the reads. It is dropped when any of them changes."""
        return self._memos[reader]

    def clear(self, reader: Key) -> None:
        self._memos.pop(reader, None)
        for read in self._reads.pop(reader, ()):
            self._readers[read].discard(reader)
            if not self._readers[read]:
                del self._readers[read]

    def _wake(self, reads: list[_Read]) -> None:
        for reader in {reader for read in reads for reader in self._readers.get(read, ())}:
            self.clear(reader)
            self._queue.add(reader)
