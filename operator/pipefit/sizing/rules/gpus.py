"""What `gpu` and `gpuResource` mean for one step."""

from collections.abc import Iterator
from dataclasses import replace

from pipefit.api.model import Json
from pipefit.api.names import DEFAULT_GPU_RESOURCE
from pipefit.api.problems import quote
from pipefit.api.quantity import amount_of
from pipefit.sizing.compiled_step import CompiledStep, Decision
from pipefit.sizing.devices import claims_gpu, is_gpu, is_gpu_or_share, is_share, may_be_gpu
from pipefit.sizing.findings import Findings
from pipefit.sizing.plan import Rank, Setting, SizeSettings, disagreement

# What the KFP v1 compiler leaves as the key when a GPU count is a parameter.
VENDOR_KEYS = {"nvidia": DEFAULT_GPU_RESOURCE, "amd": "amd.com/gpu"}
# Images built for CUDA set this to "all", which shows a container without GPUs every GPU of its node.
HIDING_VARIABLE = {"name": "NVIDIA_VISIBLE_DEVICES", "value": "none"}

_HIDING_VALUES = {"NVIDIA_VISIBLE_DEVICES": ("none", "void", ""), "CUDA_VISIBLE_DEVICES": ("none", "-1", "")}


def hides_gpus(variable: Json) -> bool:
    hiding = _HIDING_VALUES.get(str(variable.get("name")), ())
    return not variable.get("valueFrom") and str(variable.get("value") or "") in hiding


def is_zero(value: str) -> bool:
    return amount_of(value) == 0


def asks_for_gpu(step: CompiledStep, named: str | None) -> bool:
    """By value or by placeholder, even one that is filled with 0. `named` is the run's gpuResource."""
    return any(map(claims_gpu, step.claims.values())) or any(
        (is_gpu_or_share(resource) or resource == named)
        and (f"{side}.{resource}" in step.placeholders or not is_zero(value))
        for side, block in (("requests", step.resources.requests), ("limits", step.resources.limits))
        for resource, value in block.items()
    )


def gpu_keys(asked: SizeSettings) -> list[str]:
    """The settings that hand out GPUs. A pasted `limits` block does so as much as `gpu`."""
    return [
        key
        for key, setting in asked.settings.items()
        if (
            key == "gpu"
            or (key.startswith(("requests.", "limits.")) and is_gpu_or_share(key.partition(".")[2]))
        )
        and not is_zero(setting.value)
    ]


def gpu_limits(
    asked: SizeSettings, inherited: dict[str, str], step: CompiledStep, findings: Findings
) -> dict[str, Setting]:
    """The run's limits, with `gpu` and `gpuResource` turned into limits too. A limit of 0 removes a GPU."""
    limits = asked.under("limits")
    count, named = asked.settings.get("gpu"), asked.settings.get("gpuResource")
    cause = count or named
    if cause is None:
        return limits
    current = {name: found.value for name, found in limits.items() if is_gpu(name)}
    current |= {name: value for name, value in inherited.items() if is_gpu(name) and name not in current}
    in_use = [name for name, value in current.items() if not is_zero(value)]
    stronger = {name for name in current if name in limits and limits[name].strength >= cause.strength}
    if count is None:
        # A new name for the GPUs that the step has.
        if not in_use or stronger:
            return limits
        count = replace(cause, value=current[in_use[0]])
    elif any(limits[name].strength > count.strength and name in in_use for name in stronger):
        count = replace(count, value="0")
    elif not (in_use or named or is_zero(count.value)) and any(map(claims_gpu, step.claims.values())):
        return limits  # No node offers the same GPUs in both ways.
    device = named.value if named else next(iter(in_use or current), DEFAULT_GPU_RESOURCE)
    if not named and device in stronger and limits[device].strength == count.strength:
        device = next((name for name in current if name not in stronger), DEFAULT_GPU_RESOURCE)
    if "gpu" in asked.settings and device in limits and _are_rivals(limits[device], cause):
        findings.refuse(disagreement(limits[device], cause, step.name))
    changes = {name: replace(count, value="0") for name in current} | {device: count}
    for name in filter(is_share, inherited):
        if name not in limits and (is_zero(count.value) or _vendor(name) != _vendor(device)):
            changes[name] = replace(count, value="0")
    return limits | {name: setting for name, setting in changes.items() if name not in stronger}


def gpu_warnings(decision: Decision, asked: SizeSettings) -> Iterator[str]:
    """Kubernetes accepts these pods, and they then wait for ever or hold devices that were not meant."""
    limits, decided_by, compiled = decision.resources.limits, decision.decided_by, decision.step.resources
    kinds = [name for name, count in limits.items() if is_gpu(name) and not is_zero(count)]
    added = [name for name in kinds if name not in compiled.limits]
    kept = [name for name in kinds if f"limits.{name}" not in decided_by and name not in added]
    if kept and (source := next(filter(None, (decided_by.get(f"limits.{name}") for name in added)), None)):
        text = f"{source} adds a second kind of GPU to its {quote(kept[0])}"
        yield f"{text}; to replace that, write gpu and gpuResource"
    if (count := asked.settings.get("gpu")) is None:
        return
    for name in decision.step.claims:
        yield f"{count.source} does not change its resource claim {quote(name)}; edit the claim's template"
    if "gpuResource" in asked.settings:
        return
    for name, value in (compiled.requests | compiled.limits).items() if added or not kinds else ():
        if is_share(name) and name not in limits and added:
            yield (
                f"{count.source} replaces its share {quote(name)} by whole {added[0]}; to keep sharing, "
                "set that share under limits"
            )
        elif may_be_gpu(name) and f"limits.{name}" not in decided_by and not is_zero(value):
            yield f"{count.source} leaves its {quote(name)} alone; if that is its GPU, name it in gpuResource"


def _are_rivals(one: Setting, other: Setting) -> bool:
    """Two keys of spec.steps, of equal rank, give different amounts."""
    are_equals = one.rank == other.rank != Rank.RUN and one.in_fallback == other.in_fallback
    return are_equals and one.field[:3] != other.field[:3] and amount_of(one.value) != amount_of(other.value)


def _vendor(resource: str) -> str:
    return resource.partition("/")[0]
