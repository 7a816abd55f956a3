"""Adding to a podSpecPatch whose text must stay as it is, because Argo builds part of it at run time.

The additions go at the end of the list or mapping that they belong to. Kubernetes merges a patch's items in
order, so a second entry for a container wins over the first.
"""

from collections.abc import Iterator

import yaml

from pipefit.api.model import Json
from pipefit.pipelines.argo.language.merging import join_patches
from pipefit.pipelines.argo.language.patches import Patch, dump_patch, unmasked
from pipefit.pipelines.json_paths import listed


def append_to_patch(patch: Patch, additions: Json) -> str | None:
    """None if the text has no place for them."""
    if _already_does(patch, additions):
        return patch.text
    if patch.masked is None:
        return None
    text = patch.masked if patch.masked.endswith("\n") else patch.masked + "\n"
    for field, value in additions.items():
        if (longer := _append(text, field, value)) is None:
            return None
        text = longer
    return unmasked(text, patch)


def _already_does(patch: Patch, additions: Json) -> bool:
    """A container's first entry may be the one with the holes, so only later ones count."""
    entries = listed(patch.tree, "containers")
    names = [entry.get("name") for entry in entries]
    if patch.has_holes:
        entries = [entry for position, entry in enumerate(entries) if entry.get("name") in names[:position]]
    certain = join_patches({}, patch.tree | {"containers": entries})
    return join_patches(certain, additions) == certain


def _append(text: str, field: str, value: Json | list[Json]) -> str | None:
    try:
        root = yaml.compose(text, Loader=yaml.CSafeLoader)
    except yaml.YAMLError:
        return None
    if root is None:
        return f"{text}{field}: {dump_patch(value)}\n"
    if not isinstance(root, yaml.MappingNode):
        return None
    held = next((node for key, node in reversed(root.value) if key.value == field), None)
    if held is None:
        return _extend(text, root, {field: value})
    if not isinstance(held, yaml.SequenceNode if isinstance(value, list) else yaml.MappingNode):
        return None
    return _extend(text, held, value)


def _extend(text: str, node: yaml.CollectionNode, value: Json | list[Json]) -> str:
    end: int = node.end_mark.index
    if node.flow_style:
        before = text[: end - 1]
        comma = "" if before.rstrip()[-1] in "[{," else ", "
        return before + comma + dump_patch(value)[1:-1] + text[end - 1 :]
    # A block ends where the next thing starts, which may be partway along a line.
    end = text.rfind("\n", 0, end) + 1
    lines = (" " * node.start_mark.column + line + "\n" for line in _lines(value))
    return text[:end] + "".join(lines) + text[end:]


def _lines(value: Json | list[Json]) -> Iterator[str]:
    if isinstance(value, list):
        return (f"- {dump_patch(item)}" for item in value)
    return (f"{dump_patch(key)}: {dump_patch(item)}" for key, item in value.items())
