"""Reading one run from ML Metadata: its context, the executions in it, their events, and those artifacts."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import grpc
from google.protobuf.message import DecodeError

from pipefit.api.model import Json
from pipefit.backends.kubeflow.metadata_messages import MESSAGES
from pipefit.backends.kubeflow.outage import Outage
from pipefit.results.kubeflow.executions import Artifact, Context, Execution, MetadataUnavailable

SERVICE = "ml_metadata.MetadataStoreService"

_PAGE_SIZE = 100
_INPUT, _OUTPUT = 3, 4
_OPTIONS = (
    ("grpc.max_receive_message_length", 64 * 2**20),
    ("grpc.max_reconnect_backoff_ms", 3000),
    ("grpc.enable_http_proxy", 0),
)


class MetadataStore:
    def __init__(self, address: str, timeout: float) -> None:
        self._channel = grpc.aio.insecure_channel(address, _OPTIONS)
        self._timeout = timeout
        self._outage = Outage(MetadataUnavailable)

    async def close(self) -> None:
        await self._channel.close()

    async def executions(self, context: Context) -> list[Execution]:
        """Oldest first. Raises MetadataUnavailable."""
        with self._outage.request():
            try:
                return await self._read(context)
            except (grpc.aio.AioRpcError, DecodeError) as error:
                cause = "an unreadable answer" if isinstance(error, DecodeError) else error.code().name
                fault = f"the store at --kubeflow-metadata-address could not be read ({cause})"
                raise MetadataUnavailable(fault) from error

    async def _read(self, context: Context) -> list[Execution]:
        found = await self._call("GetContextByTypeAndName", type_name=context.type, context_name=context.name)
        if not found.HasField("context"):
            return []
        executions = await self._in_context(found.context.id)
        events = []
        for ids in _batches([execution.id for execution in executions]):
            events += (await self._call("GetEventsByExecutionIDs", execution_ids=ids)).events
        artifacts = await self._artifacts({event.artifact_id for event in events})
        ports: dict[tuple[int, int], dict[str, list[Artifact]]] = defaultdict(lambda: defaultdict(list))
        for event in sorted(events, key=lambda event: event.artifact_id):
            if event.path.steps and event.artifact_id in artifacts:
                name = event.path.steps[0].key
                ports[event.execution_id, event.type][name].append(artifacts[event.artifact_id])
        return [
            Execution(_properties(one), ports[one.id, _INPUT], ports[one.id, _OUTPUT])
            for one in sorted(executions, key=lambda one: one.id)
        ]

    async def _in_context(self, context_id: int) -> list[Any]:
        executions: list[Any] = []
        options: Json = {"max_result_size": _PAGE_SIZE}
        while True:
            page = await self._call("GetExecutionsByContext", context_id=context_id, options=options)
            executions += page.executions
            if not page.next_page_token:
                return executions
            options["next_page_token"] = page.next_page_token

    async def _artifacts(self, wanted: set[int]) -> dict[int, Artifact]:
        if not wanted:
            return {}
        types = {kind.id: kind.name for kind in (await self._call("GetArtifactTypes")).artifact_types}
        return {
            one.id: Artifact(one.uri, types.get(one.type_id, ""), _properties(one))
            for ids in _batches(sorted(wanted))
            for one in (await self._call("GetArtifactsByID", artifact_ids=ids)).artifacts
        }

    async def _call(self, method: str, **fields: object) -> Any:
        request = MESSAGES[f"{method}Request"](**fields).SerializeToString()
        call: grpc.aio.UnaryUnaryMultiCallable[bytes, bytes] = self._channel.unary_unary(
            f"/{SERVICE}/{method}"
        )
        return MESSAGES[f"{method}Response"].FromString(await call(request, timeout=self._timeout))


def _batches(ids: list[int]) -> Iterator[list[int]]:
    return (ids[start : start + _PAGE_SIZE] for start in range(0, len(ids), _PAGE_SIZE))


def _properties(record: Any) -> Json:
    return {entry.key: _plain(entry.value) for entry in record.custom_properties}


def _plain(value: Any) -> object:
    """ML Metadata's Value, or protobuf's. json_format would refuse the NaN of a diverged loss."""
    for field, content in value.ListFields():
        if field.name == "struct_value":
            return {key: _plain(item) for key, item in content.fields.items()}
        if field.name == "list_value":
            return [_plain(item) for item in content.values]
        return None if field.name == "null_value" else content
    return None
