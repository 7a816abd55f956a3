"""The checks on one size that need no pipeline. The admission policy makes the same ones in CEL."""

import re
from collections.abc import Iterator

from pipefit.api.checks.resources import (
    is_extended,
    must_equal_limit,
    name_fault,
    quantity_fault,
)
from pipefit.api.names import DEFAULT_GPU_RESOURCE, DOMAIN_PATTERN, LABEL_PATTERN
from pipefit.api.problems import FieldPath, Problem, quote, spell_path
from pipefit.api.quantity import parse_quantity
from pipefit.api.reasons import Reason
from pipefit.api.size import AUTO, MAX_PATTERN_LENGTH, ProfileSize, Size
from pipefit.api.spec import MAX_LISTED_SIZES

AUTOMATIC_FIELDS = ["cpu", "memory", "requests.cpu", "requests.memory"]
ONLY_REQUESTS_ARE_AUTO = "works only for cpu and memory, and not in limits; write an amount"
NO_RUN_WIDE_REPLICAS = "spec.resources leaves workloads alone; move it to spec.steps, under STEP or STEP/ROLE"
TOO_MANY_FALLBACKS = (
    f"fallback sizes, and a run may have {MAX_LISTED_SIZES}; let steps share a list through a glob"
)
TOO_MANY_CASES = (
    f"cases of byInput and fallback sizes, and a run may have {MAX_LISTED_SIZES}; let them share a glob"
)
NO_RUN_WIDE_CASES = "each step has inputs of its own; move it to spec.steps, under the step"

_Fault = tuple[FieldPath, str | None]


def check_size(size: ProfileSize, field: FieldPath) -> list[Problem]:
    faults = [*_value_faults(size), *_conflicts(size), *_placement_faults(size)]
    if field == ("spec", "resources") and isinstance(size, Size) and size.replicas:
        faults.append((("replicas",), NO_RUN_WIDE_REPLICAS))
    if field == ("spec", "resources") and isinstance(size, Size) and size.by_input:
        faults.append((("byInput",), NO_RUN_WIDE_CASES))
    for index, case in enumerate(size.by_input if isinstance(size, Size) else ()):
        too_long = f"it has over {MAX_PATTERN_LENGTH} characters; shorten it with *"
        names = (name for name, pattern in case.match.items() if len(pattern) > MAX_PATTERN_LENGTH)
        faults += [(("byInput", index, "match", name), too_long) for name in names]
    return [Problem(Reason.INVALID_RESOURCES, text, field + path) for path, text in faults if text]


def _value_faults(size: ProfileSize) -> Iterator[_Fault]:
    amounts: list[tuple[FieldPath, str, str | None]] = [
        (("cpu",), "cpu", size.cpu),
        (("memory",), "memory", size.memory),
        (("gpu",), DEFAULT_GPU_RESOURCE, size.gpu),
        (("sharedMemory",), "memory", size.shared_memory),
        (("oomRetry", "maxMemory"), "memory", size.oom_retry.max_memory if size.oom_retry else None),
    ]
    for path, resource, value in amounts:
        if value is not None:
            yield path, _amount_fault(path, resource, value)
    for side, block in (("requests", size.requests), ("limits", size.limits)):
        for resource, value in block.items():
            yield (side, resource), name_fault(resource) or _amount_fault((side, resource), resource, value)
    if (name := size.gpu_resource) is not None:
        no_device = f"{quote(name)} is not a device; use a name with a domain, such as amd.com/gpu"
        yield ("gpuResource",), name_fault(name) or (None if is_extended(name) else no_device)


def _amount_fault(path: FieldPath, resource: str, value: str) -> str | None:
    if value.strip().lower() != AUTO:
        return quantity_fault(resource, value)
    if spell_path(path) not in AUTOMATIC_FIELDS:
        return f"{quote(value)} {ONLY_REQUESTS_ARE_AUTO}"
    return None if value == AUTO else f"{quote(value)} is not a Kubernetes quantity; did you mean {AUTO}?"


def _conflicts(size: ProfileSize) -> Iterator[_Fault]:
    requests: list[tuple[FieldPath, str, str]] = [
        (("requests", resource), resource, value) for resource, value in size.requests.items()
    ]
    for resource, value in (("cpu", size.cpu), ("memory", size.memory)):
        if value is None:
            continue
        requests.append(((resource,), resource, value))
        if resource in size.requests:
            yield (resource,), f"{quote(value)} is short for requests.{resource}, also set; keep one of them"

    device = size.gpu_resource or DEFAULT_GPU_RESOURCE
    if size.gpu is not None and device in size.requests | size.limits:
        yield ("gpu",), f"{quote(size.gpu)} counts {device}, also set in requests or limits; keep one of them"

    for path, resource, request in requests:
        if _differs(resource, request, limit := size.limits.get(resource), above=True):
            yield path, f"{quote(request)} is above the limit {quote(limit)}; lower it or raise the limit"
        elif must_equal_limit(resource) and _differs(resource, request, limit, above=False):
            yield path, f"{quote(request)} must equal the limit {quote(limit)}; set only the limit"
        if resource == "memory" and size.oom_retry:
            ceiling = size.oom_retry.max_memory
            if _differs(resource, request, ceiling, above=True):
                yield path, f"{quote(request)} is above oomRetry.maxMemory {quote(ceiling)}; raise maxMemory"


def _differs(resource: str, request: str, bound: str | None, *, above: bool) -> bool:
    """False where either amount is faulty in itself: that has been reported already."""
    if bound is None or quantity_fault(resource, request) or quantity_fault(resource, bound):
        return False
    excess = parse_quantity(request) - parse_quantity(bound)
    return excess > 0 if above else excess < 0


def _placement_faults(size: ProfileSize) -> Iterator[_Fault]:
    for key, value in size.node_selector.items():
        yield ("nodeSelector", key), label_fault(key, value)
    for index, toleration in enumerate(size.tolerations):
        path = ("tolerations", index)
        if toleration.key:
            yield path, label_fault(toleration.key, toleration.value or "")
        elif toleration.operator != "Exists":
            yield path, "it has no key; add one, or set operator: Exists to tolerate every taint"
        if toleration.operator == "Exists" and toleration.value:
            yield path, f"operator Exists takes no value; remove {quote(toleration.value)} or use Equal"
        if toleration.toleration_seconds is not None and toleration.effect != "NoExecute":
            yield path, "tolerationSeconds needs effect: NoExecute; set that or remove it"


def label_fault(key: str, value: str) -> str | None:
    advice = "use up to 63 letters, digits, '-', '_' and '.'"
    if len(key) > 317 or not re.fullmatch(f"(?:{DOMAIN_PATTERN}/)?{LABEL_PATTERN}", key):
        return f"{quote(key)} is not a label key; {advice}, after an optional domain and '/'"
    if value and not re.fullmatch(LABEL_PATTERN, value):
        return f"{quote(value)} is not a label value; {advice}"
    return None
