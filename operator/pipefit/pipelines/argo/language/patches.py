"""Reading a podSpecPatch, which is text that Argo fills first and parses afterwards.

Many patches are no YAML until they are filled. So each placeholder is replaced by a plain word, the text is
parsed, and the values go into the parsed tree. A value from the run therefore never meets the parser.
"""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import orjson
import yaml

from pipefit.api.model import Json
from pipefit.documents.limits import MAX_DEPTH, Unreadable
from pipefit.documents.scalars import as_kubernetes_reads
from pipefit.documents.yaml_text import load_yaml
from pipefit.pipelines.argo.language.cases import is_chosen_amount, patch_for
from pipefit.pipelines.argo.language.placeholders import Lookup, Traced, Value, joined, resolve, split
from pipefit.sizing.compiled_step import SIDES

MAX_PATCH_LENGTH = 2**18

# Text that means something to YAML or JSON, in quotes or out of them.
_SYNTAX = re.compile(r"""["'\\{}\[\],#\x00-\x1f\x7f-\x9f\u2028\u2029]|:(\s|$)|^\s*([-?](\s|$)|[&*!|>`@%])""")
# Argo's own names and counters. They hold no syntax.
_HARMLESS = re.compile(r"\s*(workflow\.(name|namespace|uid)|pod\.name|retries)\s*")
# What stands in for a placeholder. No pipeline spells it by chance, and none can know it.
_WORD_PREFIX = f"pf{os.urandom(6).hex()}x"
WORD = re.compile(f"({_WORD_PREFIX}[0-9]+w)")

_AMOUNT: Any = (str, int, float)
_CONTAINER: Json = {
    "name": (str,),
    "resources": {side: {"*": _AMOUNT} for side in SIDES},
    "env": [{}],
    "volumeMounts": [{}],
}
_SHAPE = {
    "containers": [_CONTAINER],
    "initContainers": [_CONTAINER],
    "volumes": [{"emptyDir": {}}],
    "nodeSelector": {},
    "tolerations": [{}],
    "resources": _CONTAINER["resources"],
}


@dataclass
class Patch:
    text: str = ""
    # What it is known to do, with known values filled in.
    tree: Json = field(default_factory=dict)
    # Why Argo could not apply it.
    fault: str | None = None
    # `tree` says all that the text does, so it can be written in its place.
    is_exact: bool = True
    # Parts of its structure come at run time, so it may set more than `tree` shows.
    has_holes: bool = False
    # "requests" and "limits", where the whole block is such a part, with its placeholder.
    open_sides: dict[str, str] = field(default_factory=dict)
    # The run's parameters whose values Argo would read as syntax, unless `tree` is written in its place.
    needs_quoting: list[str] = field(default_factory=list)
    # Those whose values would be read as syntax even then.
    read_as_syntax: list[str] = field(default_factory=list)
    # The placeholders left to run time that could hold anything.
    open_tags: list[str] = field(default_factory=list)
    # The text with a word for each placeholder, or None if it cannot be parsed even so.
    masked: str | None = ""
    words: dict[str, str] = field(default_factory=dict)

    @property
    def varies_by_step(self) -> bool:
        return any("inputs" in tag for tag in self.open_tags)


def read_patch(text: str | None, lookup: Lookup) -> Patch:
    """Of a step that has cases, it is read at the step's own size."""
    if not text:
        return Patch()
    return _Reader(patch_for(text), lookup).read()


def dump_patch(node: Any) -> str:
    """JSON, but for the insides of placeholders: Argo reads those before it parses."""
    if "{{" not in (plain := json.dumps(node, ensure_ascii=False)):
        return plain
    if isinstance(node, dict):
        return "{" + ", ".join(f"{dump_patch(key)}: {dump_patch(item)}" for key, item in node.items()) + "}"
    if isinstance(node, list):
        return "[" + ", ".join(map(dump_patch, node)) + "]"
    if is_chosen_amount(node):
        return str(node)
    pieces = enumerate(split(node))
    texts = ("{{" + p + "}}" if i % 2 else json.dumps(p, ensure_ascii=False)[1:-1] for i, p in pieces)
    return '"' + "".join(texts) + '"'


