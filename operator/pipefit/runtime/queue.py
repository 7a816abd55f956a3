"""The work queue. An object is with one worker at a time, and namespaces take turns.

It has two lanes. Every reconcile starts in the quick one, and one that comes upon long work moves to the slow
one, so that small runs and cancels never wait behind large ones.
"""

import asyncio
import heapq
import math
import random
import time

from pipefit.runtime.cache import Key

_FIRST_BACKOFF = 0.2
_LONGEST_BACKOFF = 30.0
# In the slow lane an object lets shorter ones pass, for this many times its own work, but not for ever.
_YIELDS_FOR = 100
_LONGEST_YIELD = 120.0


class _Lane:
    def __init__(self) -> None:
        # When each waiting key was last asked for.
        self.asked: dict[Key, float] = {}
        # By namespace, in the order of their turns.
        self._heaps: dict[str, list[tuple[float, Key]]] = {}
        self._ready = asyncio.Semaphore(0)

    def put(self, key: Key, rank: float) -> None:
        """The lowest rank is first. A key that is waiting keeps its place, unless the rank is 0."""
        heap = self._heaps.setdefault(key.namespace, [])
        if key not in self.asked:
            heapq.heappush(heap, (rank, key))
            self._ready.release()
        elif rank == 0:
            heap[:] = sorted((0 if other == key else place, other) for place, other in heap)
        self.asked[key] = time.monotonic()

    async def get(self) -> tuple[Key, float]:
        await self._ready.acquire()
        heap = self._heaps.pop(next(iter(self._heaps)))
        _, key = heapq.heappop(heap)
        if heap:
            self._heaps[key.namespace] = heap
        return key, self.asked.pop(key)


class WorkQueue:
    def __init__(self) -> None:
        self._quick, self._slow = _Lane(), _Lane()
        # The keys in hand, each with the lanes in which its turn has come meanwhile.
        self._busy: dict[Key, set[_Lane]] = {}
        self._timers: dict[Key, asyncio.TimerHandle] = {}
        self._failures: dict[Key, int] = {}

    def __len__(self) -> int:
        return len(self._quick.asked) + len(self._slow.asked)

    def add(self, key: Key) -> None:
        if timer := self._timers.pop(key, None):
            timer.cancel()
        self._quick.put(key, time.monotonic())

    def postpone(self, key: Key, work_seconds: float) -> None:
        """Into the slow lane. With no work to speak of, it goes first there."""
        delay = min(work_seconds * _YIELDS_FOR, _LONGEST_YIELD)
        self._slow.put(key, delay and time.monotonic() + delay)

    def add_after(self, key: Key, seconds: float) -> None:
        """The earliest time wins, so a burst of calls becomes one reconcile."""
        loop, timer = asyncio.get_running_loop(), self._timers.get(key)
        if seconds <= 0:
            self.add(key)
        elif key not in self._quick.asked and loop.time() + seconds < (timer.when() if timer else math.inf):
            if timer:
                timer.cancel()
            self._timers[key] = loop.call_later(seconds, self.add, key)

    def retry(self, key: Key, at_least: float = 0) -> None:
        failures = self._failures[key] = min(self._failures.get(key, 0) + 1, 20)
        backoff = min(_FIRST_BACKOFF * 2 ** (failures - 1), _LONGEST_BACKOFF)
        self.add_after(key, max(at_least, backoff * random.uniform(0.8, 1)))

    def succeeded(self, key: Key) -> None:
        self._failures.pop(key, None)

    def retry_all_now(self) -> None:
        for key in list(self._failures):
            self.add(key)

    async def take(self, *, slow: bool) -> tuple[Key, float]:
        """The next key, and when it was last asked for. Call `done` afterwards."""
        lane = self._slow if slow else self._quick
        while (taken := await lane.get())[0] in self._busy:
            self._busy[taken[0]].add(lane)
        self._busy[taken[0]] = set()
        return taken

    def done(self, key: Key) -> None:
        for lane in self._busy.pop(key):
            lane.put(key, 0)
