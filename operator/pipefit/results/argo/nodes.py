"""A Workflow's nodes, however Argo stored them.

Above 1 MiB Argo compresses them, with gzip or, from 4.1, zstd or brotli. Whoever may edit a Workflow can put
anything there, so decompression stops at a limit.
"""

import base64
import zlib

import orjson

from pipefit.api.model import Json

# Argo's nodes shrink about twentyfold, and must then fit into 1 MiB.
MAX_NODES_BYTES = 64 * 2**20
FAILED_PHASES = ("Failed", "Error")

_GZIP_MAGIC = b"\x1f\x8b"
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


class UnreadableNodes(Exception):
    """The message says why there are no steps to show."""

    def __init__(self, cause: str, way_out: str) -> None:
        super().__init__(f"{cause}, so the steps cannot be shown here; {way_out}")
        self.cause = cause


def read_nodes(status: Json) -> dict[str, Json]:
    """The nodes by id."""
    if nodes := status.get("nodes"):
        return dict(nodes)
    if packed := status.get("compressedNodes"):
        return _unpack(packed)
    if status.get("offloadNodeStatusVersion"):
        raise UnreadableNodes(
            "Argo has offloaded this Workflow's nodes to its database",
            "read them with `argo get` through the Argo Server",
        )
    return {}


def _unpack(packed: str) -> dict[str, Json]:
    import brotli
    import zstandard

    try:
        data = base64.b64decode(packed)
        if data.startswith(_GZIP_MAGIC):
            text = zlib.decompressobj(wbits=31).decompress(data, MAX_NODES_BYTES + 1)
        elif data.startswith(_ZSTD_MAGIC):
            text = zstandard.ZstdDecompressor().stream_reader(data).read(MAX_NODES_BYTES + 1)
        else:
            text = brotli.Decompressor().process(data, output_buffer_limit=MAX_NODES_BYTES + 1)
        if len(text) > MAX_NODES_BYTES:
            raise UnreadableNodes(
                f"the Workflow's nodes take more than {MAX_NODES_BYTES // 2**20}Mi",
                "read them with `argo get`",
            )
        return dict(orjson.loads(text))
    except (ValueError, TypeError, zlib.error, zstandard.ZstdError, brotli.error):
        raise UnreadableNodes(
            "the Workflow's status.compressedNodes is not JSON in gzip, zstd or brotli", "try `argo get`"
        ) from None


def was_stopped(node: Json) -> bool:
    """By a cancel or the Workflow's deadline."""
    return str(node.get("message")).startswith(("workflow shutdown", "Step exceeded its deadline"))
