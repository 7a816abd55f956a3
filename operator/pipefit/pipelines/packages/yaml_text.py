"""The one reader and writer of YAML, of which JSON is taken to be a spelling.

What is read means what it means to kubectl. What is written means the same to kubectl and to PyYAML.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import yaml

from pipefit.api.model import Json
from pipefit.pipelines.packages.json_tree import parse_json
from pipefit.pipelines.packages.limits import MAX_BYTES, TOO_LARGE, Budget, Unreadable
from pipefit.pipelines.packages.scalars import Dialect, as_kubernetes_reads, needs_quotes
from pipefit.pipelines.packages.yaml_tree import Document, parse_yaml

# Files joined with `cat` keep their byte order marks, and DOS tools end a file with Ctrl-Z.
_MARKS = re.compile(r"^\ufeff+|\x1a\Z", re.MULTILINE)
# Line breaks to YAML, which only double quotes carry unchanged.
_ODD_BREAKS = re.compile("[\x85\u2028\u2029]")
_NO_FOLDING = 2**30


def load_yaml(text: str) -> object:
    """One document, or None if there is none. Raises Unreadable, a ValueError."""
    documents = load_documents(text)
    if len(documents) > 1:
        raise Unreadable("a second document starts here; keep one", documents[1].line)
    return documents[0].value if documents else None


def load_documents(
    text: str,
    *,
    budget: Budget | None = None,
    dialect: Dialect = as_kubernetes_reads,
    with_places: bool = False,
) -> list[Document]:
    """Every document that is not empty."""
    if len(text) > MAX_BYTES:
        raise Unreadable(TOO_LARGE)
    if "\ufeff" in text or text.endswith("\x1a"):
        text = _MARKS.sub("", text)
    budget = budget or Budget()
    if (values := parse_json(text, budget)) is None:
        return parse_yaml(text, budget, dialect, with_places=with_places)
    if with_places:
        # Only the YAML parser knows lines. It reads most JSON, and the rest goes without them.
        with suppress(Unreadable):
            placed = parse_yaml(text, Budget(), with_places=True)
            if [document.value for document in placed] == values:
                return placed
    return [Document(value) for value in values]


def dump_yaml(documents: Sequence[Json]) -> str:
    """Keys stay in their order, and text of several lines is a `|` block."""
    events: list[yaml.Event] = [yaml.StreamStartEvent()]
    for document in documents:
        events += [yaml.DocumentStartEvent(), *_events(document), yaml.DocumentEndEvent()]
    events.append(yaml.StreamEndEvent())
    text: str = yaml.emit(events, Dumper=yaml.CSafeDumper, width=_NO_FOLDING, allow_unicode=True)
    return text


def _events(value: object) -> Iterator[yaml.Event]:
    if isinstance(value, str):
        yield yaml.ScalarEvent(None, None, (True, True), str(value), style=_style(value))
    elif isinstance(value, Mapping):
        yield yaml.MappingStartEvent(None, None, True, flow_style=False)
        for key, item in value.items():
            yield from _events(key)
            yield from _events(item)
        yield yaml.MappingEndEvent()
    elif isinstance(value, list | tuple):
        yield yaml.SequenceStartEvent(None, None, True, flow_style=False)
        for item in value:
            yield from _events(item)
        yield yaml.SequenceEndEvent()
    else:
        # PyYAML takes 1e-07 for text, and 1.0e-07 for a number.
        text = re.sub(r"^(-?[0-9]+)e", r"\1.0e", json.dumps(value, allow_nan=False))
        yield yaml.ScalarEvent(None, None, (True, False), text)


def _style(text: str) -> str | None:
    if not text.isascii() and _ODD_BREAKS.search(text):
        return '"'
    if "\n" in text:
        # libyaml writes a block that starts with a tab, but cannot read it back.
        return '"' if text.lstrip("\n").startswith("\t") else "|"
    return '"' if needs_quotes(text) else None
