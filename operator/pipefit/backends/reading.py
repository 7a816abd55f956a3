"""Reading a Workflow's steps: off the event loop if they are many, and from the pods where need be."""

from collections.abc import Callable
from contextlib import suppress

from cachetools import LRUCache

from pipefit.api.model import Json
from pipefit.backends.workflows import reading_seconds
from pipefit.kube.errors import ApiError
from pipefit.kube.kinds import POD
from pipefit.kube.transport import Kube
from pipefit.results.argo.parts import OOM_KILLED, killed_in
from pipefit.results.argo.steps import PodLookup
from pipefit.results.outcome import Outcome
from pipefit.runtime.compute import compute

_INLINE_SECONDS = 0.01
_MOST_PODS_AT_ONCE = 20


class WorkflowReader:
    def __init__(self, kube: Kube) -> None:
        self._kube = kube
        # The resources of each container, by namespace and pod. A pod may be gone when it is asked for again.
        self._pods: LRUCache[tuple[str, str], Json] = LRUCache(2000)

    async def read(self, workflow: Json, read: Callable[[PodLookup], Outcome]) -> Outcome:
        pods: dict[str, Json] = {}
        # A retry's pod has the name of the one before, so what was killed is asked afresh.
        ended: set[str] = set()

        def look_up(pod: str, container: str) -> Json | None:
            if container == OOM_KILLED:
                ended.add(pod)
            return pods.setdefault(pod, {}).get(container)

        def work() -> Outcome:
            return read(look_up)

        async def outcome() -> Outcome:
            return await compute(seconds, work) if seconds > _INLINE_SECONDS else work()

        seconds, requests = reading_seconds(workflow), _MOST_PODS_AT_ONCE
        first = await outcome()
        for name in list(pods):
            key = (workflow["metadata"]["namespace"], name)
            pods[name] = self._pods.get(key) or {}
            if (name in ended or not pods[name]) and (requests := requests - 1) >= 0:
                pods[name] = await self._fetch(key) or pods[name]
        return await outcome() if any(pods.values()) else first

    async def _fetch(self, key: tuple[str, str]) -> Json:
        with suppress(ApiError):
            if pod := await self._kube.get(POD.path(*key)):
                containers = (*pod["spec"]["containers"], *pod["spec"].get("initContainers", ()))
                found = {one["name"]: one.get("resources") or {} for one in containers}
                found[OOM_KILLED] = {name: found[name] for name in killed_in(pod)}
                # One that has not started may yet be created again.
                if pod["status"].get("phase") != "Pending":
                    self._pods[key] = found
                return found
        return {}
