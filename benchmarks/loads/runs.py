"""What users and Argo do to the runs of a load."""

import asyncio

from benchmarks.instruments.api import Api, runs_path, workflows_path
from benchmarks.instruments.watch import RunKey, RunWatch, Seen, is_submitted
from benchmarks.loads import pipelines
from pipefit.api.model import Json
from pipefit.api.names import API_VERSION
from tests.harness.cluster import Cluster

LABEL = ("load", "true")


class Runs:
    def __init__(self, cluster: Cluster, api: Api, watch: RunWatch) -> None:
        self.cluster, self.api, self.watch = cluster, api, watch
        self.namespace: str = cluster.kube.new_namespace()

    def named(self, prefix: str, count: int) -> list[RunKey]:
        return [RunKey(self.namespace, f"{prefix}-{number:03}") for number in range(count)]

    async def create(self, run: RunKey, spec: Json) -> None:
        metadata = {"name": run.name, "labels": dict([LABEL])}
        manifest = {"apiVersion": API_VERSION, "kind": "SizedRun", "metadata": metadata, "spec": spec}
        await self.api.create(runs_path(run.namespace), manifest)

    async def submit(self, run: RunKey, spec: Json) -> None:
        await self.create(run, spec)
        await self.workflow_name(run)

    async def edit(self, run: RunKey, **spec: object) -> None:
        await self.api.merge(runs_path(*run), {"spec": spec})

    async def workflow_name(self, run: RunKey) -> str:
        return str((await self.watch.until(run, is_submitted)).status["workflowName"])

    async def set_workflow_status(self, run: RunKey, status: Json) -> None:
        await self.api.replace_status(workflows_path(run.namespace, await self.workflow_name(run)), status)

    async def advance_loop(self, run: RunKey, items: int, done: int) -> None:
        # In a thread, so that the watch goes on noting the times.
        status = await asyncio.to_thread(pipelines.loop_status, await self.workflow_name(run), items, done)
        await self.set_workflow_status(run, status)

    async def mirrored(self, run: RunKey, items: int, done: int) -> Seen:
        if done == items:
            return await self.watch.until(run, lambda status: status.get("phase") == "Succeeded")
        return await self.watch.until(run, lambda status: status.get("progress") == f"{done}/{items}")
