"""The step whose size `kubectl get szr` shows."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from pipefit.api.quantity import amount_of, format_quantity, parse_quantity
from pipefit.sizing.devices import is_gpu, may_be_gpu
from pipefit.sizing.sized_step import Resources, SizedStep

_RANKED = ("gpu", "cpu", "memory")


def largest_step(steps: Iterable[SizedStep]) -> dict[str, str]:
    """The size of the step with the most GPUs, then CPU, then memory. Run-time values are left out."""
    return largest_of([(step.name, step.sized, step.replicas) for step in steps])


def largest_of(steps: Sequence[tuple[str, Resources, int | None]]) -> dict[str, str]:
    """By name, each with its replicas. A workload counts as all of its pods, and a sidecar not at all."""
    names = {name for name, _, _ in steps}
    alone, workloads = dict[int, Resources](), dict[str, dict[str, Fraction]]()
    for name, resources, replicas in steps:
        if (owner := name.rpartition("/")[0]) in names:
            continue
        if replicas is None:
            alone[id(resources)] = resources  # Steps that are sized alike share one object.
            continue
        total = workloads.setdefault(owner, {})
        for resource, text in cpu_memory_gpu(resources).items() if replicas else ():
            total[resource] = total.get(resource, 0) + replicas * parse_quantity(text)
    sizes = [cpu_memory_gpu(resources) for resources in alone.values()]
    sizes += [{name: format_quantity(n, name) for name, n in total.items()} for total in workloads.values()]
    return max(sizes, key=lambda size: [amount_of(size.get(name)) or 0 for name in _RANKED], default={})


def cpu_memory_gpu(resources: Resources) -> dict[str, str]:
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
    return int(amount_of(cpu_memory_gpu(resources).get("gpu")) or 0)
