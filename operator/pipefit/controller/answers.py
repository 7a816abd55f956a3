"""Reading the API server's JSON, so that no object can break the listing or the watch that carries it.

The API server stores values nested ten thousand deep, and Python's parsers give up at about a thousand.
They also differ on numbers beyond 64 bits, which would change a run's digest. So all answers come this way.
"""

import re
from collections.abc import AsyncIterator, Callable
from typing import Any

import aiohttp
import orjson

from pipefit.api.model import Json

# Far deeper than any run that is accepted, so one that was cut is always rejected.
_KEPT_DEPTH = 200
_STRINGS_AND_BRACKETS = re.compile(rb'"[^"\\]*(?:\\.[^"\\]*)*"|[][{}]')


def read_json(text: bytes) -> Any:
    """Raises ValueError for what is not JSON."""
    try:
        value = orjson.loads(text)
        orjson.dumps(value)  # It writes less deep than it reads.
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        return orjson.loads(_cut(text))
    return value


def _cut(text: bytes) -> bytes:
    kept, depth, start = [], 0, 0
    for token in _STRINGS_AND_BRACKETS.finditer(text):
        if token[0] in (b"[", b"{"):
            depth += 1
            if depth == _KEPT_DEPTH:
                kept.append(text[start : token.start()])
        elif token[0] in (b"]", b"}"):
            if depth == _KEPT_DEPTH:
                kept.append(b"null")
                start = token.end()
            depth -= 1
    return b"".join([*kept, text[start:]])


class ListResponse(aiohttp.ClientResponse):
    """For Kopf, which reads a listing with `json`."""

    async def json(self, **_: Any) -> Any:
        answer = read_json(await self.read())
        # An empty list of metadata has `items: null`, on which Kopf would fail.
        return answer | {"items": []} if answer.get("items", []) is None else answer


class WatchLines:
    """For Kopf, which reads a watch with `iter_chunked`. Most events only echo the operator's own writes."""

    def __init__(self, stream: aiohttp.StreamReader, is_known: Callable[[Json], bool]) -> None:
        self._stream = stream
        self._is_known = is_known

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    async def iter_chunked(self, size: int) -> AsyncIterator[bytes]:
        rest = b""
        async for chunk in self._stream.iter_chunked(size):
            *lines, rest = (rest + chunk).split(b"\n")
            for event in map(read_json, filter(None, lines)):
                if event["type"] in ("ADDED", "MODIFIED"):
                    if self._is_known(event["object"]):
                        continue
                    event["object"]["metadata"].pop("managedFields", None)
                yield orjson.dumps(event, option=orjson.OPT_APPEND_NEWLINE)
