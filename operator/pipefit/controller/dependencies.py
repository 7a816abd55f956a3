"""Which waiting runs to look at again when an object changes."""

from collections import defaultdict

from pipefit.controller.kinds import Kind
from pipefit.controller.run import RunKey

# A name of None stands for every object of the kind.
_Object = tuple[Kind, str | None, str | None]


class Dependencies:
    def __init__(self) -> None:
        self._by_run: dict[RunKey, set[_Object]] = defaultdict(set)
        self._by_object: dict[_Object, set[RunKey]] = defaultdict(set)

    def add(self, key: RunKey, kind: Kind, name: str | None = None) -> None:
        """Call it before reading the object, or a change in between is missed."""
        needed = (kind, key.namespace if kind.namespaced else None, name)
        self._by_run[key].add(needed)
        self._by_object[needed].add(key)

    def clear(self, key: RunKey) -> None:
        for needed in self._by_run.pop(key, ()):
            self._by_object[needed].discard(key)
            if not self._by_object[needed]:
                del self._by_object[needed]

    def on_object(self, kind: Kind, namespace: str | None, name: str) -> set[RunKey]:
        nobody: set[RunKey] = set()
        return self._by_object.get((kind, namespace, name), nobody) | self._by_object.get(
            (kind, namespace, None), nobody
        )

    def on_kind(self, kind: Kind) -> set[RunKey]:
        return {key for needed, keys in self._by_object.items() if needed[0] == kind for key in keys}
