"""How long a small run, or a cancel, waits while the operator has a backlog of large runs."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import NamedTuple

from benchmarks.instruments import gauges
from benchmarks.instruments.api import in_parallel, workflows_path
from benchmarks.instruments.report import report, report_against
from benchmarks.instruments.watch import RunKey, is_submitted
from benchmarks.loads import pipelines
from benchmarks.loads.runs import Runs
from tests.harness.cluster import Operator

_MOST_MEGABYTES = 300


class Request(NamedTuple):
    run: RunKey
    # Otherwise the run is created.
    cancel: bool


async def beside_new_runs(runs: Runs, *, count: int, templates: int) -> None:
    working, *timed = runs.named("early", 3)
    large = runs.named("large", count)
    with Operator(runs.cluster):
        idle, busy = await _small_requests(runs, "idle"), await _small_requests(runs, "busy")
        await runs.submit(working, pipelines.many_templates(templates, count))
        await runs.set_workflow_status(working, {"phase": "Running"})
        await runs.watch.until(working, lambda status: status.get("phase") == "Running")
        two = 0.0
        for number, run in enumerate(timed, count + 1):
            # A suspended run is sized and no more, so the time to create its Workflow is left out.
            await runs.create(run, pipelines.many_templates(templates, number) | {"suspend": True})
            created = time.monotonic()
            two += (await runs.watch.until(run, lambda status: "largestStep" in status)).time - created
        report("two large runs take to size, one after the other", f"{two:.2f} s")
        report("the longest wait when idle", f"{max((await _waits(runs, idle)).values()):.2f} s")

        started = time.monotonic()
        await in_parallel(
            lambda number: runs.create(large[number], pipelines.many_templates(templates, number)),
            range(count),
        )
        backlog = [run for run in large if not any(is_submitted(one.status) for one in runs.watch.seen[run])]
        report("large runs not yet submitted when the requests are sent", len(backlog))
        busy["cancel of a large working run"] = Request(working, cancel=True)
        busy["cancel of the last large new run"] = Request(large[-1], cancel=True)
        _report_waits("", await _waits(runs, busy), two)
        ended = max([(await runs.watch.until(run, is_submitted)).time for run in large[:-1]])
        report("all large runs are submitted after", f"{ended - started:.1f} s")


async def at_start_up(runs: Runs, *, count: int, nodes: int) -> None:
    loops, earlier, done = runs.named("loop", count), nodes // 10, nodes // 2
    started = time.monotonic()
    with Operator(runs.cluster):
        idle_start = time.monotonic() - started
        while_down, once_ready = await _small_requests(runs, "down"), await _small_requests(runs, "ready")
        await in_parallel(lambda run: runs.submit(run, pipelines.loop(nodes)), loops)
        two = 0.0
        for run in loops[:2]:
            await runs.advance_loop(run, nodes, done - 1)
            changed = time.monotonic()
            two += (await runs.mirrored(run, nodes, done - 1)).time - changed
        report("two loops take to read, one after the other", f"{two:.2f} s")
        # A tenth of the nodes is enough to fill a status, and is read sooner.
        await in_parallel(lambda run: runs.advance_loop(run, earlier, 1), loops[2:], clients=2)
        await in_parallel(lambda run: runs.mirrored(run, earlier, 1), loops[2:])

    await in_parallel(lambda run: runs.advance_loop(run, nodes, done), loops, clients=2)
    while_down["cancel of a loop"] = Request(loops[-1], cancel=True)
    once_ready["cancel of a loop"] = Request(loops[-2], cancel=True)
    await _each(while_down, lambda request: _send(runs, request))
    started, operator = time.monotonic(), Operator(runs.cluster)
    try:
        await asyncio.to_thread(operator.wait_ready)
        ready = time.monotonic()
        served, waits = await asyncio.gather(
            _each(while_down, lambda request: _served(runs, request)), _waits(runs, once_ready)
        )
        report("the operator is ready after", f"{ready - started:.2f} s, and {idle_start:.2f} s when idle")
        _report_waits("sent while down: ", {name: max(0, at - ready) for name, at in served.items()}, two)
        _report_waits("sent once ready: ", waits, two)
        ended = max([(await runs.mirrored(run, nodes, done)).time for run in loops])
        report("all loops are mirrored, from ready, after", f"{ended - ready:.1f} s")
        peak = gauges.peak_megabytes(operator.pid)
        report_against("peak memory until then", peak, "{:.0f} MB", most=_MOST_MEGABYTES)
    finally:
        operator.kill()


async def _small_requests(runs: Runs, suffix: str) -> dict[str, Request]:
    """Starts the runs that are to be cancelled. Their names come last in a listing."""
    requests = {}
    other = runs.cluster.kube.new_namespace(f"zz-{suffix}")
    for where, namespace in (("same namespace", runs.namespace), ("another namespace", other)):
        working = RunKey(namespace, f"small-working-{suffix}")
        await runs.submit(working, pipelines.two_steps())
        await runs.set_workflow_status(
            working, pipelines.two_steps_working(await runs.workflow_name(working))
        )
        await runs.watch.until(working, lambda status: status.get("phase") == "Running")
        requests[f"two-step run, {where}"] = Request(RunKey(namespace, f"small-new-{suffix}"), cancel=False)
        requests[f"cancel of a small run, {where}"] = Request(working, cancel=True)
    return requests


async def _waits(runs: Runs, requests: Mapping[str, Request]) -> dict[str, float]:
    async def wait(request: Request) -> float:
        sent = await _send(runs, request)
        return max(0, await _served(runs, request) - sent)

    return await _each(requests, wait)


async def _each(
    requests: Mapping[str, Request], work: Callable[[Request], Awaitable[float]]
) -> dict[str, float]:
    return dict(zip(requests, await asyncio.gather(*map(work, requests.values())), strict=True))


async def _send(runs: Runs, request: Request) -> float:
    """When the API server had taken it."""
    if request.cancel:
        await runs.edit(request.run, cancel=True)
    else:
        await runs.create(request.run, pipelines.two_steps())
    return time.monotonic()


async def _served(runs: Runs, request: Request) -> float:
    """When the run's status said so, and a cancelled Workflow had been told to stop."""
    run = request.run
    if not request.cancel:
        return (await runs.watch.until(run, is_submitted)).time
    seen = await runs.watch.until(run, lambda status: status.get("reason") in ("Cancelling", "Cancelled"))
    served = seen.time
    if name := seen.status.get("workflowName"):
        async with asyncio.timeout(600):
            while "shutdown" not in (await runs.api.get(workflows_path(run.namespace, name)))["spec"]:
                await asyncio.sleep(0.1)
                served = time.monotonic()
    return served


def _report_waits(prefix: str, waits: Mapping[str, float], most: float) -> None:
    for name, seconds in waits.items():
        report_against(prefix + name, seconds, "{:.2f} s", most=most)
