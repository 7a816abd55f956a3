"""Which resource names are GPUs, and what `gpu` and `gpuResource` mean for one step."""

import re
from dataclasses import replace

from pipefit.api.names import DEFAULT_GPU_RESOURCE
from pipefit.api.quantity import QuantityError, parse_quantity
from pipefit.sizing.compiled_step import CompiledStep, is_deferred
from pipefit.sizing.plan import Setting, Wishes

# What the KFP v1 compiler leaves as the key when a GPU count is a parameter.
VENDOR_KEYS = {"nvidia": DEFAULT_GPU_RESOURCE, "amd": "amd.com/gpu"}
# Images built for CUDA set this to "all", which shows a container without GPUs every GPU of its node.
HIDING_VARIABLE = {"name": "NVIDIA_VISIBLE_DEVICES", "value": "none"}

_GPU_NAME = re.compile(
    r"[^/]+/v?gpu([.]shared)?|nvidia[.]com/(mig-.+|gpu[.].+)|gpu[.]intel[.]com/(i915|xe)|nvidia|amd"
)


def is_gpu(resource: str) -> bool:
    """A name left to run time counts: pipelines do that for the GPU's vendor and for nothing else."""
    return is_deferred(resource) or _GPU_NAME.fullmatch(resource) is not None


def is_zero(value: str) -> bool:
    try:
        return parse_quantity(value) == 0
    except QuantityError:
        return False


def asks_for_gpu(step: CompiledStep, named: str | None) -> bool:
    """By value or by placeholder, even one that is filled with 0. `named` is the run's gpuResource."""
    return any(
        (is_gpu(resource) or resource == named)
        and (f"{side}.{resource}" in step.placeholders or not is_zero(value))
        for side, block in (("requests", step.resources.requests), ("limits", step.resources.limits))
        for resource, value in block.items()
    )


def gpu_keys(wishes: Wishes) -> list[str]:
    """The settings that hand out GPUs. A pasted `limits` block does so as much as `gpu`."""
    return [
        key
        for key, setting in wishes.settings.items()
        if (key == "gpu" or (key.startswith(("requests.", "limits.")) and is_gpu(key.partition(".")[2])))
        and not is_zero(setting.value)
    ]


def gpu_limits(wishes: Wishes, inherited: dict[str, str]) -> dict[str, Setting]:
    """The run's limits, with `gpu` and `gpuResource` turned into limits too. A limit of 0 removes a GPU."""
    limits = wishes.under("limits")
    count, named = wishes.settings.get("gpu"), wishes.settings.get("gpuResource")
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
    device = named.value if named else next(iter(in_use or current), DEFAULT_GPU_RESOURCE)
    if not named and device in stronger and limits[device].strength == count.strength:
        device = next((name for name in current if name not in stronger), DEFAULT_GPU_RESOURCE)
    changes = {name: replace(count, value="0") for name in current} | {device: count}
    return limits | {name: setting for name, setting in changes.items() if name not in stronger}
