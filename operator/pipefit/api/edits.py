"""Changes of sizes and parameters, laid over a spec."""

from itertools import zip_longest

from pipefit.api.model import Json
from pipefit.api.names import DEFAULT_GPU_RESOURCE

_SIDES = ("requests", "limits")


def edited(spec: Json, changes: Json) -> Json:
    """A parameter is replaced whole and a size key by key. None removes.

    A `byInput` is replaced whole too, unless an entry has no `match`: then each edits the case at its place.
    """
    result = spec | changes
    if "parameters" in changes:
        result["parameters"] = _present(spec.get("parameters", {}) | changes["parameters"])
    if "resources" in changes:
        result["resources"] = _resized(spec.get("resources"), changes["resources"])
    if "steps" in changes:
        before = spec.get("steps", {})
        sizes = {key: _resized(before.get(key), size) for key, size in changes["steps"].items()}
        result["steps"] = _present(before | sizes)
    return _present(result)


def merge_patch(before: Json, after: Json) -> Json:
    """Only what differs, so that someone else's edit of another field survives."""
    patch: Json = dict.fromkeys(before.keys() - after.keys())
    for key, value in after.items():
        if isinstance(value, dict) and isinstance(before.get(key), dict):
            if inner := merge_patch(before[key], value):
                patch[key] = inner
        # Python holds that True == 1.
        elif key not in before or repr(before[key]) != repr(value):
            patch[key] = value
    return patch


def sets_resource(size: Json, resource: str) -> bool:
    """A profile may set any."""
    name = _gpu_name(size) if resource == "gpu" else resource
    return "profile" in size or resource in size or any(name in (size.get(side) or ()) for side in _SIDES)


def _gpu_name(size: Json) -> str:
    return str(size.get("gpuResource") or DEFAULT_GPU_RESOURCE)


def _resized(before: Json | None, change: object) -> object:
    if not isinstance(change, dict):
        return change
    size = {key: dict(value) if isinstance(value, dict) else value for key, value in (before or {}).items()}
    # `cpu` and `requests.cpu` are one setting, and having both is an error.
    spellings = [(name, "requests", name) for name in ("cpu", "memory")]
    spellings += [("gpu", side, _gpu_name(size | change)) for side in _SIDES]
    for short, side, name in spellings:
        if short in change:
            size.get(side, {}).pop(name, None)
        if name in (change.get(side) or ()):
            size.pop(short, None)
    for key, value in change.items():
        if key == "byInput" and _edits_cases(value):
            value = [_resized(held, edit or {}) for held, edit in zip_longest(size.get(key, ()), value)]
        size[key] = _present(size.get(key, {}) | value) if isinstance(value, dict) else value
    return {key: value for key, value in _present(size).items() if value != {}}


def _edits_cases(cases: object) -> bool:
    return isinstance(cases, list) and any(isinstance(case, dict) and "match" not in case for case in cases)


def _present(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if value is not None}
