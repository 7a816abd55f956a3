"""Kubernetes' strategic merge, which Argo uses for patches, templateDefaults and workflowTemplateRef.

Nothing here changes its arguments: parsed pipelines are shared between runs.
"""

from collections.abc import Mapping
from typing import Any

from pipefit.api.model import Json

# The lists that are merged item by item, and the field that identifies an item. Others are replaced.
POD_KEYS = {
    **dict.fromkeys(("containers", "initContainers", "volumes", "env", "imagePullSecrets"), "name"),
    "resourceClaims": "name",
    "volumeMounts": "mountPath",
    "hostAliases": "ip",
}
WORKFLOW_KEYS = {
    **dict.fromkeys(("templates", "sidecars", "parameters", "artifacts", "tasks"), "name"),
    **{field: key for field, key in POD_KEYS.items() if field != "containers"},
    "tolerations": "key",
}
TEMPLATE_TYPES = (
    *("container", "containerSet", "steps", "dag", "script"),
    *("resource", "data", "suspend", "http", "plugin"),
)

_DIRECTIVE = "$patch"


def named(items: list[Json], name: str) -> Json:
    return next((item for item in items if item.get("name") == name), {})


def type_of(template: Json) -> str | None:
    return next((kind for kind in TEMPLATE_TYPES if template.get(kind) is not None), None)


def apply_patch(base: Json, patch: Json) -> Json:
    """A podSpecPatch, in which null deletes."""
    return _merge(base, patch, POD_KEYS, "delete")


def join_patches(first: Json, second: Json) -> Json:
    """One patch that does what the two do in turn."""
    return _merge(first, second, POD_KEYS, "keep")


def lay_over(weaker: Json, stronger: Json) -> Json:
    """Two parts of Workflows. Argo reads both into typed fields first, so null means "not set"."""
    return _merge(weaker, stronger, WORKFLOW_KEYS, "ignore")


def with_defaults(template: Json, defaults: Json) -> Json:
    if not defaults:
        return template
    kind = type_of(template)
    return lay_over({k: v for k, v in defaults.items() if k == kind or k not in TEMPLATE_TYPES}, template)


def _merge(base: Json, patch: Json, keys: Mapping[str, str], nulls: str) -> Json:
    merged = {} if nulls == "delete" and patch.get(_DIRECTIVE) in ("replace", "delete") else dict(base)
    for field, value in patch.items():
        held = merged.get(field)
        if nulls == "delete" and (value is None or field.startswith("$")):
            merged.pop(field, None)
        elif nulls == "ignore" and value in (None, "", []):
            merged.setdefault(field, value)
        elif isinstance(value, dict):
            merged[field] = _merge(held if isinstance(held, dict) else {}, value, keys, nulls)
        # With nothing to merge into, Argo takes a list as it is, even if a key repeats in it.
        elif (
            field in keys
            and _are_mappings(value)
            and _are_mappings(held or [])
            and (held or nulls != "ignore")
        ):
            merged[field] = _merge_items(held or [], value, keys[field], keys, nulls)
        else:
            merged[field] = value
    return merged


def _merge_items(
    base: list[Json], patch: list[Json], key: str, keys: Mapping[str, str], nulls: str
) -> list[Json]:
    """Where a key repeats in `base`, the first item with it is edited and all are deleted."""
    items = {} if nulls == "delete" and {_DIRECTIVE: "replace"} in patch else dict(enumerate(base))
    positions: dict[str, list[int]] = {}
    for position, item in items.items():
        positions.setdefault(str(item.get(key)), []).append(position)
    for unused, item in enumerate(patch, len(base)):
        identity = str(item.get(key))
        if nulls == "delete" and (item.get(_DIRECTIVE) == "delete" or item == {_DIRECTIVE: "replace"}):
            for position in positions.pop(identity, ()):
                del items[position]
        else:
            first = positions.setdefault(identity, [unused])[0]
            items[first] = _merge(items.get(first, {}), item, keys, nulls)
    return list(items.values())


def _are_mappings(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)
