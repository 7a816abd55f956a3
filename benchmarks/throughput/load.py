"""A bare async client that creates runs in one namespace and times them. Alone, it is the floor."""

import asyncio
import ssl
import statistics
import time
from collections.abc import Awaitable, Callable, Iterable
from typing import Self, TypeVar

import aiohttp
import orjson

from benchmarks.throughput.pipeline import WORKFLOW, Json, run_manifest
from pipefit.controller.kinds import SIZED_RUN
from pipefit.controller.kinds import WORKFLOW as WORKFLOWS
from pipefit.controller.kube import METADATA_ONLY
from pipefit.sandbox.control_plane import ControlPlane

Item = TypeVar("Item")

_CLIENTS = 16
_METADATA_LIST = METADATA_ONLY.replace("Metadata", "MetadataList")


async def in_parallel(work: Callable[[Item], Awaitable[object]], items: Iterable[Item]) -> None:
    remaining = iter(items)

    async def client() -> None:
        for item in remaining:
            await work(item)

    await asyncio.gather(*(client() for _ in range(_CLIENTS)))


class Load:
    def __init__(self, cluster: ControlPlane, namespace: str, *, floor: bool = False) -> None:
        """As the floor it also does the least that an operator could: one Workflow and one status."""
        self.namespace = namespace
        self.created = 0
        self.sweep = True
        self._finished = 0
        self._cluster = cluster
        self._floor = floor

    async def __aenter__(self) -> Self:
        self._session = aiohttp.ClientSession(
            self._cluster.server,
            connector=aiohttp.TCPConnector(ssl=ssl.create_default_context(cafile=self._cluster.certificate)),
            headers={"Authorization": f"Bearer {self._cluster.token}", "Accept-Encoding": "identity"},
            raise_for_status=True,
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def burst(self, count: int) -> float:
        """Runs per second, from the first create until each run's status names its Workflow."""
        numbers = range(self.created, self.created + count)
        started = time.monotonic()
        await in_parallel(lambda _: self._create(), numbers)
        # Runs are served in order, so watching the last costs the API server next to nothing.
        await self._until(numbers[-1], "workflowName")
        ended = time.monotonic()

        async def confirm(number: int) -> None:
            nonlocal ended
            if await self._until(number, "workflowName"):
                ended = time.monotonic()

        await in_parallel(confirm, reversed(numbers))
        return count / (ended - started)

    async def idle_latency(self, count: int) -> float:
        """The median of the seconds from sending a run until a watch reports its Workflow."""
        path = WORKFLOWS.path(self.namespace)
        version = (await self._get(f"{path}?limit=1", _METADATA_LIST))["metadata"]["resourceVersion"]
        times = []
        query = {"watch": "true", "resourceVersion": version}
        async with self._session.get(path, params=query, headers={"Accept": METADATA_ONLY}) as watch:
            for _ in range(count):
                await asyncio.sleep(0.2)
                started = time.monotonic()
                creating = asyncio.create_task(self._create())
                while orjson.loads(await watch.content.readline())["type"] != "ADDED":
                    pass
                times.append(time.monotonic() - started)
                await creating
        return statistics.median(times)

    async def finish(self, status: Json) -> None:
        """Gives each unfinished run's Workflow this status, and waits until the runs have ended."""
        numbers, self._finished = range(self._finished, self.created), self.created

        async def end(number: int) -> None:
            run = await self._get(SIZED_RUN.path(self.namespace, f"run-{number}"))
            await self._write(
                "PATCH", WORKFLOWS.path(self.namespace, run["status"]["workflowName"]), {"status": status}
            )

        await in_parallel(end, numbers)
        await in_parallel(lambda number: self._until(number, "completionTime"), reversed(numbers))

    async def _create(self) -> None:
        run = run_manifest(self.created, self.sweep)
        self.created += 1
        await self._write("POST", SIZED_RUN.path(self.namespace), run)
        if self._floor:
            name = run["metadata"]["name"]
            await self._write("POST", WORKFLOWS.path(self.namespace), WORKFLOW | {"metadata": {"name": name}})
            status = {"status": {"phase": "Submitted", "workflowName": name}}
            await self._write("PATCH", f"{SIZED_RUN.path(self.namespace, name)}/status", status)

    async def _until(self, number: int, field: str) -> bool:
        """Whether it had to wait for the field of the run's status."""
        waited = False
        async with asyncio.timeout(600):
            while field not in (await self._get(SIZED_RUN.path(self.namespace, f"run-{number}")))["status"]:
                waited = True
                await asyncio.sleep(0.1)
        return waited

    async def _get(self, path: str, accept: str = "application/json") -> Json:
        async with self._session.get(path, headers={"Accept": accept}) as response:
            found: Json = orjson.loads(await response.read())
            return found

    async def _write(self, method: str, path: str, body: Json) -> None:
        content_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Content-Type": content_type, "Accept": METADATA_ONLY}
        async with self._session.request(method, path, data=orjson.dumps(body), headers=headers) as response:
            await response.read()
