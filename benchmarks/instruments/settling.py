"""Telling when an operator has done its work, and so what a restart costs it."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import NamedTuple

from benchmarks.instruments import gauges
from pipefit.sandbox.process import Process
from tests.harness.admin import Admin

WATCHED = ("sizedruns", "workflows")
_WRITTEN = (*WATCHED, "events")


class Restart(NamedTuple):
    writes: int
    peak_megabytes: float
    busy_seconds: float


async def writes_in(admin: Admin, seconds: float) -> int:
    before = gauges.writes(admin, *_WRITTEN)
    await asyncio.sleep(seconds)
    return gauges.writes(admin, *_WRITTEN) - before


async def quiet(admin: Admin) -> None:
    while await writes_in(admin, 2):
        pass


@asynccontextmanager
async def restarted(admin: Admin, start: Callable[[], Process]) -> AsyncIterator[Restart]:
    """The operator runs on inside the block, which should show that it serves."""
    await quiet(admin)
    others = {resource: gauges.open_watches(admin, resource) for resource in WATCHED}
    writes, started = gauges.writes(admin, *_WRITTEN), time.monotonic()
    operator = start()
    try:
        # One that waits for a long listing looks idle too. Its watches open only after that.
        async with asyncio.timeout(600):
            while any(gauges.open_watches(admin, resource) <= others[resource] for resource in WATCHED):
                operator.check()
                await asyncio.sleep(1)
        while True:
            rested, cpu = time.monotonic(), gauges.cpu_seconds(operator.pid)
            if not await writes_in(admin, 4) and gauges.cpu_seconds(operator.pid) - cpu < 0.1:
                break
        writes = gauges.writes(admin, *_WRITTEN) - writes
        yield Restart(writes, gauges.peak_megabytes(operator.pid), rested - started)
    finally:
        operator.kill()
