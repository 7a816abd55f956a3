"""Argo's `{{...}}` placeholders, filled as far as is possible before the run.

Each value remembers which of the run's parameters it came from. That names the field to correct when a
quantity is wrong, and tells the run's text, which must stay text, from the pipeline's own.
"""

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from pipefit.api.quantity import quantity_text
from pipefit.pipelines.argo.language.expressions import evaluate

INPUT_PREFIX = "inputs.parameters."

# Arguments that double at each level would otherwise fill the memory.
_MAX_TRACED_LENGTH = 2**16
# No quantity or name is longer, so a value that is cut is refused just the same.
_MAX_NAME_LENGTH = 320
_VARIABLE = re.compile(r"""\b(?:item|inputs|workflow)(?:\.\w+|\[['"][\w.-]+['"]\])*""")


class Origin(NamedTuple):
    parameter: str
    text: str


class Value(NamedTuple):
    # None where only the running workflow can know it.
    text: str | None
    # What the run supplied that is in it, or may get into it.
    origins: tuple[Origin, ...] = ()


Lookup = Callable[[str], Value]
UNKNOWN = Value(None)


class Traced(str):
    """Text that held a placeholder. Those that are left to run time are still in it."""

    parameter: str | None = None
    is_deferred = False


def split(text: str) -> list[str]:
    """Plain text and the insides of placeholders in turn, beginning and ending with plain text."""
    pieces, position = [], 0
    while (start := text.find("{{", position)) >= 0 and (end := text.find("}}", start + 2)) >= 0:
        pieces += [text[position:start], text[start + 2 : end]]
        position = end + 2
    return [*pieces, text[position:]]


def resolve(tag: str, lookup: Lookup) -> Value:
    if not tag.startswith("="):
        return lookup(tag.strip())
    names = (re.sub(r"""\[['"]([^'"]+)['"]\]""", r".\1", name) for name in _VARIABLE.findall(tag))
    origins = origins_of(lookup(name) for name in names)
    return Value(evaluate(tag[1:], lambda name: lookup(name).text), origins)


def trace(text: str, lookup: Lookup) -> Value:
    """An argument's value. It is known only if all of its placeholders are."""
    if "{{" not in text and len(text) <= _MAX_TRACED_LENGTH:
        return Value(text)
    pieces = split(text)
    if len(pieces) == 3 and not pieces[0] and not pieces[2]:
        return Value(*resolve(pieces[1], lookup))
    values = [resolve(piece, lookup) if index % 2 else Value(piece) for index, piece in enumerate(pieces)]
    texts = [value.text for value in values if value.text is not None]
    is_known = len(texts) == len(values) and sum(map(len, texts)) <= _MAX_TRACED_LENGTH
    return Value("".join(texts) if is_known else None, origins_of(values))


def fill(written: object, lookup: Lookup) -> str:
    """A quantity or a name. The result is `Traced` if there was a placeholder."""
    text = quantity_text(written)
    if "{{" not in text:
        return text
    pieces = split(text)
    return joined(pieces, [resolve(tag, lookup) for tag in pieces[1::2]])


def fill_all(node: Any, lookup: Lookup) -> Any:
    if isinstance(node, dict):
        return {fill(key, lookup): fill_all(value, lookup) for key, value in node.items()}
    if isinstance(node, list):
        return [fill_all(item, lookup) for item in node]
    return fill(node, lookup) if isinstance(node, str) else node


def joined(pieces: list[str], values: list[Value], *, as_text: bool = True) -> Traced:
    """`pieces` as from `split`, with a value for each placeholder. `as_text` is for a quantity or a name."""
    is_deferred = any(value.text is None for value in values)
    texts = list(pieces)
    texts[1::2] = [
        "{{" + tag + "}}" if value.text is None else value.text[: _MAX_NAME_LENGTH if as_text else None]
        for tag, value in zip(pieces[1::2], values, strict=True)
    ]
    text = "".join(texts)
    # What a value spells is never taken for a placeholder in its turn.
    traced = Traced(re.sub(r"\{(?=\{)", "{ ", text) if as_text and not is_deferred else text)
    traced.is_deferred = is_deferred
    known = (origin for value in values if value.text is not None for origin in value.origins)
    traced.parameter = next((origin.parameter for origin in known), None)
    return traced


def origins_of(values: Iterable[Value]) -> tuple[Origin, ...]:
    return tuple(dict.fromkeys(origin for value in values for origin in value.origins))
