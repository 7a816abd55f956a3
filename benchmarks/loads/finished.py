"""What finished runs with full statuses cost a restarted operator, and the commands that read them all."""

import asyncio
import sys
from functools import partial
from pathlib import Path

from benchmarks.instruments import gauges
from benchmarks.instruments.api import in_parallel
from benchmarks.instruments.report import report, report_against
from benchmarks.instruments.settling import quiet, restarted
from benchmarks.instruments.watch import RunKey
from benchmarks.loads import pipelines
from benchmarks.loads.runs import LABEL, Runs
from tests.harness.cluster import Operator

_PIPEFIT = Path(sys.executable).with_name("pipefit")


async def fill(runs: Runs, *, count: int, items: int) -> None:
    async def finish(run: RunKey) -> None:
        await runs.submit(run, pipelines.loop(items))
        await runs.advance_loop(run, items, items)
        sizes.append((await runs.mirrored(run, items, items)).status_bytes)

    sizes: list[int] = []
    with Operator(runs.cluster):
        await in_parallel(finish, runs.named("loop", count), clients=4)
        await quiet(runs.cluster.admin)
    report("their statuses take", f"{sum(sizes) / 1e6:.0f} MB")


async def restart(runs: Runs, count: int) -> None:
    async with restarted(runs.cluster.admin, partial(Operator, runs.cluster)) as measured:
        await runs.submit(RunKey(runs.cluster.kube.new_namespace(), "served"), pipelines.two_steps())
    report_against(f"restart on {count}: peak memory", measured.peak_megabytes, "{:.0f} MB", most=200)
    report_against(f"restart on {count}: writes", measured.writes, "{}", most=0)


async def list_runs(runs: Runs, count: int) -> None:
    used = await _pipefit(runs, count, "list")
    report_against("pipefit list: peak memory", used.peak_megabytes, "{:.0f} MB", most=120)


async def compare_outputs(runs: Runs, count: int) -> None:
    used = await _pipefit(runs, count, "outputs", "-l", "=".join(LABEL), "-o", "csv")
    report("pipefit outputs -o csv: columns", f"{used.lines[0].count(',') + 1:,}")
    report_against("pipefit outputs -o csv: peak memory", used.peak_megabytes, "{:.0f} MB", most=400)
    report_against("pipefit outputs -o csv: CPU", used.cpu_seconds, "{:.1f} s", most=20)


async def _pipefit(runs: Runs, count: int, *arguments: str) -> gauges.Usage:
    kubeconfig = str(runs.cluster.kubeconfig)
    command = [str(_PIPEFIT), *arguments, f"--kubeconfig={kubeconfig}", f"--namespace={runs.namespace}"]
    used = await asyncio.to_thread(gauges.run_command, command, {"KUBECONFIG": kubeconfig})
    if len(used.lines) != 1 + count:
        raise RuntimeError(f"pipefit {arguments[0]} printed {len(used.lines)} lines for {count} runs")
    return used
