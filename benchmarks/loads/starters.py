"""What idle schedules cost, and whether a run of a large sweep costs more than one of a small sweep."""

import asyncio
import json
import statistics
import time
from collections.abc import Callable
from functools import partial

from benchmarks.instruments import gauges
from benchmarks.instruments.api import METADATA, Api, in_parallel, runs_path, workflows_path
from benchmarks.instruments.cluster import fresh_cluster
from benchmarks.instruments.report import report, report_against
from benchmarks.instruments.settling import quiet
from benchmarks.loads.runs import Runs
from pipefit.api.model import Json
from tests.harness.cluster import Operator
from tests.recordings.argo import load
from tests.starting.objects import schedule, sweep

_WRITTEN = ("sizedrunschedules", "sizedrunsweeps", "sizedruns", "workflows", "events")
_IDLE_SECONDS = 330
_PARALLELISM = 10
_ROUNDS = 3


async def _until(api: Api, path: str, holds: Callable[[Json], bool]) -> Json:
    while True:
        if holds(found := await api.get(path)):
            return found
        await asyncio.sleep(0.25)


def _path(namespace: str, plural: str) -> str:
    return runs_path(namespace).replace("sizedruns", plural)


async def idle_schedules(runs: Runs, count: int) -> None:
    """For longer than the five minutes after which each is looked at again, and through a restart."""
    admin, path = runs.cluster.admin, _path(runs.namespace, "sizedrunschedules")
    writes = partial(gauges.writes, admin, *_WRITTEN)
    with Operator(runs.cluster):
        await in_parallel(
            lambda n: runs.api.create(path, schedule(f"s-{n}", schedule="0 0 29 2 *")), range(count)
        )
        await _until(runs.api, path, lambda found: all("reason" in one["status"] for one in found["items"]))
        await quiet(admin)
    before = writes()
    with Operator(runs.cluster) as operator:
        await asyncio.sleep(_IDLE_SECONDS)
        report("the operator's CPU time, its start included", f"{gauges.cpu_seconds(operator.pid):.1f} s")
        report("its peak memory", f"{gauges.peak_megabytes(operator.pid):.0f} MB")
    report_against(f"writes through a restart and {_IDLE_SECONDS} s", writes() - before, "{}", most=0)


async def sweeps(small: int, large: int) -> None:
    """The small sweep is repeated until it has made as many runs, so that both leave as much behind."""
    costs: dict[int, list[tuple[float, ...]]] = {small: [], large: []}
    for _ in range(_ROUNDS):
        for size in costs:
            costs[size].append(await _cost_per_run(size, large // size))
    measures = (("the operator's CPU time", "{:.1f} ms"), ("writes", "{:.2f}"), ("time", "{:.1f} ms"))
    for index, (measure, form) in enumerate(measures):
        few, many = (statistics.median(cost[index] for cost in costs[size]) for size in costs)
        report_against(f"{measure} for each of {large:,} runs, against {small}", many, form, most=few)


async def _cost_per_run(size: int, repeats: int) -> tuple[float, float, float]:
    recorded = load("success").workflows[0]
    pipeline = recorded | {
        "metadata": {},
        "spec": recorded["spec"] | {"arguments": {"parameters": [{"name": "rate"}]}},
    }
    async with fresh_cluster() as (cluster, api):
        namespace = cluster.kube.new_namespace()
        path, workflows = _path(namespace, "sizedrunsweeps"), workflows_path(namespace)

        async def end_workflows(version: str) -> None:
            async for event in api.watch(workflows, version, METADATA):
                if event["type"] == "ADDED":
                    name = event["object"]["metadata"]["name"]
                    await api.replace_status(f"{workflows}/{name}", load("success", name).last["status"])

        with Operator(cluster) as operator:
            argo = asyncio.create_task(end_workflows(await api.version(workflows)))
            started, cpu = time.monotonic(), gauges.cpu_seconds(operator.pid)
            for number in range(repeats):
                await api.create(path, _sweep(f"grid-{number}", pipeline, size))
                ended = await _until(
                    api, f"{path}/grid-{number}", lambda one: "completionTime" in one["status"]
                )
                status = ended["status"]
                assert (status["succeeded"], status["best"]["value"]) == (size, 42), status
            seconds = time.monotonic() - started
            await quiet(cluster.admin)
            argo.cancel()
            used = gauges.cpu_seconds(operator.pid) - cpu
        count = size * repeats
        # One write for each run is the stand-in's.
        return (
            1000 * used / count,
            gauges.writes(cluster.admin, *_WRITTEN) / count - 1,
            1000 * seconds / count,
        )


def _sweep(name: str, pipeline: Json, size: int) -> Json:
    made: Json = sweep(
        name,
        run={"pipeline": {"inline": json.dumps(pipeline)}},
        matrix={"parameters": {"rate": list(range(size))}},
        parallelism=_PARALLELISM,
        objective={"key": "rows", "goal": "Maximize"},
    )
    return made
