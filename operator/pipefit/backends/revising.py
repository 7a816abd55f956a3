"""The requests that go with revising a Workflow: for its pods and claims, and the one write."""

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import TypeVar

from cachetools import LRUCache

from pipefit.api.model import Json
from pipefit.api.problems import quote
from pipefit.api.reasons import Reason
from pipefit.api.status.run import SubmittedSize
from pipefit.api.timestamps import timestamp
from pipefit.backends.workflows import reading_seconds, resolved_of, with_resolved
from pipefit.kube.errors import ApiError
from pipefit.kube.kinds import CLAIM, POD, TASK_RESULT, WORKFLOW
from pipefit.kube.transport import Kube
from pipefit.lifecycle.facts import Waiting
from pipefit.lifecycle.resolved import with_sizes
from pipefit.results.argo.nodes import UnreadableNodes
from pipefit.revisions.pod_cleanup import cleanup_ends
from pipefit.revisions.recovery import Recovery, Unseen
from pipefit.revisions.retry import Retry, cannot_retry
from pipefit.revisions.revision import Revision
from pipefit.runtime.cache import Key, ObjectCache, key_of
from pipefit.runtime.compute import compute

logger = logging.getLogger(__name__)

Item = TypeVar("Item")
Value = TypeVar("Value")

_AT_ONCE, _MOST_PODS_A_LOOK = 8, 200
_REFUSED_SECONDS = 60
_MAY_NOT_DELETE = "the operator may not get and delete pods"


class Reviser:
    def __init__(self, kube: Kube, workflows: ObjectCache[Value]) -> None:
        self._kube, self._workflows = kube, workflows
        self._settled: LRUCache[tuple[str, ...], bool] = LRUCache(20_000)

    async def write(self, workflow: Json, query: str = "") -> Json:
        """Refused with a conflict if the Workflow has changed since it was read."""
        metadata, key = workflow["metadata"], key_of(workflow)
        fields = ("resourceVersion", "labels", "annotations", "finalizers")
        values = {f"/metadata/{field}": metadata[field] for field in fields if field in metadata}
        values |= {f"/{field}": workflow[field] for field in ("spec", "status") if field in workflow}
        try:
            written = workflow | {
                "metadata": await self._kube.set_fields(WORKFLOW.path(*key) + query, values)
            }
        except ApiError:
            self._workflows.invalidate(key)
            raise
        if not query:
            self._workflows.put(written)
        return written

    async def patch(self, key: Key, patch: Json) -> None:
        try:
            await self._kube.merge(WORKFLOW.path(*key), patch)
        finally:
            # The next look must see this change, whether or not the watch has reported it.
            self._workflows.invalidate(key)

    async def commit(self, revision: Revision, sizes: Iterable[SubmittedSize] = ()) -> Json:
        """`sizes` are those that steps have fallen back to."""
        workflow = await compute(reading_seconds(revision.workflow), revision.finish)
        if (changed := list(sizes)) and (resolved := resolved_of(workflow)):
            workflow = with_resolved(workflow, with_sizes(resolved, changed))
        return await self.write(workflow)

    async def check_claims(self, retry: Retry) -> None:
        for name in retry.claims:
            with suppress(PermissionError):
                claim = await self._get(CLAIM.path(retry.workflow["metadata"]["namespace"], name))
                if claim is None or "deletionTimestamp" in claim["metadata"]:
                    raise cannot_retry(f"its volume {quote(name)} has been deleted")

    async def remove_pods(self, ended: Json, retry: Retry) -> None:
        """Those of the steps that run again. Raises Waiting until they are gone."""
        namespace = ended["metadata"]["namespace"]
        try:
            pods = await self._pods(namespace, retry.pods)
            ends = (cleanup_ends(ended, node, pods[name]) for name, node in retry.pods.items())
            if (due := max(ends, default=0)) > time.time():
                message = (
                    f"it goes on at {timestamp(due)}, when Argo has cleaned up after the attempt before "
                    "(its pods' grace period, or podGC's delay); to start over now, change spec.rerunToken"
                )
                raise Waiting(Reason.SUBMITTING, message, until=due)
            await _each(partial(self._delete_result, namespace), [node["id"] for node in retry.pods.values()])
            await _each(self._delete_pod, filter(None, pods.values()))
            left = await self._pods(namespace, [name for name, pod in pods.items() if pod])
        except PermissionError:
            raise Waiting(
                Reason.SUBMISSION_BLOCKED, f"{_MAY_NOT_DELETE}, which a retry needs; let it"
            ) from None
        if name := next((name for name, pod in left.items() if pod), None):
            raise Waiting(Reason.SUBMITTING, f"waiting for the pod {name} of the attempt before to go")

    async def recover(self, workflow: Json, queued: Mapping[str, str]) -> tuple[Json, float]:
        """The Workflow afterwards, and when to look at it again."""
        namespace, uid = workflow["metadata"]["namespace"], workflow["metadata"]["uid"]
        resolved, pods, wanted = resolved_of(workflow), dict[str, Json | None](), list[str]()

        def pod(name: str) -> Json | None:
            if name not in pods:
                wanted.append(name)
                raise Unseen
            return pods[name]

        def work() -> Recovery:
            revision = Revision(workflow, resolved.sizes if resolved else ())
            return Recovery(
                revision, pod, lambda question: (uid, *question) in self._settled, time.time(), queued
            )

        try:
            recovery = await compute(reading_seconds(workflow), work)
            if wanted:
                pods |= await self._pods(namespace, wanted[:_MOST_PODS_A_LOOK])
                recovery = await compute(reading_seconds(workflow), work)
            await _each(self._delete_pod, recovery.pods_to_delete)
        except UnreadableNodes:
            return workflow, math.inf
        except PermissionError:
            logger.warning("%s, so a step that waits or was preempted is left to Argo", _MAY_NOT_DELETE)
            return workflow, time.time() + _REFUSED_SECONDS
        await _each(partial(self._delete_result, namespace), recovery.results_to_delete)
        if recovery.revision.is_changed:
            workflow = await self.commit(recovery.revision, recovery.new_sizes)
        self._settled.update(dict.fromkeys(((uid, *question) for question in recovery.now_settled), True))
        return workflow, recovery.again_at

    async def _pods(self, namespace: str, names: Iterable[str]) -> dict[str, Json | None]:
        found = await _each(lambda name: self._get(POD.path(namespace, name)), listed := list(names))
        return dict(zip(listed, found, strict=True))

    async def _get(self, path: str) -> Json | None:
        return await _permitted(self._kube.get(path))

    async def _delete_pod(self, pod: Json) -> None:
        """Only as it was seen: since then it may have got a node, or be another of the same name."""
        await _permitted(self._kube.delete(POD.path(*key_of(pod)), pod["metadata"]["resourceVersion"]))

    async def _delete_result(self, namespace: str, node: str) -> None:
        """Argo would show its outputs as the next pod's, until that reports its own."""
        with suppress(PermissionError):
            await _permitted(self._kube.delete(TASK_RESULT.path(namespace, node)))


async def _permitted(request: Awaitable[Value]) -> Value:
    try:
        return await request
    except ApiError as error:
        raise PermissionError(str(error)) if error.status == 403 else error from None


async def _each(request: Callable[[Item], Awaitable[Value]], items: Iterable[Item]) -> list[Value]:
    waiting, answers = list(items), list[Value]()
    for start in range(0, len(waiting), _AT_ONCE):
        answers += await asyncio.gather(*map(request, waiting[start : start + _AT_ONCE]))
    return answers
