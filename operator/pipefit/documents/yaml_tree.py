"""From YAML text to JSON values, and the line that each came from.

The values are built here from libyaml's events, not by PyYAML's loader. That loader recurses in C, so deep
nesting kills the process, and it can be stopped by no limit until it has built everything. An alias
becomes a copy, so that sizing one step cannot change another that shared its anchor.
"""

import base64
import json
import math
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import yaml

from pipefit.api.problems import FieldPath
from pipefit.documents.limits import MAX_DEPTH, TOO_DEEP, Budget, Unreadable
from pipefit.documents.scalars import Dialect, Scalar, as_kubernetes_reads, key_text

_TAG = "tag:yaml.org,2002:"
_TAGGED_TYPES: dict[str, tuple[type, ...]] = {
    f"{_TAG}int": (int,),
    f"{_TAG}float": (int, float),
    f"{_TAG}bool": (bool,),
    f"{_TAG}null": (type(None),),
}
_MERGE = object()
_QUOTE_IT = "put quotes around a value that starts with {{, *, & or @, or that holds ': '"


class Place(NamedTuple):
    line: int
    # It is a `|` block, whose own lines follow this one unchanged.
    is_block: bool = False
    # How a number or a boolean was spelled.
    spelling: str = ""


@dataclass
class Document:
    value: Any
    line: int = 1
    # By the identity of a mapping or list in `value`, and a key or index in it. Filled only on request.
    places: dict[tuple[int, str | int], Place] = field(default_factory=dict)
    # Lines that kubectl reads without a word, though hardly as they were meant, and why.
    doubts: list[tuple[int, str]] = field(default_factory=list)

    def place(self, path: FieldPath) -> Place:
        """Where the field is, or else the nearest one above it that exists."""
        place, node = Place(self.line), self.value
        for part in path:
            if (id(node), part) not in self.places:
                break
            place, node = self.places[id(node), part], node[part]
        return place


@dataclass(slots=True)
class _Open:
    """A mapping or list whose end has not come yet."""

    value: Any
    line: int
    anchor: str | None = None
    spent_before: tuple[int, int] = (0, 0)
    height: int = 0
    key: Any = None
    key_line: int = 0
    written: dict[str, int] = field(default_factory=dict)


class _Anchored(NamedTuple):
    value: Any
    values: int
    characters: int
    height: int


def parse_yaml(
    text: str, budget: Budget, dialect: Dialect = as_kubernetes_reads, *, with_places: bool = False
) -> list[Document]:
    encoded = text.encode(errors="surrogatepass")
    tree = TreeBuilder(budget, with_places)
    try:
        tree.follow(yaml.CBaseLoader(encoded), dialect)
    except yaml.MarkedYAMLError as error:
        raise _syntax_fault(error, text) from None
    except yaml.reader.ReaderError as error:
        line = encoded.count(b"\n", 0, error.position) + 1
        raise Unreadable("it holds a control character; remove it", line) from None
    except UnicodeError:
        raise Unreadable("a tag is not valid UTF-8; remove it") from None
    return tree.documents


def _syntax_fault(error: yaml.MarkedYAMLError, text: str) -> Unreadable:
    """libyaml's own words are fixed strings, so they give nothing of the text away."""
    # Where a quote or a colon is missing, the parser notices only lines later.
    started = "quoted scalar" in (error.context or "") or "simple key" in (error.context or "")
    mark = error.context_mark if started else error.problem_mark
    lines = text.removesuffix("\n").split("\n")
    line = min(mark.line + 1, len(lines)) if mark else 1
    if "nesting depth" in (error.problem or ""):
        # Newer builds of libyaml look ahead, and reach a limit of their own first.
        return Unreadable(TOO_DEEP, line)
    indent = lines[line - 1].removesuffix(lines[line - 1].lstrip())
    if indent.strip(" \r"):
        advice = "indent with plain spaces, not tabs or no-break spaces"
    elif any(":\xa0" in near for near in lines[max(line - 2, 0) : line]):
        advice = "put a plain space after each colon, not the no-break space that web pages use"
    elif lines[line - 1].lstrip().startswith("```"):
        advice = "remove the Markdown fence around it"
    elif "flow" in (error.context or "") or "quoted" in (error.context or ""):
        advice = "check its commas, brackets and quotes"
    else:
        advice = f"check the indentation, and {_QUOTE_IT}"
    return Unreadable(f"this is not valid YAML ({error.problem}); {advice}", line)


