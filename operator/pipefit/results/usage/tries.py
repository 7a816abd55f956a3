"""One pod of a step, and what it used, from the best source that knows."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from pipefit.api.model import Json, StatusModel
from pipefit.api.quantity import MEBIBYTE, amount_of, format_quantity, parse_quantity, up_to_mebibyte
from pipefit.api.status.step import StepFallback
from pipefit.api.status.usage import Basis, StepUsage
from pipefit.sizing.learning.recommending import ABOVE_SAMPLES

TryState = Literal["Running", "Succeeded", "Failed", "Killed"]

# Argo's executor is still in the container when it reads the counters, and takes about 20Mi.
_EXECUTOR_BYTES = 48 * MEBIBYTE


class Counters(NamedTuple):
    """The kernel's, as the container ended."""

    peak: int | None = None
    # Still charged once the step's own processes had gone, so nearly all of it is page cache.
    left: int | None = None
    cpu_seconds: float | None = None


class PodSize(StatusModel):
    """What a pod started with. Its template may since have been given another size."""

    resources: Json = {}  # noqa: RUF012
    parts: list[Json] = []  # noqa: RUF012
    price_per_hour: float | None = None
    fallback: StepFallback | None = None
    # The memory limits to which it was raised while running.
    growths: list[str] = []  # noqa: RUF012

    @property
    def position(self) -> int:
        return self.fallback.position if self.fallback else 0

    def reached(self) -> Json:
        """Its resources now. The request rises by as much as the limit, which keeps the pod's QoS class."""
        if not self.growths:
            return self.resources
        requests, limits = (self.resources.get(side, {}) for side in ("requests", "limits"))
        first = amount_of(limits.get("memory")) or 0
        request = parse_quantity(self.growths[-1]) - first + (amount_of(requests.get("memory")) or first)
        return {
            "requests": requests | {"memory": format_quantity(request, "memory")},
            "limits": limits | {"memory": self.growths[-1]},
        }


class Try(NamedTuple):
    step: str
    # Empty where no sample of the pod would be the step's own.
    pod: str
    state: TryState
    # As in status.steps.
    resources: Json
    # None while it runs.
    seconds: int | None = None
    counters: Counters = Counters()
    # Set once its template has been revised.
    size: PodSize | None = None
    # For a role of a workload, how many such pods ran side by side.
    pods: int = 1
    # For a loop's item, the inputs that a case could match, and the name of the one that does.
    inputs: Mapping[str, str] = {}
    case: str | None = None


class Samples(NamedTuple):
    """What the metrics API and Prometheus have seen of one pod."""

    seconds: int | None = None
    peak: int | None = None
    cpu: float | None = None
    cpu_seconds: float | None = None
    gpu_memory: int | None = None
    gpu_utilization: float | None = None

    @classmethod
    def shown_in(cls, usage: StepUsage) -> "Samples":
        """Those that an earlier operator has left in status."""
        peak = amount_of(usage.peak_memory if usage.memory_basis == Basis.SAMPLED else usage.working_set)
        cpu = amount_of(usage.cpu) if usage.cpu_basis == Basis.SAMPLED else None
        gpu_memory = amount_of(usage.gpu_memory)
        return cls(
            usage.seconds,
            None if peak is None else int(peak),
            None if cpu is None else float(cpu),
            gpu_memory=None if gpu_memory is None else int(gpu_memory),
            gpu_utilization=usage.gpu_utilization,
        )


class Used(NamedTuple):
    """The figures of one try."""

    of: Try
    samples: Samples
    seconds: int
    peak: int | None
    memory_basis: Basis | None
    cpu: float | None
    cpu_basis: Basis | None

    @property
    def need(self) -> int | None:
        """The peak, less the page cache where samples tell the two apart."""
        if self.memory_basis is Basis.UPPER_BOUND and self.peak and self.samples.peak:
            return min(self.peak, max(round(self.samples.peak * ABOVE_SAMPLES), self.uncached))
        return self.peak

    @property
    def memory(self) -> int | None:
        """What it teaches about memory: its need, or the limit that killed it."""
        if self.of.state == "Killed":
            return int(amount_of(self.of.resources.get("limits", {}).get("memory")) or self.peak or 0) or None
        return self.need if self.of.state == "Succeeded" else None

    @property
    def uncached(self) -> int:
        """What it surely needed: the part of its peak that had been freed when it ended, or else a sample."""
        freed = (self.peak or 0) - (self.of.counters.left or 0) + _EXECUTOR_BYTES
        return max(freed, self.samples.peak or 0)

    def usage(self) -> StepUsage | None:
        samples = self.samples
        has_gpu = (samples.gpu_memory, samples.gpu_utilization) != (None, None)
        if not (self.memory_basis or self.cpu_basis or has_gpu):
            return None
        return StepUsage(
            seconds=self.seconds,
            peak_memory=mebibytes(self.peak),
            memory_basis=self.memory_basis,
            working_set=mebibytes(samples.peak) if self.memory_basis is Basis.UPPER_BOUND else None,
            cpu=cores(self.cpu),
            cpu_basis=self.cpu_basis,
            gpu_memory=mebibytes(samples.gpu_memory),
            gpu_utilization=None if samples.gpu_utilization is None else round(samples.gpu_utilization),
            gpu_basis=Basis.SAMPLED if has_gpu else None,
        )


def used_by(tries: list[Try], samples: Mapping[str, Samples]) -> list[Used]:
    """A running try is left out until it has been sampled: nothing else says since when it runs."""
    nothing = Samples()
    pairs = ((one, samples.get(one.pod, nothing)) for one in tries)
    return [_used(one, seen, seconds) for one, seen in pairs if (seconds := one.seconds or seen.seconds)]


def _used(one: Try, samples: Samples, seconds: int) -> Used:
    peak, left, cpu_seconds = one.counters
    memory_basis = cpu_basis = None
    if peak:
        limit = amount_of(one.resources.get("limits", {}).get("memory"))
        # A step lives at its limit only by giving up page cache.
        is_cache = (left or 0) > _EXECUTOR_BYTES + peak / 10 or bool(limit and peak >= limit)
        memory_basis = Basis.UPPER_BOUND if is_cache and one.state != "Killed" else Basis.EXACT
    elif peak := samples.peak:
        memory_basis = Basis.SAMPLED
    cpu = samples.cpu
    if cpu_seconds is not None:
        cpu, cpu_basis = cpu_seconds / seconds, Basis.EXACT
    elif samples.cpu_seconds is not None and one.seconds:
        cpu, cpu_basis = max(cpu or 0, samples.cpu_seconds / seconds), Basis.SAMPLED
    elif cpu is not None:
        cpu_basis = Basis.SAMPLED
    return Used(one, samples, seconds, peak, memory_basis, cpu, cpu_basis)


def mebibytes(amount: float | None) -> str | None:
    """Rounded up, as a quantity."""
    return None if amount is None else format_quantity(up_to_mebibyte(amount), "memory")


def cores(amount: float | None) -> str | None:
    return None if amount is None else f"{round(amount * 1000)}m"
