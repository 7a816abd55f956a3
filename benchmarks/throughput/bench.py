"""The measurements of each contender, beside the floor on the same API server."""

import asyncio
import statistics
import sys
from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple

from benchmarks.instruments import gauges
from benchmarks.instruments.api import Api, runs_path, workflows_path
from benchmarks.instruments.report import report, report_against
from benchmarks.instruments.settling import WATCHED, quiet, restarted, writes_in
from benchmarks.throughput.load import FLOOR, Load, Writes
from pipefit.pipelines.argo.write.settings.counters import remove_counters
from pipefit.sandbox.process import Process
from tests.harness.cluster import Cluster, Operator
from tests.harness.programs import ROOT
from tests.recordings.argo import load as load_recording

_BURSTS = 3
_LEAST_SHARE, _MOST_MEGABYTES = 0.75, 200
_IDLE_SECONDS = 35  # Longer than a watch lasts, so that its renewal is included.


class Burst(NamedTuple):
    per_second: float
    writes_per_run: float
    cpu_per_run: float


class Bench:
    def __init__(self, cluster: Cluster, api: Api, burst: int) -> None:
        self._cluster, self._api, self._burst = cluster, api, burst
        self._floor = self._load(writes=FLOOR)

    async def rate(self, *, sweep: bool) -> None:
        """Each burst has a new operator and namespace, which is quicker than ending the last one's runs."""

        async def burst() -> Burst:
            load = self._load(sweep=sweep)
            with Operator(self._cluster, "-n", load.namespace) as operator:
                await load.burst(20)
                return await self._measure(operator, load, self._burst)

        await self._floor.burst(self._burst // 10)
        await self._beside_the_floor(f"pipefit, {'equal' if sweep else 'distinct'} sizes", burst)

    async def pipefit(self, held: int) -> None:
        """One process takes all the runs to their end, with the last status of a recorded Workflow."""
        load, ended = self._load(), load_recording("success").last["status"]
        start = partial(Operator, self._cluster, "-n", load.namespace)

        async def burst() -> Burst:
            measured = await self._measure(operator, load, self._burst)
            await load.finish(ended)
            await quiet(self._cluster.admin)
            return measured

        with start() as operator:
            small = await self._warm_up("pipefit", operator, load)
            self._report_costs("pipefit", small, await self._beside_the_floor("pipefit, equal sizes", burst))
            load.sweep = False
            while (count := min(1000, held - load.created)) > 0:
                await load.burst(count)
                await load.finish(ended)
            await quiet(self._cluster.admin)
            report_against(
                f"pipefit: peak memory on the way to {load.created:,} finished runs",
                gauges.peak_megabytes(operator.pid),
                "{:.0f} MB",
                most=_MOST_MEGABYTES,
            )
            idle_writes = await writes_in(self._cluster.admin, _IDLE_SECONDS)
            report(f"pipefit: writes in {_IDLE_SECONDS} idle seconds", idle_writes)
        await self._restart("pipefit", start, load)

    async def ceiling(self, *, counters: bool) -> None:
        """An operator that thinks in no time: the floor's client, with pipefit's objects and watches."""
        sample = self._load()
        with Operator(self._cluster, "-n", sample.namespace):
            await sample.burst(1)
            writes = await sample.first_writes()
        if not counters:
            remove_counters(writes.workflow["spec"])

        async def watch(path: str) -> None:
            async for _ in self._api.watch(path, await self._api.version(path)):
                pass

        async def burst() -> Burst:
            load = self._load(writes=writes)
            async with asyncio.TaskGroup() as group:
                paths = runs_path(load.namespace), workflows_path(load.namespace)
                watches = [group.create_task(watch(path)) for path in paths]
                per_second = await load.burst(self._burst)
                for task in watches:
                    task.cancel()
            return Burst(per_second, writes_per_run=len(writes), cpu_per_run=0)

        await self._floor.burst(self._burst // 10)
        await self._beside_the_floor(f"ceiling, {'with' if counters else 'no'} counters", burst)

    async def textbook(self) -> None:
        load, kubeconfig = self._load(), str(self._cluster.kubeconfig)
        command = [sys.executable, f"{ROOT}/benchmarks/throughput/textbook.py", kubeconfig, load.namespace]
        log = self._cluster.folder / "textbook.log"
        start = partial(Process, "textbook", command, log, {"KUBECONFIG": kubeconfig})
        operator = start()
        small = await self._warm_up("textbook", operator, load)
        burst = partial(self._measure, operator, load, self._burst)
        self._report_costs("textbook", small, await self._beside_the_floor("textbook", burst, times=1))
        peak = gauges.peak_megabytes(operator.pid)
        report(f"textbook: peak memory with {load.created:,} runs", f"{peak:.0f} MB")
        operator.kill()
        await self._restart("textbook", start, load)

    async def _warm_up(self, name: str, operator: Process, load: Load) -> Burst:
        """Reports the latency when idle, and returns a small burst."""
        await self._floor.burst(self._burst // 10)
        await load.burst(20)
        await quiet(self._cluster.admin)
        floor, latency = await self._floor.idle_latency(100), await load.idle_latency(100)
        report(
            f"{name}: apply to Workflow when idle, median",
            f"{latency * 1000:.1f} ms, {latency / floor:.2f} of the floor ({floor * 1000:.1f} ms)",
        )
        return await self._measure(operator, load, self._burst // 10)

    async def _beside_the_floor(
        self, name: str, burst: Callable[[], Awaitable[Burst]], times: int = _BURSTS
    ) -> list[Burst]:
        """The API server's speed drifts, so a burst's floor is the mean of those before and after it."""
        floors, bursts, shares = [await self._floor.burst(self._burst)], [], []
        for _ in range(times):
            bursts.append(await burst())
            floors.append(await self._floor.burst(self._burst))
            shares.append(bursts[-1].per_second / statistics.mean(floors[-2:]))
            report(
                f"{name}: runs per second, burst of {self._burst:,}",
                f"{bursts[-1].per_second:.0f}, {shares[-1]:.2f} of the floor "
                f"({floors[-2]:.0f} and {floors[-1]:.0f})",
            )
        if times > 1:
            measure = f"{name}: of the floor, median of {times} ({min(shares):.2f} to {max(shares):.2f})"
            report_against(measure, statistics.median(shares), "{:.2f}", least=_LEAST_SHARE)
        return bursts

    def _report_costs(self, name: str, small: Burst, large: list[Burst]) -> None:
        writes = max(burst.writes_per_run for burst in large)
        cpu = statistics.median(burst.cpu_per_run for burst in large)
        report(f"{name}: writes per submission, Events aside", f"{writes:.2f}")
        report(
            f"{name}: CPU per run, at {self._burst // 10:,} and at {self._burst:,}",
            f"{small.cpu_per_run * 1000:.1f} and {cpu * 1000:.1f} ms, {cpu / small.cpu_per_run:.2f} times",
        )

    async def _measure(self, operator: Process, load: Load, count: int) -> Burst:
        admin = self._cluster.admin
        await quiet(admin)
        writes, cpu = gauges.writes(admin, *WATCHED), gauges.cpu_seconds(operator.pid)
        per_second = await load.burst(count)
        await quiet(admin)
        # The creation of each run is the user's write, not the operator's.
        writes = gauges.writes(admin, *WATCHED) - writes - count
        return Burst(per_second, writes / count, (gauges.cpu_seconds(operator.pid) - cpu) / count)

    async def _restart(self, name: str, start: Callable[[], Process], load: Load) -> None:
        async with restarted(self._cluster.admin, start) as restart:
            report(
                f"{name}: restart on {load.created:,} runs",
                f"{restart.writes} writes, {restart.peak_megabytes:.0f} MB at the peak, "
                f"busy for {restart.busy_seconds:.0f} s",
            )
            await load.burst(1)

    def _load(self, *, sweep: bool = True, writes: Writes | None = None) -> Load:
        return Load(self._api, self._cluster.kube.new_namespace(), sweep=sweep, writes=writes)