class TreeBuilder:
    """Takes keys and values in the order of the text, and holds them to the limits. Line 0 is unknown."""

    def __init__(self, budget: Budget, with_places: bool) -> None:
        self._budget = budget
        self._with_places = with_places
        self._anchors: dict[str, _Anchored] = {}
        self._places: dict[tuple[int, str | int], Place] = {}
        self._doubts: list[tuple[int, str]] = []
        self._stack: list[_Open] = []
        self.documents: list[Document] = []

    def follow(self, parser: Any, dialect: Dialect) -> None:
        dialect = lru_cache(1024)(dialect)  # Most scalars are the same few keys.
        for event in iter(parser.get_event, None):
            kind, line = type(event), event.start_mark.line + 1
            if kind is yaml.ScalarEvent:
                self.scalar(self._meaning(event, dialect, line), event.value, line, event.anchor, event.style)
            elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
                self.open({} if kind is yaml.MappingStartEvent else [], line, event.anchor)
            elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
                self.close()
            elif kind is yaml.AliasEvent:
                self._alias(event.anchor, line)
            elif kind is yaml.DocumentEndEvent:
                self._anchors.clear()

    def _meaning(self, event: Any, dialect: Dialect, line: int) -> object:
        if event.tag:
            return _tagged(event.tag, event.value, line)
        if event.style:
            return event.value
        return _MERGE if event.value == "<<" and self._expects_key() else dialect(event.value)

    def scalar(self, value: object, text: str, line: int, anchor: str | None = None, style: str = "") -> None:
        self._budget.spend(1, len(text), line)
        if type(value) is float and not math.isfinite(value):
            raise Unreadable("JSON has no infinity and no NaN; put the value in quotes", line)
        if anchor:
            self._anchors[anchor] = _Anchored(text if value is _MERGE else value, 1, len(text), 0)
        self._add(value, line, is_block=style == "|", spelling=text if isinstance(value, int | float) else "")

    def open(self, value: object, line: int, anchor: str | None = None) -> None:
        if len(self._stack) >= MAX_DEPTH:
            raise Unreadable(TOO_DEEP, line)
        self._stack.append(_Open(value, line, anchor, (self._budget.values, self._budget.characters)))
        self._budget.spend(1, 0, line)
        if anchor:
            self._anchors.pop(anchor, None)

    def close(self) -> None:
        closed = self._stack.pop()
        if closed.anchor:
            values, characters = closed.spent_before
            self._anchors[closed.anchor] = _Anchored(
                closed.value,
                self._budget.values - values,
                self._budget.characters - characters,
                closed.height + 1,
            )
        self._add(closed.value, closed.line, closed.height + 1)

    def _alias(self, name: str, line: int) -> None:
        if (anchored := self._anchors.get(name)) is None:
            raise Unreadable(f"this alias has no finished anchor before it; define one, or {_QUOTE_IT}", line)
        if len(self._stack) + anchored.height > MAX_DEPTH:
            raise Unreadable(TOO_DEEP, line)
        try:
            self._budget.spend(anchored.values, anchored.characters, line)
        except Unreadable as fault:
            raise Unreadable(f"with its aliases expanded, {fault.cause}", line) from None
        value = json.loads(json.dumps(anchored.value)) if anchored.height else anchored.value
        self._add(value, line, anchored.height)

    def _expects_key(self) -> bool:
        return any(type(last.value) is dict and last.key is None for last in self._stack[-1:])

    def _add(
        self, value: Any, line: int, height: int = 0, *, is_block: bool = False, spelling: str = ""
    ) -> None:
        if not self._stack:
            if value is not None:
                self.documents.append(Document(value, line or 1, self._places, self._doubts))
            self._doubts = []
            return
        parent = self._stack[-1]
        if height > parent.height:
            parent.height = height
        if type(parent.value) is list:
            if self._with_places:
                self._places[id(parent.value), len(parent.value)] = Place(line, is_block)
            parent.value.append(value)
        elif parent.key is None:
            if height or value is None:
                raise Unreadable(f"a key here is empty, a mapping or a list; {_QUOTE_IT}", line)
            if isinstance(value, bool):
                self._doubt(line, f"YAML reads this key as {key_text(value)}; put it in quotes")
            parent.key, parent.key_line = value if value is _MERGE else key_text(value), line
        else:
            key, parent.key = parent.key, None
            if key is _MERGE:
                _merge(parent.value, value, line)
            else:
                self._set(parent, key, value)
                if self._with_places:
                    place = Place(line if is_block else parent.key_line, is_block, spelling)
                    self._places[id(parent.value), key] = place

    def _set(self, parent: _Open, key: str, value: object) -> None:
        # As in kubectl the last one counts, so a pipeline that runs today still does.
        if key in parent.written and parent.value[key] != value:
            cause = (
                f"this key repeats that on line {parent.written[key]}, whose value is lost; keep one of them"
            )
            self._doubt(parent.key_line, cause)
        parent.written[key] = parent.key_line
        parent.value[key] = value

    def _doubt(self, line: int, cause: str) -> None:
        if self._with_places:
            self._doubts.append((line, cause))


def _merge(mapping: dict[str, object], merged: object, line: int) -> None:
    """As in kubectl, `<<` overrides the keys above it, though YAML says that it should not."""
    for source in reversed(merged) if isinstance(merged, list) else [merged]:
        if not isinstance(source, dict):
            raise Unreadable("<< takes a mapping or a list of mappings; point it at one", line)
        mapping.update(source)


def _tagged(tag: str, text: str, line: int) -> Scalar:
    if tag == f"{_TAG}binary":
        try:
            return base64.b64decode("".join(text.split()), validate=True).decode(errors="replace")
        except ValueError:
            raise Unreadable("this !!binary value is not base64; encode it again", line) from None
    if tag not in _TAGGED_TYPES:
        return text
    if type(value := as_kubernetes_reads(text)) not in _TAGGED_TYPES[tag]:
        raise Unreadable("this value is not of the type that its tag names; remove the tag", line)
    return value
