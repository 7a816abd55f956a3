"""Raising the memory of running pods that near their limit. Failing that, a kill is still retried."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from cachetools import TTLCache

from pipefit.api.model import Json
from pipefit.api.names import KUEUE_MANAGED_LABEL
from pipefit.api.problems import quote
from pipefit.api.quantity import amount_of, format_quantity
from pipefit.api.status.run import SizedRunStatus
from pipefit.kube.errors import ApiError
from pipefit.kube.kinds import POD
from pipefit.kube.transport import Kube
from pipefit.monitoring.sampler import Sampler
from pipefit.pipelines.argo.language.merging import named
from pipefit.pipelines.json_paths import listed, part
from pipefit.results.step_names import without_items
from pipefit.results.usage.tries import PodSize, Try
from pipefit.runtime.cache import Key
from pipefit.sizing.in_place import Headroom
from pipefit.sizing.patterns import sized_name

_MOST_AT_ONCE = 20
# The kubelet takes about a second.
_PAUSES = (0.5, 1, 1.5, 2)
_PAUSE_AFTER_REFUSAL_SECONDS = 120


class _CannotGrow(Exception):
    pass


@dataclass(frozen=True)
class Growing:
    _kube: Kube
    _sampler: Sampler
    # The pods that were refused more memory a moment ago.
    _refused: TTLCache[Key, str] = field(
        default_factory=lambda: TTLCache(5000, _PAUSE_AFTER_REFUSAL_SECONDS, time.monotonic)
    )
    _told: TTLCache[Key, str] = field(default_factory=lambda: TTLCache(5000, 3600, time.monotonic))

    async def grow(
        self, key: Key, status: SizedRunStatus, tries: list[Try], warn: Callable[[str], None]
    ) -> dict[str, str]:
        """The new limits by pod, as far as the kubelet has put them in force."""
        sizes = {name: size for size in status.sizes if size.in_place is not False for name in size.steps}
        steps, room = {}, {}
        for one in tries:
            size, limit = (
                sizes.get(sized_name(without_items(one.step), one.case)),
                amount_of(part(one.resources, "limits").get("memory")),
            )
            if one.state == "Running" and limit and size and (ceiling := amount_of(size.max_memory)):
                steps[one.pod] = one.step
                room[one.pod] = Headroom(int(limit), int(ceiling), bool(size.auto.get("memory")))
        due = self._sampler.short_of_memory(key, room)

        async def attempt(name: str) -> tuple[str, str | None]:
            pod = Key(key.namespace, name)
            try:
                return name, await self._raise(pod, room[name].limit, due[name])
            except _CannotGrow as obstacle:
                self._refused[pod] = str(obstacle)
                if pod not in self._told:
                    self._told[pod] = str(obstacle)
                    warn(
                        f"step {quote(steps[name])} nears its memory limit, but {obstacle}; a kill is retried"
                    )
                return name, None

        names = [name for name in due if Key(key.namespace, name) not in self._refused][:_MOST_AT_ONCE]
        return {name: limit for name, limit in await asyncio.gather(*map(attempt, names)) if limit}

    async def _raise(self, key: Key, known: int, wanted: int) -> str | None:
        path = POD.path(*key)
        try:
            if not (pod := await self._kube.get(path)) or "deletionTimestamp" in pod["metadata"]:
                return None
            if KUEUE_MANAGED_LABEL in pod["metadata"].get("labels", {}):
                raise _CannotGrow("Kueue would delete a pod that is resized")
            asked = part(named(pod["spec"]["containers"], "main"), "resources")
            # More than is known was asked for by an operator that died, or is still waited for.
            if _limit(asked) <= known or _pending(pod).get("reason") == "Infeasible":
                await self._resize(path, asked, wanted)
            for pause in _PAUSES:
                had = _limit(
                    part(named(listed(part(pod or {}, "status"), "containerStatuses"), "main"), "resources")
                )
                if had > known:
                    return format_quantity(had, "memory")
                await asyncio.sleep(pause)
                pod = await self._kube.get(path)
            if pending := _pending(pod or {}):
                raise _CannotGrow(
                    f"its node cannot give more now ({pending.get('message') or pending.get('reason')})"
                )
        except ApiError as error:
            if error.status in (403, 422) or error.kind_is_missing:
                advice = (
                    "the cluster cannot resize pods" if error.status == 404 else "the API server refuses more"
                )
                raise _CannotGrow(f"{advice} ({str(error)[:300]})") from None
        return None

    async def _resize(self, path: str, resources: Json, wanted: int) -> None:
        raised = PodSize(resources=resources, growths=[format_quantity(wanted, "memory")]).reached()
        memory = {side: {"memory": amounts["memory"]} for side, amounts in raised.items()}
        await self._kube.merge_by_name(
            f"{path}/resize", {"spec": {"containers": [{"name": "main", "resources": memory}]}}
        )


def _limit(resources: Json) -> int:
    return int(amount_of(part(resources, "limits").get("memory")) or 0)


def _pending(pod: Json) -> Json:
    return next(
        (one for one in listed(part(pod, "status"), "conditions") if one["type"] == "PodResizePending"), {}
    )
