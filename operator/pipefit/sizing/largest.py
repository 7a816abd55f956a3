"""The step whose size `kubectl get szr` shows."""

from collections.abc import Iterable

from pipefit.api.quantity import amount_of
from pipefit.sizing.devices import is_gpu, may_be_gpu
from pipefit.sizing.sized_step import Resources, SizedStep

_RANKED = ("gpu", "cpu", "memory")


def largest_step(steps: Iterable[SizedStep]) -> dict[str, str]:
    """The size of the step with the most GPUs, then CPU, then memory. Run-time values are left out."""
    # Steps that are sized alike share one object.
    return largest_of({id(step.sized): step.sized for step in steps}.values())


def largest_of(resources: Iterable[Resources]) -> dict[str, str]:
    sizes = map(headline, resources)
    return max(sizes, key=lambda size: [amount_of(size.get(name)) or 0 for name in _RANKED], default={})


def headline(resources: Resources) -> dict[str, str]:
    """cpu, memory and gpu, where they are set. A limit without a request is the request, as in a Pod."""
    written = resources.limits | resources.requests
    amounts = {name: text for name, text in written.items() if amount_of(text)}
    size: dict[str, str] = {name: amounts[name] for name in ("cpu", "memory") if name in amounts}
    if devices := [name for name in amounts if is_gpu(name)] or [
        name for name in amounts if may_be_gpu(name)
    ]:
        size["gpu"] = amounts[devices[0]]
    return size


def gpu_count(resources: Resources) -> int:
    return int(amount_of(headline(resources).get("gpu")) or 0)
