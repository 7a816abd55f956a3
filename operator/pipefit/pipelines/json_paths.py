"""Reading a pipeline's JSON by path, and copies of it with one field changed."""

from typing import Any

import orjson

from pipefit.api.model import Json
from pipefit.api.problems import FieldPath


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
