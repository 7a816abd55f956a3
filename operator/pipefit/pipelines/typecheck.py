"""Checking the types in a pipeline once, so that the rest can read it plainly.

A fault names its place and never the text found there.
"""

from typing import Any

import orjson

from pipefit.api.model import Json
from pipefit.api.problems import FieldPath, Problem, Refusal, spell_path
from pipefit.api.reasons import Reason

# A mapping lists its fields, or has "*" for any key. A list gives its items. A tuple gives scalar types.
Shape = dict[str, "Shape"] | list["Shape"] | tuple[type, ...]

TEXT: Shape = (str,)
BOOLEAN: Shape = (bool,)

_MOST_REPORTED = 10


def shape_faults(value: object, shape: Shape) -> list[str]:
    """Fields that `shape` does not list may be anything."""
    found: list[str] = []
    _check(value, shape, (), found)
    return found


def broken(message: str, template: str | None = None) -> Refusal:
    return Refusal(Problem(Reason.INVALID_PIPELINE, message, ("spec", "pipeline"), template))


def part(node: Json, *path: str) -> Json:
    """The mapping at a checked path. One that is absent or null is empty."""
    for key in path:
        node = node.get(key) or {}
    return node


def value_at(node: Any, *path: str | int) -> Any:
    """For a path that has not been checked."""
    for key in path:
        node = node.get(key) if isinstance(node, dict) else None
    return node


def listed(node: Json, key: str) -> list[Json]:
    return node.get(key) or []


def replaced(node: Any, path: FieldPath, value: object) -> Json:
    """A copy that has `value` at `path`, or for None lacks that key. All else is shared with `node`."""
    key: Any = path[0]
    copy: Json = node.copy()
    if len(path) > 1:
        copy[key] = replaced(node[key] if isinstance(key, int) else part(node, key), path[1:], value)
    elif value is None:
        copy.pop(key, None)
    else:
        copy[key] = value
    return copy


def with_annotation(holder: Json, key: str, text: str | None) -> Json:
    """None removes it, and whatever that leaves empty."""
    annotations = replaced(part(holder, "metadata", "annotations"), (key,), text)
    metadata = replaced(part(holder, "metadata"), ("annotations",), annotations or None)
    return replaced(holder, ("metadata",), metadata or None)


def annotation_json(value: object, *, sort_keys: bool = True) -> str:
    """With `{{` escaped, or Argo would fill the placeholders in it."""
    text = orjson.dumps(value, option=orjson.OPT_SORT_KEYS if sort_keys else None).decode()
    return text.replace("{{", "{\\u007b")


def _check(value: Any, shape: Shape, path: FieldPath, found: list[str]) -> None:
    if isinstance(shape, dict) and isinstance(value, dict):
        any_key = shape.get("*")
        for key, item in value.items() if shape else ():
            inner = shape.get(key, any_key)
            if inner is None or (isinstance(inner, tuple) and type(item) in inner):
                continue
            # A field may be null. An entry of a map may not.
            if item is not None or key not in shape or key == "*":
                _check(item, inner, (*path, key), found)
    elif isinstance(shape, list) and isinstance(value, list):
        for index, item in enumerate(value if shape else ()):
            _check(item, shape[0], (*path, index), found)
    elif not (isinstance(shape, tuple) and type(value) in shape) and len(found) < _MOST_REPORTED:
        found.append(f"{spell_path(path)} is not {_described(shape)}")


def _described(shape: Shape) -> str:
    if not isinstance(shape, tuple):
        return "a list" if isinstance(shape, list) else "a mapping"
    return "text" if shape == TEXT else "true or false" if shape == BOOLEAN else "text or a number"
