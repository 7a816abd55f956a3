"""From JSON text to values, under the same limits as YAML.

JSON is nearly YAML, but not quite: libyaml refuses escaped emoji, long keys and several objects in a row,
all of which kubectl takes. What is not clean JSON is left to the YAML reader, which words the errors.
"""

import json
import re
from typing import Any

from pipefit.pipelines.packages.limits import MAX_DEPTH, MAX_VALUES, TOO_DEEP, TOO_MANY, Budget, Unreadable
from pipefit.pipelines.packages.scalars import json_number

# The closing quote is optional so that an unfinished string is scanned once, not once for each quote in it.
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_SPACE = re.compile(r"\s*")
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def parse_json(text: str, budget: Budget) -> list[Any] | None:
    """The documents, or None if the text is not a run of JSON objects and arrays."""
    if not re.match(r"\s*+[{\[]", text):
        return None
    structure, strings = _STRING.subn("", text, count=MAX_VALUES + 1)
    if strings > MAX_VALUES or sum(map(structure.count, "{[,:")) > 2 * MAX_VALUES:
        raise Unreadable(TOO_MANY)
    decoder = json.JSONDecoder()
    found, end = [], 0
    try:
        while (start := _skip_space(text, end)) < len(text):
            if text[start] not in "{[":
                return None
            value, end = decoder.raw_decode(text, start)
            found.append(value)
        return [_checked(value, budget, 1) for value in found]
    except Unreadable:
        raise
    except RecursionError:
        raise Unreadable(TOO_DEEP) from None
    except (ValueError, OverflowError):
        return None


def _skip_space(text: str, position: int) -> int:
    match = _SPACE.match(text, position)
    return match.end() if match else position


def _checked(value: Any, budget: Budget, depth: int) -> Any:
    if isinstance(value, str):
        budget.spend(1, len(value))
        return value if value.isascii() else _LONE_SURROGATE.sub("\ufffd", value)
    budget.spend(1, 0)
    if isinstance(value, dict | list) and depth > MAX_DEPTH:
        raise Unreadable(TOO_DEEP)
    if isinstance(value, dict):
        return {_checked(k, budget, depth): _checked(v, budget, depth + 1) for k, v in value.items()}
    if isinstance(value, list):
        return [_checked(item, budget, depth + 1) for item in value]
    if value is None or isinstance(value, bool):
        return value
    if value != value or abs(value) == float("inf"):
        raise Unreadable("JSON has no infinity and no NaN; put the value in quotes")
    return json_number(value)
