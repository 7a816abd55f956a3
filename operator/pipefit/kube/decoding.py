"""Reading the API server's JSON, so that no object can break the listing or the watch that carries it.

The API server stores values nested ten thousand deep, and Python's parsers give up at about a thousand.
They also differ on numbers beyond 64 bits, which would change a run's digest. So all answers come this way.
"""

import re
from collections.abc import Mapping
from typing import Any

import orjson

from pipefit.api.model import Json
from pipefit.kube.errors import ApiError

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


def read_answer(status: int, content: bytes, headers: Mapping[str, str]) -> Json:
    """The object in a successful answer. Raises ApiError for any other."""
    try:
        answer: Json = {**read_json(content)}
    except (ValueError, TypeError):
        # Priority and Fairness answers in plain text, and says only in a header how long to wait.
        wait, text = headers.get("Retry-After", ""), content[:200].decode(errors="replace").strip()
        details = {"retryAfterSeconds": int(wait)} if wait.isdecimal() else {}
        answer = {"message": "" if text.startswith("<") else text, "details": details}
    else:
        if status < 300:
            return answer
    raise ApiError(status, str(answer.get("message") or f"HTTP status {status}"), answer.get("details"))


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
