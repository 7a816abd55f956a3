"""A bare async client for a control plane of the benchmark's own. It shares no code with what it measures."""

import asyncio
import ssl
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable
from typing import Self, TypeVar

import aiohttp
import orjson

from pipefit.api.model import Json
from pipefit.api.names import API_VERSION
from pipefit.sandbox.control_plane import ControlPlane

Item = TypeVar("Item")

JSON = "application/json"
METADATA = f"{JSON};as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
_METADATA_LIST = METADATA.replace("Metadata", "MetadataList")
_CLIENTS = 16


def runs_path(namespace: str | None, *rest: str) -> str:
    scope = f"namespaces/{namespace}/" if namespace else ""
    return "/".join((f"/apis/{API_VERSION}/{scope}sizedruns", *rest))


def workflows_path(namespace: str, *rest: str) -> str:
    return "/".join((f"/apis/argoproj.io/v1alpha1/namespaces/{namespace}/workflows", *rest))


async def in_parallel(
    work: Callable[[Item], Awaitable[object]], items: Iterable[Item], clients: int = _CLIENTS
) -> None:
    remaining = iter(items)

    async def client() -> None:
        for item in remaining:
            await work(item)

    await asyncio.gather(*(client() for _ in range(clients)))


class Api:
    def __init__(self, cluster: ControlPlane) -> None:
        self._cluster = cluster

    async def __aenter__(self) -> Self:
        self._session = aiohttp.ClientSession(
            self._cluster.server,
            connector=aiohttp.TCPConnector(ssl=ssl.create_default_context(cafile=self._cluster.certificate)),
            headers={"Authorization": f"Bearer {self._cluster.token}", "Accept-Encoding": "identity"},
            raise_for_status=True,
            timeout=aiohttp.ClientTimeout(total=None),
            # A watch gives each object as one line.
            read_bufsize=2**22,
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def get(self, path: str, accept: str = JSON, **query: str) -> Json:
        async with self._session.get(path, params=query, headers={"Accept": accept}) as response:
            found: Json = orjson.loads(await response.read())
            return found

    async def version(self, path: str) -> str:
        """From which a watch of this collection sees only what is yet to happen."""
        return str((await self.get(path, _METADATA_LIST, limit="1"))["metadata"]["resourceVersion"])

    async def watch(self, path: str, version: str, accept: str = JSON) -> AsyncGenerator[Json, None]:
        """The server ends a watch that falls behind, so this one resumes."""
        while True:
            query = {"watch": "true", "resourceVersion": version}
            async with self._session.get(path, params=query, headers={"Accept": accept}) as response:
                async for line in response.content:
                    event = orjson.loads(line)
                    if event["type"] == "ERROR":
                        raise RuntimeError(f"the watch of {path} failed: {event['object']['message']}")
                    version = event["object"]["metadata"]["resourceVersion"]
                    yield event

    async def create(self, path: str, body: Json) -> None:
        await self._write("POST", path, body, JSON)

    async def merge(self, path: str, patch: Json) -> None:
        await self._write("PATCH", path, patch, "application/merge-patch+json")

    async def replace_status(self, path: str, status: Json) -> None:
        """Of a Workflow, which has no subresource for it."""
        patch = [{"op": "add", "path": "/status", "value": status}]
        await self._write("PATCH", path, patch, "application/json-patch+json")

    async def _write(self, method: str, path: str, body: object, content_type: str) -> None:
        headers = {"Content-Type": content_type, "Accept": METADATA}
        async with self._session.request(method, path, data=orjson.dumps(body), headers=headers) as response:
            await response.read()
