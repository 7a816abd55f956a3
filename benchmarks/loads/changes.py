"""What each change of a working Workflow costs: in status written, and in sizing done again."""

import asyncio
import time

from benchmarks.instruments.api import in_parallel
from benchmarks.instruments.report import report, report_against
from benchmarks.instruments.watch import RunKey
from benchmarks.loads import pipelines
from benchmarks.loads.runs import Runs
from tests.harness.cluster import Operator

_PERIOD, _ROUNDS = 10, 3
_MOST_MEGABYTES = 21 / 5
# Release 0.1.0 kept 1,048 steps in 262,538 bytes. Pods' names vary in length, which moves that by a step.
_LEAST_STEPS, _LEAST_BYTES = 1047, 262_250

_CHANGES = 10
_SIZINGS = "pipefit_sizing_seconds_count"


async def status_written(runs: Runs, *, count: int, nodes: int) -> None:
    loops, done = runs.named("loop", count), nodes // 2
    changed: list[float] = []

    async def change(number: int) -> None:
        # One round comes before the count, so that writes which are put off fall into it as well as out.
        for round_ in range(-1, _ROUNDS):
            await asyncio.sleep(opens + (round_ + number / count) * _PERIOD - time.monotonic())
            await runs.advance_loop(loops[number], nodes, done + (round_ + 2) * nodes // 100)
            changed.append(time.monotonic())

    with Operator(runs.cluster):
        await in_parallel(lambda run: runs.submit(run, pipelines.loop(nodes)), loops)
        await in_parallel(lambda run: runs.advance_loop(run, nodes, done), loops, clients=2)
        await in_parallel(lambda run: runs.mirrored(run, nodes, done), loops)
        opens = time.monotonic() + _PERIOD
        closes = opens + _ROUNDS * _PERIOD
        await asyncio.gather(*map(change, range(count)), asyncio.sleep(closes - time.monotonic()))
        sizes = [
            one.status_bytes for run in loops for one in runs.watch.seen[run] if opens < one.time < closes
        ]
        # A machine that cannot keep up makes fewer changes, and so flatters the operator.
        on_time = sum(opens < moment < closes for moment in changed)
        report("changes that fell into the count", f"{on_time} of {_ROUNDS * count}")
        measure = f"status stored in {_ROUNDS * _PERIOD} s, by {len(sizes)} writes"
        report_against(measure, sum(sizes) / 1e6, "{:.1f} MB", most=_MOST_MEGABYTES)

        await in_parallel(lambda run: runs.advance_loop(run, nodes, nodes), loops, clients=2)
        ended = [await runs.mirrored(run, nodes, nodes) for run in loops]
    steps, size = min(one.steps for one in ended), min(one.status_bytes for one in ended)
    report_against("steps in the smallest final status", steps, "{:,}", least=_LEAST_STEPS)
    report_against("its bytes", size, "{:,}", least=_LEAST_BYTES)


async def pending_edit(runs: Runs) -> None:
    run, items = RunKey(runs.namespace, "edited"), _CHANGES + 1
    with Operator(runs.cluster) as operator:
        await runs.submit(run, pipelines.loop(items))
        await runs.advance_loop(run, items, 0)
        await runs.mirrored(run, items, 0)
        before = operator.metric(_SIZINGS)
        await runs.edit(run, resources={"memory": "2Gi"})
        await runs.watch.until(
            run, lambda status: any(one["type"] == "UpdatePending" for one in status.get("conditions", ()))
        )
        for done in range(1, items):
            await asyncio.sleep(1.5)  # Or several changes would be read as one.
            await runs.advance_loop(run, items, done)
        await runs.mirrored(run, items, _CHANGES)
        measure = f"times sized, for one edit and {_CHANGES} changes of the Workflow"
        # The run was sized to be submitted, so only an operator without the metric counts none.
        if before:
            report_against(measure, operator.metric(_SIZINGS) - before, "{:.0f}", most=1)
        else:
            report(measure, f"unknown: the operator has no {_SIZINGS}; the target is 1")
