"""The work queue: a run is in it at most once, and with at most one worker at a time."""

import asyncio
import random
import time

from pipefit.controller.run import RunKey

_FIRST_BACKOFF = 0.2
_LONGEST_BACKOFF = 30.0


class RunQueue:
    def __init__(self) -> None:
        self._ready: asyncio.Queue[RunKey] = asyncio.Queue()
        # When each waiting key was last asked for.
        self._asked: dict[RunKey, float] = {}
        self._busy: set[RunKey] = set()
        self._timers: dict[RunKey, asyncio.TimerHandle] = {}
        self._failures: dict[RunKey, int] = {}

    def __len__(self) -> int:
        return len(self._asked)

    def add(self, key: RunKey) -> None:
        if timer := self._timers.pop(key, None):
            timer.cancel()
        if key not in self._asked and key not in self._busy:
            self._ready.put_nowait(key)
        self._asked[key] = time.monotonic()

    def add_after(self, key: RunKey, seconds: float) -> None:
        """The earliest wish wins, so a burst of them becomes one visit."""
        loop = asyncio.get_running_loop()
        timer = self._timers.get(key)
        if key in self._asked or (timer and timer.when() <= loop.time() + seconds):
            return
        if timer:
            timer.cancel()
        self._timers[key] = loop.call_later(seconds, self.add, key)

    def retry(self, key: RunKey, at_least: float = 0) -> None:
        failures = self._failures[key] = min(self._failures.get(key, 0) + 1, 20)
        backoff = min(_FIRST_BACKOFF * 2 ** (failures - 1), _LONGEST_BACKOFF)
        self.add_after(key, max(at_least, backoff * random.uniform(0.8, 1)))

    def succeeded(self, key: RunKey) -> None:
        self._failures.pop(key, None)

    def retry_all_now(self) -> None:
        for key in list(self._failures):
            self.add(key)

    async def take(self) -> tuple[RunKey, float]:
        """The next key, and when it was last asked for. Call `done` afterwards."""
        key = await self._ready.get()
        self._busy.add(key)
        return key, self._asked.pop(key)

    def done(self, key: RunKey) -> None:
        self._busy.remove(key)
        if key in self._asked:
            self._ready.put_nowait(key)
