"""One kind's queue and workers. Whatever goes wrong with one object stays with that object."""

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Any

from pipefit.kube.errors import ApiError
from pipefit.kube.transport import Kube, NotLeader
from pipefit.runtime.cache import Entry, Key, ObjectCache, Summary
from pipefit.runtime.compute import Postponed, in_slow_lane
from pipefit.runtime.dependencies import Dependencies
from pipefit.runtime.events import Events
from pipefit.runtime.metrics import ERRORS
from pipefit.runtime.queue import WorkQueue
from pipefit.runtime.request import Request, Result

logger = logging.getLogger(__name__)

Reconcile = Callable[[Request], Awaitable[Result]]

_QUICK_WORKERS, _SLOW_WORKERS = 32, 1
_FEW = 2

_in_hand: ContextVar[tuple["Controller", Key]] = ContextVar("in_hand")


class Controller:
    def __init__(self, cache: ObjectCache[Any], kube: Kube, events: Events) -> None:
        self.cache, self.queue = cache, WorkQueue()
        self.dependencies = Dependencies(self.queue)
        self._kube, self._events = kube, events
        self._owned: list[ObjectCache[Any]] = []
        self._busy: set[asyncio.Task[None]] = set()
        cache.subscribers.append(self._changed)
        cache.after_listing.append(self.queue.retry_all_now)

    def owns(
        self, cache: ObjectCache[Summary], delay: Callable[[Summary, Summary], float] = lambda *_: 0
    ) -> None:
        """Any change of an owned object wakes its owner, after the `delay` for that change."""

        def changed(key: Key, before: Entry[Summary] | None, after: Entry[Summary] | None) -> None:
            for owner in {entry.owner for entry in (before, after) if entry and entry.owner}:
                if _in_hand.get(None) != (self, owner):
                    self.queue.add_after(
                        owner, delay(before.summary, after.summary) if before and after else 0
                    )

        self._owned.append(cache)
        cache.subscribers.append(changed)
        cache.after_listing.append(self.queue.retry_all_now)

    def start_over(self) -> None:
        """For a new leader, whose watches may lag behind the last writes of the old one."""
        keys = [key for key, entry in self.cache.entries().items() if entry.idle_until < math.inf]
        owners = (entry.owner for cache in self._owned for entry in cache.entries().values())
        for key in (*keys, *filter(None, owners)):
            self.cache.invalidate(key)
            self.queue.add(key)

    async def run(self, reconcile: Reconcile, *, slow: bool) -> None:
        """Cancelling it takes no further objects, and leaves those in hand for `drained`."""
        in_slow_lane.set(slow)
        free = asyncio.Semaphore(_SLOW_WORKERS if slow else _QUICK_WORKERS)
        while True:
            await free.acquire()
            task = asyncio.create_task(self._work_on(reconcile, *await self.queue.take(slow=slow)))
            self._busy.add(task)
            task.add_done_callback(self._busy.discard)
            task.add_done_callback(lambda _: free.release())

    @property
    def is_behind(self) -> bool:
        """Under a slow API server, objects wait with their workers rather than in the queue."""
        return len(self.queue) + len(self._busy) > _FEW

    async def drained(self) -> None:
        await asyncio.gather(*self._busy)

    def _changed(self, key: Key, before: Entry[Any] | None, after: Entry[Any] | None) -> None:
        """A change of status alone, such as our own write, needs no reconcile."""
        if not (before and after) or (before.intent, before.idle_until) != (after.intent, after.idle_until):
            self.queue.add_after(key, after.idle_until - time.time() if after else 0)

    async def _work_on(self, reconcile: Reconcile, key: Key, since: float) -> None:
        _in_hand.set((self, key))
        try:
            result = await self._reconcile(reconcile, key, since)
        except NotLeader:
            self.queue.succeeded(key)  # A new leader starts over.
        except Postponed as postponed:
            self.queue.postpone(key, postponed.work_seconds)
        except ApiError as error:
            self.cache.invalidate(key)
            # A conflict, or an object that has just been deleted, is ordinary.
            if error.status != 409 and not error.object_is_missing:
                logger.warning("will try again: %s", error, extra={"run": str(key)})
                ERRORS.labels("api").inc()
            self.queue.retry(key, at_least=error.retry_after)
        except Exception:
            logger.exception("reconcile failed", extra={"run": str(key)})
            ERRORS.labels("internal").inc()
            self.queue.retry(key)
        else:
            if result.retry:
                self.queue.retry(key)
            else:
                self.queue.succeeded(key)
            self.queue.add_after(key, result.requeue_in)
        finally:
            self.queue.done(key)

    async def _reconcile(self, reconcile: Reconcile, key: Key, since: float) -> Result:
        if not self._kube.may_write():
            raise NotLeader
        entry, owns_any = self.cache.entry(key), any(cache.owned_by(key) for cache in self._owned)
        if entry and entry.idle_until > time.time() and not owns_any:
            return Result(entry.idle_until - time.time())
        times = (max(since, entry.stored_at), entry.intent_at) if entry else (since, since)
        request = Request(key, self.cache.get(key) or {}, *times, self._kube, self.cache, self._events)
        if not request.body and (entry or owns_any):
            await request.read()
        return await reconcile(request)
