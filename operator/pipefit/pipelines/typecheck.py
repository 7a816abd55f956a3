"""Checking the types in a pipeline once, so that the rest can read it plainly.

A fault names its place and never the text found there.
"""

from typing import Any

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
