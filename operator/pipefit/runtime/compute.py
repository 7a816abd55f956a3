"""Pure work that is too long for the event loop. Python runs one thread at a time, so it takes turns."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import TypeVar

Value = TypeVar("Value")

_QUICK_SECONDS = 0.05

in_slow_lane = ContextVar("in_slow_lane", default=False)
_quick_threads, _slow_thread = ThreadPoolExecutor(2), ThreadPoolExecutor(1)


class Postponed(Exception):
    """The reconcile starts over in the queue's slow lane. Until then it holds neither a worker nor memory."""

    def __init__(self, work_seconds: float) -> None:
        self.work_seconds = work_seconds


def require_lane(work_seconds: float) -> None:
    if work_seconds > _QUICK_SECONDS and not in_slow_lane.get():
        raise Postponed(work_seconds)


async def compute(work_seconds: float, work: Callable[[], Value]) -> Value:
    """`work_seconds` is an estimate, from the size of the input."""
    require_lane(work_seconds)
    threads = _slow_thread if in_slow_lane.get() else _quick_threads
    return await asyncio.get_running_loop().run_in_executor(threads, work)
