"""The documents of a pipeline package.

A sweep of many runs shares one package, and each run is rendered more than once, so results are kept by
digest. Refusals are kept too: a package at the limits costs its second only once.
"""

import hashlib
import re
import threading
from bisect import bisect
from collections.abc import Iterator
from typing import NamedTuple

from cachetools import LRUCache, cached

from pipefit.api.model import Json
from pipefit.api.problems import Problem, Refusal, quote
from pipefit.api.reasons import Reason
from pipefit.documents.encoding import decode_text
from pipefit.documents.limits import (
    ARCHIVE_TOO_LARGE,
    MAX_ARCHIVE_BYTES,
    MAX_BYTES,
    TOO_LARGE,
    Budget,
    Unreadable,
)
from pipefit.documents.scalars import as_kubernetes_reads, as_pyyaml_wrote
from pipefit.documents.yaml_text import load_documents
from pipefit.documents.yaml_tree import Document

# KFP v2's IR is no Kubernetes object: PyYAML writes it, and KFP's client reads it with PyYAML. To Go's
# rules, a parameter named `y` would be named "true".
_IR_KEY = re.compile(r"^\ufeff?(?:deploymentSpec|pipelineInfo|pipelineSpec|pipeline_spec):", re.MULTILINE)

_CACHE_BYTES = 48 * 2**20
_BYTES_PER_VALUE = 100
_BYTES_PER_ENTRY = 64 * 2**10


class _Outcome(NamedTuple):
    documents: list[Json]
    fault: str | None
    weight: int


def read_package(content: bytes | str) -> list[Json]:
    """At least one document. They are shared between callers: treat them as read-only."""
    if isinstance(content, str):
        content = content.encode(errors="surrogatepass")
    outcome = _read(content)
    if outcome.fault:
        message = f"the pipeline cannot be read: {outcome.fault}"
        raise Refusal(Problem(Reason.INVALID_PIPELINE, message, ("spec", "pipeline")))
    return outcome.documents


def may_be_archive(content: bytes) -> bool:
    """Each format has a zero byte or one above 127 in its header."""
    return not content[:512].isascii() or b"\0" in content[:512]


def package_files(content: bytes, most: int = MAX_ARCHIVE_BYTES) -> list[tuple[str, bytes]]:
    """Names and contents. What is no archive is one file with an empty name."""
    files = [("", content)]
    if may_be_archive(content):  # Plain text is spared importing every format.
        from pipefit.documents.archives import unpack

        if len(content) > MAX_ARCHIVE_BYTES:
            raise Unreadable(ARCHIVE_TOO_LARGE)
        files = unpack(content, most)
    if any(len(text) > MAX_BYTES for _, text in files):
        raise Unreadable(TOO_LARGE)
    return files


def read_objects(text: str, budget: Budget | None = None, *, with_places: bool = False) -> list[Document]:
    """The documents of one file, with each `kind: List` replaced by its items."""
    dialect = as_pyyaml_wrote if _IR_KEY.search(text) else as_kubernetes_reads
    documents = load_documents(text, budget=budget, dialect=dialect, with_places=with_places)
    return [item for document in documents for item in _items(document)]


def _items(document: Document) -> Iterator[Document]:
    value = items = document.value
    if isinstance(value, dict) and str(value.get("kind")).endswith("List"):
        items = value.get("items")
    if not isinstance(items, list):
        yield document
        return
    doubts = sorted(document.doubts)
    for index, item in enumerate(items):
        if isinstance(value, dict) and isinstance(item, dict) and value["kind"] != "List":
            # The API server leaves these out of the items of a typed list.
            item.setdefault("apiVersion", value.get("apiVersion"))
            item.setdefault("kind", value["kind"].removesuffix("List"))
        place = document.places.get((id(items), index))
        following = document.places.get((id(items), index + 1))
        line = place.line if place else document.line
        own = doubts[bisect(doubts, (line,)) : bisect(doubts, (following.line,)) if following else None]
        yield from _items(Document(item, line, document.places, own))


@cached(
    LRUCache(_CACHE_BYTES, lambda outcome: min(outcome.weight, _CACHE_BYTES)),
    key=lambda content: hashlib.sha256(content).digest(),
    lock=threading.Lock(),
)
def _read(content: bytes) -> _Outcome:
    budget = Budget()
    try:
        documents = [found for file in package_files(content) for found in _read_file(*file, budget)]
    except Unreadable as fault:
        return _Outcome([], str(fault), _BYTES_PER_ENTRY)
    if not documents:
        return _Outcome([], "it is empty; give the compiled pipeline", _BYTES_PER_ENTRY)
    return _Outcome(documents, None, _BYTES_PER_ENTRY + budget.values * _BYTES_PER_VALUE + budget.characters)


def _read_file(name: str, content: bytes, budget: Budget) -> list[Json]:
    try:
        documents = read_objects(decode_text(content), budget)
        for document in documents:
            if not isinstance(document.value, dict):
                raise Unreadable(
                    "this is a single value, not a pipeline; give the compiled file's content, "
                    "not its name, its base64 or its Python source",
                    document.line,
                )
    except Unreadable as fault:
        raise Unreadable(f"in {quote(name)}, {fault}") if name else fault from None
    return [document.value for document in documents]