def mask(text: str) -> tuple[str, dict[str, str]]:
    """`text` with a word for each placeholder, and the placeholders by their words."""
    pieces = split(text)
    words = {f"{_WORD_PREFIX}{index}w": "{{" + tag + "}}" for index, tag in enumerate(pieces[1::2])}
    pieces[1::2] = words
    return "".join(pieces), words


def unmasked(text: str, patch: Patch) -> str:
    """`text`, which was made from `patch.masked`, with the placeholders back in it."""
    if patch.has_holes:
        text = re.sub(rf"(?m)^([ \t]*)#(?={WORD.pattern}[ \t\r]*$)", r"\1", text)
    return WORD.sub(lambda word: patch.words.get(word[0], word[0]), text)


class _Reader:
    def __init__(self, text: str, lookup: Lookup) -> None:
        self._patch = Patch(text)
        self._pieces = split(text)
        self._lookup = lookup
        self._values: dict[str, Value] = {}
        self._styles: dict[str, str] = {}

    def read(self) -> Patch:
        patch = self._patch
        masked = self._mask()
        if masked is None:
            patch.fault = f"is longer than {MAX_PATCH_LENGTH // 1024} KiB"
            return patch
        unknown = any(value.text is None for value in self._values.values())
        # A placeholder on a line of its own may stand for whole lines.
        commented = re.sub(rf"(?m)^([ \t]*)(?={WORD.pattern}[ \t\r]*$)", r"\1#", masked)
        parsed, patch.masked = self._parse(masked, commented)
        patch.has_holes = patch.masked != masked
        if patch.masked is None and not unknown:
            patch.fault = "is neither YAML nor JSON"
        elif parsed is not None:
            patch.tree = self._fitted(self._unmask(parsed, False), _SHAPE, "") or {}
        patch.is_exact = patch.is_exact and not patch.has_holes
        self._judge_values()
        return patch

    def _mask(self) -> str | None:
        texts, length = list(self._pieces), len(self._patch.text)
        for index in range(1, len(texts), 2):
            tag, value = texts[index], resolve(texts[index], self._lookup)
            if (length := length + len(value.text or "")) > MAX_PATCH_LENGTH:
                return None
            is_authors = not any(_is_syntax(origin.text) or not origin.text for origin in value.origins)
            if value.text is not None and is_authors and (not value.text or _is_syntax(value.text)):
                texts[index] = value.text
                continue
            word = texts[index] = f"{_WORD_PREFIX}{index}w"
            self._values[word], self._patch.words[word] = value, "{{" + tag + "}}"
            if value.text is None and not _HARMLESS.fullmatch(tag):
                self._patch.open_tags.append(tag)
        return "".join(texts) if length <= MAX_PATCH_LENGTH else None

    def _parse(self, *texts: str) -> tuple[object, str | None]:
        for text in dict.fromkeys(texts):
            if found := _parsed(text):
                self._styles = found[1]
                return found[0], text
        return None, None

    def _unmask(self, node: Any, is_amount: bool) -> Any:
        if not self._values:
            return node
        if isinstance(node, dict):
            return {
                self._text(key, is_amount): self._unmask(item, is_amount or key in (*SIDES, "sizeLimit"))
                for key, item in node.items()
            }
        if isinstance(node, list):
            return [self._unmask(item, False) for item in node]
        if not isinstance(node, str):
            return node
        text = self._text(node, is_amount)
        if self._styles.get(node) != "" or not isinstance(text, Traced) or text.is_deferred:
            return text
        if text.parameter and text.lstrip()[:1] in ("{", "[") and not is_amount:
            self._patch.read_as_syntax.append(text.parameter)
        scalar = text if is_amount else as_kubernetes_reads(text)
        return scalar if scalar is None or isinstance(scalar, int) else text

    def _text(self, masked: str, is_amount: bool) -> str:
        pieces = WORD.split(masked)
        words = pieces[1::2]
        if not words or any(word not in self._values for word in words):
            return masked
        values = [self._values[word] for word in words]
        if not is_amount and any(self._values[word].text is None and word in self._styles for word in words):
            # Out of double quotes, it could turn out to be a number or to hold a quote.
            self._patch.is_exact = False
        pieces[1::2] = [self._patch.words[word][2:-2] for word in words]
        # Argo may fill the names in a value such as "runs/{{workflow.uid}}", as it does everywhere else.
        return joined(pieces, values, as_text=is_amount)

    def _fitted(self, node: Any, shape: Any, where: str) -> Any:
        """`node` without what is not of the expected shape."""
        if isinstance(shape, dict) and isinstance(node, dict):
            fitted = {}
            for key, item in node.items():
                inner = shape.get(key, shape.get("*"))
                if inner is None or item is None:
                    fitted[key] = item
                elif (kept := self._fitted(item, inner, key if key in shape else where)) is not None:
                    fitted[key] = kept
            return fitted
        if isinstance(shape, list) and isinstance(node, list):
            items = (self._fitted(item, shape[0], f"an item of {where}") for item in node)
            return [item for item in items if item is not None]
        if isinstance(shape, tuple) and isinstance(node, shape):
            return node
        if isinstance(node, Traced) and node.is_deferred:
            self._patch.has_holes = True
            if where in SIDES:
                self._patch.open_sides[where] = str(node)
            elif where == "resources":
                self._patch.open_sides |= {side: f"{node}.{side}" for side in SIDES}
            elif where in ("", *_SHAPE):
                self._patch.masked = None
        elif isinstance(node, Traced) and node.parameter:
            self._patch.read_as_syntax.append(node.parameter)
        else:
            self._patch.fault = f"has the wrong type for {where}" if where else "is not a mapping"
        return None

    def _judge_values(self) -> None:
        patch = self._patch
        for value in self._values.values():
            # Of the parameters that make up a value, those that can be written as text are not to blame.
            to_blame = [origin for origin in value.origins if _is_syntax(origin.text)]
            if patch.is_exact and value.text is not None:
                to_blame = [origin for origin in to_blame if "{{" in origin.text] or to_blame
            for origin in to_blame or value.origins:
                if value.text is None:
                    # An expression may pick any part of a JSON value.
                    parts = [origin.text] if patch.has_holes else _leaves(origin.text)
                    if any(map(_is_syntax, parts)):
                        patch.read_as_syntax.append(origin.parameter)
                elif _is_syntax(value.text):
                    is_text = patch.is_exact and all(map(_HARMLESS.fullmatch, split(value.text)[1::2]))
                    (patch.needs_quoting if is_text else patch.read_as_syntax).append(origin.parameter)


