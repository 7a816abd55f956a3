"""What the cluster holds for a run that is about to start: referenced objects, quotas, limits and nodes."""

import re
from collections.abc import Awaitable, Callable

from pipefit.api.model import Json
from pipefit.api.reasons import Reason
from pipefit.api.references import Reference
from pipefit.api.resource_checks import DOMAIN_PATTERN
from pipefit.controller import kinds
from pipefit.controller.backends.backend import Waiting
from pipefit.controller.dependencies import Dependencies
from pipefit.controller.kube import ApiError
from pipefit.controller.lookups import Lookups
from pipefit.controller.mirror import Mirror
from pipefit.controller.queue import RunQueue
from pipefit.controller.run import RunKey, lean_metadata
from pipefit.sizing.fit.facts import ClusterFacts, needed_names, trim_node
from pipefit.sizing.sized_step import SizedStep

PipelineFetcher = Callable[[str, Reference], Awaitable[Json | None]]

_REFERENCED = {
    kind.name: kind
    for kind in (
        kinds.CONFIG_MAP,
        kinds.WORKFLOW_TEMPLATE,
        kinds.CLUSTER_WORKFLOW_TEMPLATE,
        kinds.SIZE_PROFILE,
    )
}


def _whole(body: Json) -> Json:
    return body | {"metadata": lean_metadata(body["metadata"])}


def _name_only(body: Json) -> Json:
    return {}


# What is kept of each watched kind. Those that need no more than a name are watched as metadata.
WATCHED_WHOLE: dict[kinds.Kind, Callable[[Json], Json] | None] = {
    kinds.SIZE_PROFILE: _whole,
    kinds.RESOURCE_QUOTA: _whole,
    kinds.LIMIT_RANGE: _whole,
    kinds.NODE: trim_node,
}
WATCHED_BY_NAME: dict[kinds.Kind, Callable[[Json], Json] | None] = {
    kinds.CONFIG_MAP: None,
    kinds.WORKFLOW_TEMPLATE: None,
    kinds.CLUSTER_WORKFLOW_TEMPLATE: None,
    kinds.CLAIM: _name_only,
    kinds.SERVICE_ACCOUNT: _name_only,
}


class Surroundings:
    def __init__(
        self,
        lookups: Lookups,
        queue: RunQueue,
        fetch_pipeline: PipelineFetcher,
        executor_resources: Json | None,
    ) -> None:
        self.dependencies = Dependencies()
        self.mirrors = {
            kind: Mirror(kind, self.dependencies, queue, trim)
            for kind, trim in (WATCHED_WHOLE | WATCHED_BY_NAME).items()
        }
        self._lookups = lookups
        self._fetch_pipeline = fetch_pipeline
        self._executor_resources = executor_resources

    async def fetch(self, key: RunKey, reference: Reference, since: float) -> Json | None:
        if reference.kind == "KubeflowPipeline":
            return await self._fetch_pipeline(key.namespace, reference)
        kind = _REFERENCED[reference.kind]
        if not re.fullmatch(DOMAIN_PATTERN, reference.name):
            return None  # Nothing can have this name, and the API server would not say so plainly.
        # The message for an unknown profile lists all the others.
        self.dependencies.add(key, kind, None if kind == kinds.SIZE_PROFILE else reference.name)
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

    def profiles(self) -> dict[Reference, Json]:
        known = self.mirrors[kinds.SIZE_PROFILE].objects() or {}
        return {Reference("SizeProfile", name): body for name, body in known.items()}

    def limit_ranges(self, key: RunKey) -> list[Json] | None:
        return self._all(key, kinds.LIMIT_RANGE)

    async def facts(self, key: RunKey, steps: list[SizedStep], since: float) -> ClusterFacts:
        claims, accounts = needed_names(steps)
        claims_present = await self._present(key, kinds.CLAIM, set(claims), since)
        accounts_present = await self._present(key, kinds.SERVICE_ACCOUNT, set(accounts), since)
        nodes = self.mirrors[kinds.NODE].objects()
        return ClusterFacts(
            quotas=self._all(key, kinds.RESOURCE_QUOTA),
            limit_ranges=self.limit_ranges(key),
            nodes=None if nodes is None else nodes.values(),
            claims=claims_present,
            service_accounts=accounts_present,
            executor_resources=self._executor_resources,
        )

    def _all(self, key: RunKey, kind: kinds.Kind) -> list[Json] | None:
        self.dependencies.add(key, kind)
        objects = self.mirrors[kind].objects(key.namespace)
        return None if objects is None else [objects[name] for name in sorted(objects)]

    async def _present(self, key: RunKey, kind: kinds.Kind, names: set[str], since: float) -> set[str] | None:
        known = self.mirrors[kind].objects(key.namespace)
        if known is None:
            return None
        present = {name for name in names if name in known}
        # One that was applied together with the run may not have reached the cache yet.
        for name in sorted(names - present):
            try:
                if await self._lookups.get(kind.path(key.namespace, name), since):
                    present.add(name)
            except ApiError as error:
                if error.status not in (400, 403):
                    raise
        return present
