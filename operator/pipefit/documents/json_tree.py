"""From JSON text to documents, through the builder that YAML goes through.

JSON is nearly YAML, but not quite: libyaml refuses escaped emoji, long keys and several objects in a row,
all of which kubectl takes. No first character tells the two apart, so as in kubectl, text is JSON if it
parses as JSON.
"""

import json
import re
from collections.abc import Iterator
from itertools import chain, repeat
from typing import Any

from pipefit.documents.limits import MAX_VALUES, TOO_DEEP, TOO_MANY, Budget, Unreadable
from pipefit.documents.scalars import json_number
from pipefit.documents.yaml_tree import Document, TreeBuilder

# The closing quote is optional so that an unfinished string is scanned once, not once for each quote in it.
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_TOKEN = re.compile(rf"(\r\n?|\n)|{_STRING.pattern}|[{{\[]|[\w.+-]+")
_NOT_SPACE = re.compile(r"\S")
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
# An object stays a tuple of pairs, so that the builder sees a repeated key.
_DECODER = json.JSONDecoder(
    object_pairs_hook=tuple,
    parse_int=lambda text: json_number(int(text)),
    parse_float=lambda text: json_number(float(text)),
)


def parse_json(text: str, budget: Budget, *, with_places: bool = False) -> list[Document] | None:
    """None if the text is not a run of JSON objects and arrays."""
    values: list[object] = []
    end = 0
    while start := _NOT_SPACE.search(text, end):
        if start[0] not in "{[":
            return None
        if not values:
            _check_count(text)
        try:
            value, end = _DECODER.raw_decode(text, start.start())
        except RecursionError:
            raise Unreadable(TOO_DEEP) from None
        except (ValueError, OverflowError):
            return None
        values.append(value)
    tree, tokens = TreeBuilder(budget, with_places), _tokens(text) if with_places else repeat((0, ""))
    for value in values:
        _walk(value, tree, tokens)
    return tree.documents


def _check_count(text: str) -> None:
    """Nothing can stop the decoder before it has built everything."""
    structure, strings = _STRING.subn("", text, count=MAX_VALUES + 1)
    if strings > MAX_VALUES or sum(map(structure.count, "{[,:")) > 2 * MAX_VALUES:
        raise Unreadable(TOO_MANY)


def _tokens(text: str) -> Iterator[tuple[int, str]]:
    """The line and the first token of each key and value, in the order of the text."""
    line = 1
    for token in _TOKEN.finditer(text):
        if token[1]:
            line += 1
        else:
            yield line, token[0]


def _walk(value: Any, tree: TreeBuilder, tokens: Iterator[tuple[int, str]]) -> None:
    line, spelling = next(tokens)
    if isinstance(value, str):
        tree.scalar(value if value.isascii() else _LONE_SURROGATE.sub("\ufffd", value), value, line)
    elif isinstance(value, list | tuple):
        tree.open([] if isinstance(value, list) else {}, line)
        for item in value if isinstance(value, list) else chain.from_iterable(value):
            _walk(item, tree, tokens)
        tree.close()
    else:
        tree.scalar(value, spelling, line)
