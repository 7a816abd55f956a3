"""Creates runs in one namespace and times them. Alone, it is the floor."""

import asyncio
import statistics
import time
from typing import NamedTuple

from benchmarks.instruments.api import METADATA, Api, in_parallel, runs_path, workflows_path
from benchmarks.instruments.watch import RunKey, RunWatch, is_submitted
from benchmarks.throughput.pipeline import WORKFLOW, run_manifest
from pipefit.api.model import Json


class Writes(NamedTuple):
    workflow: Json
    status: Json


# The least that an operator could write.
FLOOR = Writes(WORKFLOW | {"metadata": {}}, {"phase": "Submitted"})


class Load:
    def __init__(self, api: Api, namespace: str, *, sweep: bool = True, writes: Writes | None = None) -> None:
        """With `writes` it takes the operator's place, and sends them for each run."""
        self.namespace = namespace
        self.created = 0
        self.sweep = sweep
        self._finished = 0
        self._api = api
        self._writes = writes

    async def burst(self, count: int) -> float:
        """Runs per second, from the first create until each run's status names its Workflow.

        A watch of the whole burst would slow the API server. So one starts when the last run has been
        served, and times whichever others had not been by then.
        """
        label = str(self.created)
        started = time.monotonic()
        await in_parallel(lambda _: self._create(burst=label), range(count))
        version = (await self._until(self.created - 1, "workflowName"))["metadata"]["resourceVersion"]
        ended = time.monotonic()
        async with RunWatch(self._api, version, self.namespace) as watch:
            await asyncio.sleep(1)  # The listing would hold up the last few.
            then = await self._api.get(
                runs_path(self.namespace),
                labelSelector=f"burst={label}",
                resourceVersion=version,
                resourceVersionMatch="Exact",
            )
            served = {run["metadata"]["name"] for run in then["items"] if is_submitted(run["status"])}
            for name in {f"run-{number}" for number in range(self.created - count, self.created)} - served:
                ended = max(ended, (await watch.until(RunKey(self.namespace, name), is_submitted)).time)
        return count / (ended - started)

    async def idle_latency(self, count: int) -> float:
        """The median of the seconds from sending a run until a watch reports its Workflow."""
        path = workflows_path(self.namespace)
        events = self._api.watch(path, await self._api.version(path), METADATA)
        times = []
        # The first opens the watch.
        for _ in range(1 + count):
            await asyncio.sleep(0.2)
            started = time.monotonic()
            creating = asyncio.create_task(self._create())
            while (await anext(events))["type"] != "ADDED":
                pass
            times.append(time.monotonic() - started)
            await creating
        await events.aclose()
        return statistics.median(times[1:])

    async def finish(self, status: Json) -> None:
        """Gives each unfinished run's Workflow this status, and waits until the runs have ended."""
        numbers, self._finished = range(self._finished, self.created), self.created

        async def end(number: int) -> None:
            name = (await self._until(number, "workflowName"))["status"]["workflowName"]
            await self._api.merge(workflows_path(self.namespace, name), {"status": status})

        await in_parallel(end, numbers)
        await in_parallel(lambda number: self._until(number, "completionTime"), reversed(numbers))

    async def first_writes(self) -> Writes:
        """What the operator wrote for the first run."""
        status = (await self._until(0, "workflowName"))["status"]
        workflow = await self._api.get(workflows_path(self.namespace, status["workflowName"]))
        sent = ("labels", "annotations", "ownerReferences", "finalizers")
        return Writes(workflow | {"metadata": {name: workflow["metadata"][name] for name in sent}}, status)

    async def _create(self, **labels: str) -> None:
        run = run_manifest(self.created, self.sweep, labels)
        self.created += 1
        await self._api.create(runs_path(self.namespace), run)
        if self._writes:
            name, (workflow, status) = run["metadata"]["name"], self._writes
            named = workflow | {"metadata": workflow["metadata"] | {"name": name}}
            await self._api.create(workflows_path(self.namespace), named)
            patch = {"status": status | {"workflowName": name}}
            await self._api.merge(runs_path(self.namespace, name, "status"), patch)

    async def _until(self, number: int, field: str) -> Json:
        """The run, once its status has this field."""
        async with asyncio.timeout(600):
            while True:
                run = await self._api.get(runs_path(self.namespace, f"run-{number}"))
                if field in run["status"]:
                    return run
                await asyncio.sleep(0.1)
