"""The digest of what defines a run. A different digest starts a new attempt.

A change to the digest of any existing spec would start that run again on upgrade, so tests pin it. It reads
the raw spec, not the model: it must work for an invalid spec, and must not move when a model gains a field.
"""

import hashlib
import json

from pipefit.api.model import Json, number_as_text
from pipefit.api.quantity import amount_of

_DEFINING_FIELDS = (
    "pipeline",
    "parameters",
    "resources",
    "steps",
    "serviceAccountName",
    "entrypoint",
    "kubeflow",
    "cache",
    "capture",
    "activeDeadlineSeconds",
    "rerunToken",
    "retryToken",
)
_SIZES, _TOKENS = ("resources", "steps"), ("rerunToken", "retryToken")


def definition_hash(spec: Json) -> str:
    """Equal for specs that differ only in spelling: 1Gi and 1024Mi, cpu and requests.cpu, {} and absent."""
    return short_digest(_canonical(spec))


def part_hashes(spec: Json) -> dict[str, str]:
    """Of `sizes`, of each token, and of the `work` that all other fields define. An unset part has none."""
    fields = _canonical(spec)
    parts = {token: fields.pop(token, None) for token in _TOKENS}
    parts["sizes"] = {name: fields.pop(name) for name in _SIZES if name in fields}
    return {name: short_digest(part) for name, part in (parts | {"work": fields}).items() if part}


def short_digest(part: object) -> str:
    return hashlib.sha256(json.dumps(part, sort_keys=True, separators=(",", ":")).encode()).hexdigest()[:16]


def _canonical(spec: Json) -> Json:
    fields = {name: spec.get(name) for name in _DEFINING_FIELDS}
    fields["pipeline"] = _source(spec.get("pipeline") or {})
    fields["parameters"] = {
        name: number_as_text(value) for name, value in (spec.get("parameters") or {}).items()
    }
    fields["resources"] = _size(spec.get("resources") or {})
    fields["steps"] = {key: _size(size) for key, size in (spec.get("steps") or {}).items()}
    fields["capture"] = sorted(set(spec.get("capture") or []))
    fields |= {token: number_as_text(spec.get(token)) or None for token in _TOKENS}
    # An empty `kubeflow` still chooses the backend.
    fields["kubeflow"] = None if spec.get("kubeflow") is None else [spec["kubeflow"]]
    return _present(fields)


def _present(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value not in (None, {}, [])}


def _source(source: Json) -> Json:
    if reference := source.get("workflowTemplateRef"):
        return source | {"workflowTemplateRef": {name: value for name, value in reference.items() if value}}
    return source


def _amount(value: object) -> object:
    return value if (amount := amount_of(value)) is None else str(amount)


def _size(size: Json) -> Json:
    canonical = dict(size)
    for side in ("requests", "limits"):
        canonical[side] = {name: _amount(value) for name, value in (size.get(side) or {}).items()}
    for name in ("cpu", "memory"):
        if name in size and name not in canonical["requests"]:
            canonical["requests"][name] = _amount(canonical.pop(name))
    for name in ("gpu", "sharedMemory"):
        canonical[name] = _amount(size.get(name))
    if retry := size.get("oomRetry"):
        canonical["oomRetry"] = [_amount(retry.get("maxMemory")), _amount(retry.get("factor", 2))]
        canonical["oomRetry"] += ["never in place"] * (retry.get("inPlace") is False)
    canonical["fallback"] = [_size(each or {}) for each in size.get("fallback") or ()]
    canonical["byInput"] = [_size(each or {}) for each in size.get("byInput") or ()]
    canonical["match"] = {name: number_as_text(text) for name, text in (size.get("match") or {}).items()}
    return _present(canonical)
