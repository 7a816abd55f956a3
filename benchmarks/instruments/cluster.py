"""A control plane for one measurement, so that none is slowed by what another has stored."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from benchmarks.instruments.api import Api
from pipefit.sandbox.binaries import locate
from tests.harness.cluster import Cluster

_NODE = {
    "apiVersion": "v1",
    "kind": "Node",
    "metadata": {"name": "large"},
    "status": {"allocatable": {"cpu": "64", "memory": "512Gi", "nvidia.com/gpu": "8", "pods": "110"}},
}


@asynccontextmanager
async def fresh_cluster() -> AsyncIterator[tuple[Cluster, Api]]:
    await asyncio.to_thread(locate, "etcd", "kube-apiserver", "kubectl")  # Installing runs its own loop.
    with Cluster() as cluster:
        cluster.kube.create(_NODE)
        cluster.kube.patch("Node", "large", None, {"spec": {"taints": None}})
        async with Api(cluster) as api:
            yield cluster, api
