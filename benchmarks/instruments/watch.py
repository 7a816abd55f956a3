"""When each run's status changed, and to what. Polling large runs would take the CPU that is measured."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import orjson

from benchmarks.instruments.api import Api, runs_path
from pipefit.api.model import Json

_PATIENCE_SECONDS = 900


class RunKey(NamedTuple):
    namespace: str
    name: str


@dataclass(frozen=True)
class Seen:
    time: float
    # Without its steps.
    status: Json
    steps: int
    status_bytes: int


class RunWatch:
    def __init__(self, api: Api, version: str, namespace: str | None = None) -> None:
        self.seen: dict[RunKey, list[Seen]] = defaultdict(list)
        self._events = api.watch(runs_path(namespace), version)

    async def __aenter__(self) -> Self:
        self._reader = asyncio.create_task(self._read())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._reader.cancel()

    async def until(self, run: RunKey, holds: Callable[[Json], object]) -> Seen:
        """The first status of which this held, even if that was some time ago."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not (found := next((seen for seen in self.seen[run] if holds(seen.status)), None)):
            if self._reader.done():
                self._reader.result()
            if time.monotonic() > deadline:
                raise TimeoutError(f"{run} stays at {self.seen[run][-1:]}")
            await asyncio.sleep(0.02)
        return found

    async def _read(self) -> None:
        async for event in self._events:
            metadata, status = event["object"]["metadata"], event["object"].get("status", {})
            size, steps = len(orjson.dumps(status)), len(status.pop("steps", ()))
            run = RunKey(metadata["namespace"], metadata["name"])
            self.seen[run].append(Seen(time.monotonic(), status, steps, size))


def is_submitted(status: Json) -> bool:
    return "workflowName" in status