@lru_cache(maxsize=16)
def _parsed(text: str) -> tuple[object, dict[str, str]] | None:
    """The tree, and the quotes around each word that is not in double quotes. Steps often share a patch."""
    if text.count("{") + text.count("[") < MAX_DEPTH:
        with suppress(orjson.JSONDecodeError):
            return orjson.loads(text), {}
    styles: dict[str, str] = {}
    try:
        tree = load_yaml(text)
        for token in yaml.scan(text, Loader=yaml.CSafeLoader) if _WORD_PREFIX in text else ():
            if isinstance(token, yaml.ScalarToken) and token.style != '"':
                styles |= dict.fromkeys(WORD.findall(token.value), token.style or "")
    except (Unreadable, yaml.YAMLError):
        return None
    return tree, styles


def _is_syntax(text: str) -> bool:
    if "{{" in text:
        pieces = split(text)
        text = "x".join(pieces[::2]) if all(map(_HARMLESS.fullmatch, pieces[1::2])) else text
    return _SYNTAX.search(text) is not None


def _leaves(text: str) -> Iterator[str]:
    try:
        waiting = [orjson.loads(text)]
    except orjson.JSONDecodeError:
        waiting = [text]
    while waiting:
        if isinstance(node := waiting.pop(), dict):
            waiting += [*node, *node.values()]
        elif isinstance(node, list):
            waiting += node
        elif isinstance(node, str):
            yield node
