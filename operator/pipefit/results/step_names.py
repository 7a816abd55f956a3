"""How steps are named in status: by the path that `spec.steps` uses, plus the loop item, as in `train(0:a)`.

Argo removes parentheses from an item's text, so whatever stands between a pair of them is an item, even if it
holds a slash or a dot.
"""

import hashlib
import re

_MAX_ITEM_LENGTH = 40
_MAX_NAME_LENGTH = 200

_ITEM = re.compile(r"\((\d+)(?::([^()]*))?\)")
_DIGITS = re.compile(r"([0-9]+)")
_SEGMENT = re.compile(r"(?:\([^()]*\)|[^/])+")


def join_name(group: str, name: str) -> str:
    """The path of a group's member, kept short however long the items are and however deep it lies."""
    name = _ITEM.sub(_short_item, name) if "(" in name else name
    path = f"{group}/{name}" if group else name
    if len(path) <= _MAX_NAME_LENGTH:
        return path
    digest = hashlib.sha256(path.encode()).hexdigest()[:10]
    return f"...{digest}/{name[-(_MAX_NAME_LENGTH - 14) :]}"


def split_name(name: str) -> list[str]:
    return _SEGMENT.findall(name) or [name]


def without_items(name: str) -> str:
    """What all of a loop's items have in common: `loop(2:c)/train` gives `loop/train`."""
    return _ITEM.sub("", name)


def with_indexes_only(name: str) -> str:
    """`loop(2:c)/train` gives `loop(2)/train`."""
    return _ITEM.sub(r"(\1)", name)


def is_loop_item(name: str) -> bool:
    return _ITEM.search(name) is not None


def is_handler(name: str) -> bool:
    """Exit handlers and hooks are named after what triggers them. No task's name has a dot."""
    path = without_items(name)
    return "." in path.removeprefix("...") or path.partition("/")[0] == "onExit"


def size_key(name: str, template: str | None) -> str:
    """The key of `spec.steps` that sizes this step."""
    return template if template and (is_handler(name) or name.startswith("...")) else without_items(name)


def natural_order(name: str) -> list[str]:
    """A sort key that puts item 2 before item 10."""
    return [part.zfill(12) if part.isdigit() else part for part in _DIGITS.split(name)]


def _short_item(match: re.Match[str]) -> str:
    if match[2] is None:
        return match[0]
    if not (item := match[2][:_MAX_ITEM_LENGTH]).isprintable():
        item = "".join(c if c.isprintable() else " " for c in item)
    return f"({match[1]}:{item}{'...' if len(match[2]) > _MAX_ITEM_LENGTH else ''})"
