"""An executor's `resources`, to and from a Pod's requests and limits.

Every amount has two fields. Servers up to 2.3 read only the old one, a number; later ones prefer the new
one, a quantity. So the two are always written and cleared together.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction

from pydantic.alias_generators import to_camel

from pipefit.api.checks.resources import is_extended
from pipefit.api.model import Json
from pipefit.api.names import DEFAULT_GPU_RESOURCE
from pipefit.api.problems import quote
from pipefit.api.quantity import format_quantity, parse_quantity, quantity_text
from pipefit.pipelines.kubeflow.calls import Call, Known, Later
from pipefit.sizing.compiled_step import is_deferred, side_of
from pipefit.sizing.parameters import parameter_text
from pipefit.sizing.rules.gpus import is_zero
from pipefit.sizing.sized_step import Resources

_FIELDS = {
    ("requests", "cpu"): ("cpuRequest", "resourceCpuRequest"),
    ("limits", "cpu"): ("cpuLimit", "resourceCpuLimit"),
    ("requests", "memory"): ("memoryRequest", "resourceMemoryRequest"),
    ("limits", "memory"): ("memoryLimit", "resourceMemoryLimit"),
}
_OLD_UNITS = {"cpu": 1, "memory": 10**9}
_PLACEHOLDER = re.compile(r"""\{\{\$\.inputs\.parameters\[['"]([^'"\]]{1,300})['"]\]\}\}""")
# What is meant by a type that Kubernetes would refuse, such as Vertex AI's, which KFP's own samples use.
_OTHER_VENDORS = {"tpu": "google.com/tpu", "amd": "amd.com/gpu"}


@dataclass
class Compiled:
    resources: Resources = field(default_factory=Resources)
    placeholders: dict[str, str | None] = field(default_factory=dict)
    # Why the accelerator is not taken as written, if it is not.
    repair: str | None = None


def read_resources(block: Json, call: Call) -> Compiled:
    compiled, block = Compiled(), _camel_case(block)
    for (side, resource), (old, new) in _FIELDS.items():
        if block.get(new):
            text, sources = _filled(block[new], call)
            side_of(compiled.resources, side)[resource] = text
            _note_sources(compiled, f"{side}.{resource}", sources)
        elif block.get(old):
            side_of(compiled.resources, side)[resource] = _from_old(block[old], resource)
    _read_accelerator(_camel_case(block.get("accelerator") or {}), call, compiled)
    return compiled


def _read_accelerator(accelerator: Json, call: Call, compiled: Compiled) -> None:
    device, device_sources = _filled(accelerator.get("resourceType") or accelerator.get("type") or "", call)
    count, count_sources = _filled(accelerator.get("resourceCount") or accelerator.get("count") or "", call)
    sources = [*count_sources, *device_sources]
    if not device and not sources and (not count or is_zero(count)):
        return
    if not count and not count_sources:
        compiled.repair = (
            f"its accelerator {quote(device)} has no count, so it gets none unless the run sets gpu"
        )
        sources.append(Known(None))
    count = count or "0"
    is_the_runs = any(isinstance(found, Known) and found.parameter for found in device_sources)
    is_repaired = not (is_extended(device) or is_deferred(device))
    if is_repaired and (
        not is_the_runs or not device or device.lower().startswith(("nvidia", *_OTHER_VENDORS))
    ):
        fault = (
            f"type {quote(device)} is no resource name of Kubernetes" if device else "has a count but no type"
        )
        device = _OTHER_VENDORS.get(device[:3].lower(), DEFAULT_GPU_RESOURCE)
        if not is_zero(count):
            compiled.repair = f"its accelerator {fault}, so it is taken to be {device}"
    compiled.resources.limits[device] = count
    _note_sources(compiled, f"limits.{device}", sources)


def write_resources(block: Json, compiled: Compiled, sized: Resources, decided: set[str]) -> Json:
    """A field that has no placeholder and that the run leaves alone stays as it was compiled."""
    block = _camel_case(block)
    touched = decided | compiled.placeholders.keys()
    for (side, resource), (old, new) in _FIELDS.items():
        if f"{side}.{resource}" in touched and (text := side_of(sized, side).get(resource)) is not None:
            block[new] = text
            if is_deferred(text):
                block.pop(old, None)
            else:
                block[old] = float(parse_quantity(text) / _OLD_UNITS[resource])
    before, after = devices(compiled.resources), devices(sized)
    if compiled.repair or before != after or any(f"limits.{name}" in touched for name in before):
        block.pop("accelerator", None)
        for device, count in after.items():
            block["accelerator"] = _accelerator(device, count)
    return block


def devices(resources: Resources) -> dict[str, str]:
    return {name: count for name, count in resources.limits.items() if is_extended(name) or is_deferred(name)}


def awaited_inputs(sized: Resources, call: Call) -> Iterator[tuple[str, Later]]:
    """What is left to KFP's driver to fill, each with its input."""
    for resource, text in (*sized.requests.items(), *sized.limits.items()):
        for name in _PLACEHOLDER.findall(resource + text):
            if isinstance(found := call.input(name), Later):
                yield "its accelerator" if is_deferred(resource) else resource, found


def _accelerator(device: str, count: str) -> Json:
    if not is_deferred(count):
        count = str(parse_quantity(count))
    old = {key: text for key, text in (("type", device), ("count", count)) if not is_deferred(text)}
    return old | {"resourceType": device, "resourceCount": count}


def _filled(written: object, call: Call) -> tuple[str, list[Known | Later]]:
    sources: list[Known | Later] = []

    def fill(match: re.Match[str]) -> str:
        sources.append(found := call.input(match[1]))
        if isinstance(found, Later):
            return match[0]
        text = "" if found.value is None else parameter_text(found.value)[:300]
        # A value is never read as a placeholder in its turn.
        return re.sub(r"\{(?=\{)", "{ ", text)

    return _PLACEHOLDER.sub(fill, quantity_text(written), count=4), sources


def _note_sources(compiled: Compiled, key: str, sources: list[Known | Later]) -> None:
    if sources:
        parameters = (found.parameter for found in sources if isinstance(found, Known) and found.parameter)
        compiled.placeholders[key] = next(parameters, None)


def _from_old(number: object, resource: str) -> str:
    text = quantity_text(number)
    if not re.fullmatch(r"[0-9]{1,20}(\.[0-9]{1,30})?", text):
        return text
    return format_quantity(Fraction(round(Decimal(text) * _OLD_UNITS[resource] * 1000), 1000), resource)


def _camel_case(block: Json) -> Json:
    """Protobuf takes `cpu_limit` for `cpuLimit`, but not both at once."""
    return {to_camel(key) if "_" in key else key: value for key, value in block.items()}
