"""The step whose size `kubectl get szr` shows."""

from collections.abc import Iterable
from fractions import Fraction

from pipefit.api.quantity import QuantityError, parse_quantity
from pipefit.api.resource_checks import is_extended
from pipefit.sizing.sized_step import Resources, SizedStep

_RANKED = ("gpu", "cpu", "memory")


def largest_step(steps: Iterable[SizedStep]) -> dict[str, str]:
    """The size of the step with the most GPUs, then CPU, then memory. Run-time values are left out."""
    distinct = {repr(step.sized): step.sized for step in steps}
    sizes = map(headline, distinct.values())
    return max(sizes, key=lambda size: [_amount(size.get(name)) for name in _RANKED], default={})


def headline(resources: Resources) -> dict[str, str]:
    """cpu, memory and gpu, where they are set. A limit without a request is the request, as in a Pod."""
    amounts = {name: text for name, text in (resources.limits | resources.requests).items() if _amount(text)}
    size: dict[str, str] = {name: amounts[name] for name in ("cpu", "memory") if name in amounts}
    if devices := [name for name in amounts if is_extended(name)]:
        # A step may also ask for network or other devices.
        size["gpu"] = amounts[max(devices, key=lambda name: "gpu" in name or "/mig-" in name)]
    return size


def _amount(text: str | None) -> Fraction:
    try:
        return parse_quantity(text or 0)
    except QuantityError:
        return Fraction(0)


def gpu_count(resources: Resources) -> int:
    return int(_amount(headline(resources).get("gpu")))
