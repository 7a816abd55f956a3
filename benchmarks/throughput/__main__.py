"""Runs the three contenders on one API server, and prints the figures of docs/performance.md."""

import argparse
import asyncio
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.throughput import gauges
from benchmarks.throughput.load import Load
from pipefit.sandbox.process import Process
from tests.harness.cluster import Cluster, Operator
from tests.harness.programs import ROOT
from tests.recordings.argo import load as load_recording

_WRITTEN = ("sizedruns", "workflows")
_IDLE_SECONDS = 35  # Longer than a watch lasts, so that its renewal is included.
_NODE = {
    "apiVersion": "v1",
    "kind": "Node",
    "metadata": {"name": "large"},
    "status": {"allocatable": {"cpu": "64", "memory": "512Gi", "nvidia.com/gpu": "8", "pods": "110"}},
}


@dataclass(frozen=True)
class Burst:
    per_second: float
    writes_per_run: float
    cpu_per_run: float


class Bench:
    def __init__(self, cluster: Cluster, burst: int, held: int) -> None:
        self._cluster, self._burst, self._held = cluster, burst, held
        self._ended = load_recording("success").last["status"]
        self._floor_rates: list[float] = []

    async def run(self) -> None:
        self._cluster.kube.create(_NODE)
        self._cluster.kube.patch("Node", "large", None, {"spec": {"taints": None}})
        async with self._load(floor=True) as floor, self._load() as load, self._load() as textbook_load:
            await floor.burst(self._burst // 10)
            floor_latency = await floor.idle_latency(100)
            _report("floor: apply to Workflow when idle, median", f"{floor_latency * 1000:.1f} ms")
            with Operator(self._cluster, "-n", load.namespace) as operator:
                await self._speed("pipefit", operator, load, floor, floor_latency)
                await load.finish(self._ended)
                load.sweep = False
                await self._beside_the_floor("pipefit, each run its own size", operator, load, floor)
                await self._fill(load)
                _report(f"pipefit: peak memory on the way to {load.created:,} finished runs", _peak(operator))
                _report(
                    f"pipefit: writes in {_IDLE_SECONDS} idle seconds", await self._writes_in(_IDLE_SECONDS)
                )
            await self._restart("pipefit", lambda: Operator(self._cluster, "-n", load.namespace), load)
            self._floor_rates.clear()
            textbook = self._textbook(textbook_load)
            await self._speed("textbook", textbook, textbook_load, floor, floor_latency)
            _report(f"textbook: peak memory with {textbook_load.created:,} runs", _peak(textbook))
            textbook.kill()
            await self._restart("textbook", lambda: self._textbook(textbook_load), textbook_load)

    async def _speed(
        self, name: str, operator: Process, load: Load, floor: Load, floor_latency: float
    ) -> None:
        await load.burst(20)
        await self._quiet()
        latency = await load.idle_latency(100)
        _report(
            f"{name}: apply to Workflow when idle, median",
            f"{latency * 1000:.1f} ms, {latency / floor_latency:.2f} of the floor",
        )
        small = await self._measure(operator, load, self._burst // 10)
        large = await self._beside_the_floor(name, operator, load, floor)
        _report(f"{name}: writes per submission, Events aside", f"{large.writes_per_run:.2f}")
        _report(
            f"{name}: CPU per run, at {self._burst // 10:,} and at {self._burst:,}",
            f"{small.cpu_per_run * 1000:.1f} and {large.cpu_per_run * 1000:.1f} ms, "
            f"{large.cpu_per_run / small.cpu_per_run:.2f} times",
        )

    async def _beside_the_floor(self, name: str, operator: Process, load: Load, floor: Load) -> Burst:
        """The API server's speed drifts, so the floor is the mean of its bursts before and after."""
        if not self._floor_rates:
            self._floor_rates.append(await floor.burst(self._burst))
        burst = await self._measure(operator, load, self._burst)
        self._floor_rates.append(await floor.burst(self._burst))
        before, after = self._floor_rates[-2:]
        share = burst.per_second / statistics.mean((before, after))
        _report(
            f"{name}: runs per second, burst of {self._burst:,}",
            f"{burst.per_second:.0f}, {share:.2f} of the floor ({before:.0f} and {after:.0f})",
        )
        return burst

    async def _measure(self, operator: Process, load: Load, count: int) -> Burst:
        writes, cpu = gauges.writes(self._cluster.admin, *_WRITTEN), gauges.cpu_seconds(operator.pid)
        per_second = await load.burst(count)
        await self._quiet()
        # The creation of each run is the user's write, not the operator's.
        writes = gauges.writes(self._cluster.admin, *_WRITTEN) - writes - count
        return Burst(per_second, writes / count, (gauges.cpu_seconds(operator.pid) - cpu) / count)

    async def _fill(self, load: Load) -> None:
        """Takes runs to their end, a thousand at a time, with the last status of a recorded Workflow."""
        await load.finish(self._ended)
        while (count := min(1000, self._held - load.created)) > 0:
            await load.burst(count)
            await load.finish(self._ended)
        await self._quiet()

    async def _restart(self, name: str, start: Callable[[], Process], load: Load) -> None:
        writes = gauges.writes(self._cluster.admin, *_WRITTEN, "events")
        started = time.monotonic()
        operator = start()
        await _idle(operator)
        took = time.monotonic() - started
        await self._quiet()
        writes = gauges.writes(self._cluster.admin, *_WRITTEN, "events") - writes
        _report(
            f"{name}: restart on {load.created:,} runs",
            f"{writes} writes, {_peak(operator)} at the peak, busy for {took:.0f} s",
        )
        await load.burst(1)  # It must have been serving.
        operator.kill()

    async def _writes_in(self, seconds: float) -> int:
        before = gauges.writes(self._cluster.admin, *_WRITTEN, "events")
        await asyncio.sleep(seconds)
        return gauges.writes(self._cluster.admin, *_WRITTEN, "events") - before

    async def _quiet(self) -> None:
        while await self._writes_in(2):
            pass

    def _load(self, *, floor: bool = False) -> Load:
        return Load(self._cluster, self._cluster.kube.new_namespace(), floor=floor)

    def _textbook(self, load: Load) -> Process:
        kubeconfig = self._cluster.kubeconfig
        command = [sys.executable, ROOT / "benchmarks/throughput/textbook.py", kubeconfig, load.namespace]
        return Process(
            "textbook", command, self._cluster.folder / "textbook.log", {"KUBECONFIG": str(kubeconfig)}
        )


async def _idle(process: Process) -> None:
    """Returns once it has used next to no CPU for two seconds."""
    used = -1.0
    while (now := gauges.cpu_seconds(process.pid)) - used > 0.05:
        used = now
        await asyncio.sleep(2)


def _peak(process: Process) -> str:
    return f"{gauges.peak_megabytes(process.pid):.0f} MB"


def _report(measure: str, value: object) -> None:
    print(f"{measure:<62} {value}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--burst", type=int, default=3000, help="runs in the large burst")
    parser.add_argument("--held", type=int, default=10_000, help="finished runs to hold")
    options = parser.parse_args()
    with Cluster() as control_plane:
        asyncio.run(Bench(control_plane, options.burst, options.held).run())
