"""Where the nodes, anchors and aliases of a YAML document stand in its text."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml


class Spot(NamedTuple):
    """An anchor or an alias, and what surrounds it."""

    token: Any
    # Of the innermost block collection.
    indent: int
    in_flow: bool
    after_dash: bool


def anchors_and_aliases(text: str) -> Iterator[Spot]:
    # Of each open collection. None for one in [] or {}.
    columns: list[int | None] = [0]
    previous = None
    for token in yaml.scan(text, Loader=yaml.CSafeLoader):
        if isinstance(token, yaml.BlockMappingStartToken | yaml.BlockSequenceStartToken):
            columns.append(token.start_mark.column)
        elif isinstance(token, yaml.FlowMappingStartToken | yaml.FlowSequenceStartToken):
            columns.append(None)
        elif isinstance(token, yaml.BlockEndToken | yaml.FlowMappingEndToken | yaml.FlowSequenceEndToken):
            columns.pop()
        elif isinstance(token, yaml.AnchorToken | yaml.AliasToken):
            indent = next(column for column in reversed(columns) if column is not None)
            yield Spot(token, indent, columns[-1] is None, isinstance(previous, yaml.BlockEntryToken))
        previous = token


def child(node: yaml.Node, key: str | int) -> tuple[yaml.Node, yaml.Node] | None:
    """With the node that holds it, which may be one that a merge key brings in."""
    if isinstance(node, yaml.SequenceNode) and isinstance(key, int):
        return (node, node.value[key]) if key < len(node.value) else None
    for name, held in reversed(node.value) if isinstance(node, yaml.MappingNode) else ():
        if name.value == key:
            return node, held
        if name.value == "<<":
            for merged in held.value if isinstance(held, yaml.SequenceNode) else [held]:
                if found := child(merged, key):
                    return found
    return None


def aliased_nodes(node: Any, seen: set[int]) -> Iterator[yaml.Node]:
    """What each alias stands for, in the order of the text."""
    if id(node) in seen:
        yield node
        return
    seen.add(id(node))
    for entry in node.value if isinstance(node, yaml.CollectionNode) else ():
        for child in entry if isinstance(entry, tuple) else [entry]:
            yield from aliased_nodes(child, seen)


def start_of(node: Any) -> int:
    return int(node.start_mark.index)


def end_of(node: Any, text: str) -> int:
    """After its last character. The parser lets a block run on to whatever comes next."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    end = int(node.end_mark.index)
    is_block = getattr(node, "style", None) in ("|", ">")
    return end - 1 if is_block and text[end - 1] == "\n" else end
