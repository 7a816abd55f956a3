"""What the cluster holds for a run that is about to start: referenced objects, quotas, limits and nodes."""

import math
from collections.abc import Callable

from pipefit.api.checks.resources import is_object_name
from pipefit.api.history import UNREADABLE
from pipefit.api.model import Json
from pipefit.api.problems import quote
from pipefit.api.reasons import Reason
from pipefit.api.references import Reference
from pipefit.api.spec import Queue
from pipefit.backends.choice import Backends
from pipefit.kube import kinds
from pipefit.kube.errors import ApiError
from pipefit.kube.kind import Kind
from pipefit.lifecycle.facts import Waiting
from pipefit.runtime.cache import Key, ObjectCache
from pipefit.runtime.dependencies import Dependencies
from pipefit.runtime.lookups import Lookups
from pipefit.runtime.manager import Manager
from pipefit.sizing.fit.facts import ClusterFacts, needed_names, trim_node
from pipefit.sizing.sized_step import SizedStep

# What is kept of each kind. With None it is only the name, and the kind is watched as metadata.
_KEPT: dict[Kind, Callable[[Json], Json] | None] = {
    kinds.SIZE_PROFILE: dict,
    kinds.RESOURCE_QUOTA: dict,
    kinds.LIMIT_RANGE: dict,
    kinds.NODE: trim_node,
    kinds.CONFIG_MAP: None,
    kinds.WORKFLOW_TEMPLATE: None,
    kinds.CLUSTER_WORKFLOW_TEMPLATE: None,
    kinds.CLAIM: None,
    kinds.SERVICE_ACCOUNT: None,
}


class Watched:
    """The caches and lookups that all controllers share."""

    def __init__(self, manager: Manager) -> None:
        self.lookups = Lookups(manager.kube)
        self.caches: dict[Kind, ObjectCache[Json]] = {}
        for kind, kept in _KEPT.items():
            cache = ObjectCache(kind, kept, idle_until=lambda _: math.inf, metadata_only=kept is None)
            # ConfigMaps may be many, and are only watched to wake the runs that wait for one.
            is_config_map = kind == kinds.CONFIG_MAP
            self.caches[kind] = manager.watch(cache, required=is_config_map, awaited=not is_config_map)


class ClusterReader:
    def __init__(
        self, watched: Watched, dependencies: Dependencies, backends: Backends, executor: Json | None
    ) -> None:
        self._lookups, self._caches, self._dependencies = watched.lookups, watched.caches, dependencies
        self._backends, self._executor_resources = backends, executor
        for cache in self._caches.values():
            # A quota's status moves with every pod, and no rejection hangs on it.
            # A kind that is watched as metadata has no summary, so any change of it counts.
            dependencies.watch(
                cache, lambda before, after: not after or before.get("spec") != after.get("spec")
            )

    async def fetch(self, key: Key, reference: Reference, since: float) -> Json | None:
        if (kind := kinds.BY_NAME.get(reference.kind)) is None:
            return await self._backends.kubeflow().fetch(key.namespace, reference)
        if not is_object_name(reference.name):
            return None  # Nothing can have this name, and the API server would not say so plainly.
        if kind == kinds.SIZE_HISTORY:
            # Only templates watch them. No run waits for one, or is woken by one.
            self._dependencies.add(key, kind, reference.name)
            return await self._history(kind.path(key.namespace, reference.name), since)
        # The message for an unknown profile lists all the others.
        self._dependencies.add(key, kind, "" if kind == kinds.SIZE_PROFILE else reference.name)
        try:
            return await self._lookups.get(kind.path(key.namespace, reference.name), since)
        except ApiError as error:
            reason = Reason.PROFILE_NOT_FOUND if kind == kinds.SIZE_PROFILE else Reason.PIPELINE_NOT_FOUND
            if error.status == 403:
                message = f"the operator may not read {kind.name} {reference.name}; let it get {kind.plural}"
                raise Waiting(reason, message) from error
            if error.kind_is_missing:
                raise Waiting(reason, f"the cluster has no {kind.name} CRD; install it") from error
            raise

    async def _history(self, path: str, since: float) -> Json | None:
        try:
            return await self._lookups.get(path, since)
        except ApiError as error:
            if error.status == 403:
                return {UNREADABLE: "the operator may not read SizeHistories; let it get sizehistories"}
            if error.kind_is_missing:
                return {UNREADABLE: "the cluster has no SizeHistory CRD; install it"}
            raise

    async def check_queue(self, key: Key, queue: Queue, since: float) -> None:
        """Raises Waiting. Kueue would hold the first pod back for ever, perhaps without a word."""
        for kind, name in ((kinds.LOCAL_QUEUE, queue.name), (kinds.PRIORITY_CLASS, queue.priority_class)):
            try:
                if not name or await self._lookups.get(kind.path(key.namespace, name), since):
                    continue
                where = f" in namespace {key.namespace}" if kind.namespaced else ""
                fault = f"there is no {kind.name} {quote(name)}{where}; create it, or name one that exists"
            except ApiError as error:
                if error.status == 403:
                    continue
                if not error.kind_is_missing:
                    raise
                fault = f"the cluster has no {kind.name} of {kind.version}; install Kueue 0.16 or newer"
            raise Waiting(Reason.QUEUE_NOT_FOUND, f"spec.queue: {fault}")

    def profiles(self) -> dict[Reference, Json]:
        known = self._all(kinds.SIZE_PROFILE) or ()
        return {Reference("SizeProfile", profile["metadata"]["name"]): profile for profile in known}

    def limit_ranges(self, key: Key) -> list[Json] | None:
        self._dependencies.add(key, kinds.LIMIT_RANGE)
        return self._all(kinds.LIMIT_RANGE, key.namespace)

    async def facts(self, key: Key, steps: list[SizedStep], since: float) -> ClusterFacts:
        claims, accounts = needed_names(steps)
        self._dependencies.add(key, kinds.RESOURCE_QUOTA)
        return ClusterFacts(
            claims=await self._present(key, kinds.CLAIM, claims, since),
            service_accounts=await self._present(key, kinds.SERVICE_ACCOUNT, accounts, since),
            quotas=self._all(kinds.RESOURCE_QUOTA, key.namespace),
            limit_ranges=self.limit_ranges(key),
            nodes=self._all(kinds.NODE),
            executor_resources=self._executor_resources,
        )

    def _all(self, kind: Kind, namespace: str = "") -> list[Json] | None:
        """By name, or None where the operator may not read them."""
        if not (cache := self._caches[kind]).is_synced(namespace):
            return None
        return [entry.summary for _, entry in sorted(cache.entries(namespace).items())]

    async def _present(self, key: Key, kind: Kind, names: set[str], since: float) -> set[str] | None:
        if not (cache := self._caches[kind]).is_synced(key.namespace):
            return None
        present = {name for name in names if cache.entry(Key(key.namespace, name))}
        # One that was applied together with the run may not have reached the cache yet.
        for name in sorted(names - present):
            try:
                if await self._lookups.get(kind.path(key.namespace, name), since):
                    present.add(name)
            except ApiError as error:
                if error.status not in (400, 403):
                    raise
        return present
