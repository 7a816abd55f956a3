"""What sizing reports about each step, whichever kind of pipeline it came from."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from pipefit.api.model import Json
from pipefit.api.status.run import SubmittedSize
from pipefit.api.status.step import StepResources

# One of a step's sizes: the step's name, and 0 for its own size or the number of a fallback entry.
SizeId = tuple[str, int]
SIZED = "sized"
# The fields of a pod, beside its containers and its placement, by which the API server admits it.
ADMISSION_FIELDS = ("resources", "priorityClassName", "activeDeadlineSeconds", "serviceAccountName")


@dataclass(frozen=True)
class Resources:
    """A container's resources. A value that only the running workflow can know keeps its placeholder."""

    requests: dict[str, str] = field(default_factory=dict)
    limits: dict[str, str] = field(default_factory=dict)

    def manifest(self) -> Json:
        """Without an empty side."""
        sides = {"requests": self.requests, "limits": self.limits}
        return {side: dict(amounts) for side, amounts in sides.items() if amounts}


class PodSet(NamedTuple):
    """The pods of one role of a workload. Argo adds no containers to them."""

    # The same for the roles that run at the same time.
    together: str
    # The one that has the size.
    container: str
    # None where it is known only at run time, or is set outside the manifest.
    replicas: int | None


@dataclass(frozen=True)
class SizedStep:
    # The path that `spec.steps` would address it by: `train`, `inner/train`, `step/container`.
    name: str
    compiled: Resources
    sized: Resources
    # For each value that changed, the setting that decided it: {"requests.cpu": "spec.steps.train.cpu"}.
    decided_by: dict[str, str]
    # As much of the step's PodSpec as admission and scheduling look at, without Argo's own containers:
    # containers and initContainers (name, resources, restartPolicy), volumes, nodeSelector, tolerations,
    # affinity, priorityClassName, activeDeadlineSeconds, serviceAccountName and pod-level resources.
    # Where the run sizes more than the main containers, each that has a size has the field SIZED.
    pod: Json
    # The most memory that oomRetry may give it.
    max_memory: str | None = None
    # The size of /dev/shm, where the run sets it.
    shared_memory: str | None = None
    # What changes at pod level: the setting, its value before and after, and what decided that.
    pod_changes: tuple[tuple[str, str, str, str], ...] = ()
    # For each resource that is `auto`, how many measurements chose it. With 0 it is as compiled.
    auto: dict[str, int] = field(default_factory=dict)
    price_per_hour: float | None = None
    # oomRetry may raise its memory while it runs.
    in_place: bool = True
    # None where it does not pause after a failure.
    preemption_retries: int | None = None
    # The fallback entry that this size is, from 1, and its field. 0 is the step's own size, or a case.
    position: int = 0
    entry: str = ""
    # The sizes that it may move on to, and after how many seconds without room.
    following: tuple["SizedStep", ...] = ()
    fallback_after: int | None = None
    pods: PodSet | None = None
    # The sizes of its calls whose inputs match, each named STEP[CASE].
    cases: tuple["SizedStep", ...] = ()

    @property
    def replicas(self) -> int | None:
        return self.pods.replicas if self.pods else None

    def submitted(self, names: list[str]) -> SubmittedSize:
        """Its entry in status.sizes, for all the steps of this size."""
        return SubmittedSize(
            steps=names,
            resources=StepResources(requests=self.sized.requests, limits=self.sized.limits),
            replicas=self.replicas,
            max_memory=self.max_memory,
            in_place=None if self.in_place else False,
            shared_memory=self.shared_memory,
            auto=self.auto,
            price_per_hour=self.price_per_hour,
        )


def with_cases(steps: Iterable[SizedStep]) -> list[SizedStep]:
    """A case is checked, listed and shown like a step of its own."""
    return [size for step in steps for size in (step, *step.cases)]


class UnsizedStep(NamedTuple):
    name: str
    reason: str
    # It starts work that no size reaches, such as a Job, which may be what the run's size is meant for.
    launches_work: bool = False
    # Its template is chosen at run time, so it may well have a container.
    is_unknown: bool = False
