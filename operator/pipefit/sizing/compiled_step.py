"""A step as the rules see it, and what they decide for it.

A kind of pipeline takes part by listing `CompiledStep`s and writing each `Decision` back in its own terms.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Literal, NamedTuple

from pipefit.api.model import Json
from pipefit.api.status.step import StepCase, StepFallback
from pipefit.sizing.patterns import Match, sized_name
from pipefit.sizing.sized_step import Resources, SizedStep

# The names that one level of a path answers to: the task's first, then its template's or display name.
LevelNames = tuple[str, ...]

Side = Literal["requests", "limits"]
SIDES: tuple[Side, Side] = ("requests", "limits")
SHARED_MEMORY_PATH, SHARED_MEMORY_VOLUME = "/dev/shm", "pipefit-shm"


def is_deferred(text: str) -> bool:
    """Only the running workflow can know the value."""
    return "{{" in text


def is_shared_memory_path(path: object) -> bool:
    return str(path).rstrip("/") == SHARED_MEMORY_PATH


def side_of(resources: Resources, side: str) -> dict[str, str]:
    return resources.requests if side == "requests" else resources.limits


class Part(Enum):
    """What else a step has that a key `step/NAME` can size. The values are for messages."""

    HELPER = "a sidecar or an init container"
    EXECUTOR = "a container of Argo's"
    # The step's own key reaches these too.
    WORKER = "a role of a workload"
    COORDINATOR = "a coordinating role of a workload"

    @property
    def is_role(self) -> bool:
        return self in (Part.WORKER, Part.COORDINATOR)


class Inputs(NamedTuple):
    """A step's input parameters, for byInput."""

    # The names that a case may use, each with the one that the pipeline's engine knows.
    names: Mapping[str, str]
    # The values of some of them in each of the step's calls, without those that only the run will know.
    values: Callable[[Sequence[str]], list[dict[str, str]]]
    # Why its calls cannot have different sizes, with the way out.
    obstacle: str | None = None


@dataclass(frozen=True)
class CompiledStep:
    # From the outermost group to the step. The entrypoint is left out, unless it is the step.
    path: tuple[LevelNames, ...]
    # What its container would get, with placeholders filled where that is possible.
    resources: Resources
    # The template or executor, for problems that lie in the pipeline.
    template: str
    # The keys ("limits.cpu") whose value came through a placeholder, each with the run's parameter that
    # supplied it, or None where the pipeline did.
    placeholders: dict[str, str | None] = field(default_factory=dict)
    # One of a step's several containers or roles. It answers to `step/NAME`, and not to wider sizes.
    is_member: bool = False
    # Why oomRetry cannot be applied to it, with the way out.
    cannot_grow: str | None = None
    # The sides that get a whole block of amounts at run time, each with the placeholder for that block.
    open_sides: dict[str, str] = field(default_factory=dict)
    # The DRA claims that it uses, each with all that it is called.
    claims: dict[str, str] = field(default_factory=dict)
    # For a workload's role, a sidecar, an init container or one of Argo's own. None for a main container.
    part: Part | None = None
    # Why it cannot have preemptionRetries or fallback. The text says `oomRetry`, which `can_pause` replaces.
    cannot_pause: str | None = None
    # Few runs ask. None for a part, and for a kind of pipeline that has no byInput.
    inputs: Callable[[], Inputs] | None = field(default=None, compare=False)

    @property
    def name(self) -> str:
        return "/".join(place[0] for place in self.path)

    @property
    def likeness(self) -> Hashable:
        """Equal for steps that differ only in what they are called."""
        mappings = (self.resources.requests, self.resources.limits, self.placeholders, self.open_sides)
        kind = (self.is_member, self.part, self.cannot_grow, self.cannot_pause)
        return *kind, *[tuple(one.items()) for one in (*mappings, self.claims)]


@dataclass(frozen=True)
class Decision:
    step: CompiledStep
    # All that the container is to get, inherited values included.
    resources: Resources
    # The setting behind each value that the run decided: {"requests.cpu": "spec.steps.train.cpu"}.
    decided_by: dict[str, str] = field(default_factory=dict)
    # True: the run said `gpu: 0`. False: the run gave it GPUs. None: the run did neither.
    hide_gpus: bool | None = None
    shared_memory: str | None = None
    # To be added to what the step already has.
    node_selector: dict[str, str] = field(default_factory=dict)
    tolerations: list[Json] = field(default_factory=list)
    # The memory, as request and limit, of each try that follows a kill. The last is oomRetry's ceiling.
    retry_memory: tuple[str, ...] = ()
    # For each resource that is `auto`, how many measurements chose it.
    auto: dict[str, int] = field(default_factory=dict)
    price_per_hour: float | None = None
    in_place: bool = True
    # As in SizedStep. Each of `following` has none of its own.
    preemption_retries: int | None = None
    position: int = 0
    entry: str = ""
    following: tuple["Decision", ...] = ()
    # Set for a step that has, or starts at, a fallback size.
    fallback_after: int | None = None
    # Why it does not start at its own size.
    passed_over: str = ""
    inherits_placement: bool = True
    replicas: int | None = None
    # The sizes of the calls whose inputs match, in order. Each has `case` and `match`, and no cases.
    cases: tuple["Decision", ...] = ()
    case: StepCase | None = None
    # By the names that the pipeline's engine knows.
    match: Match = field(default_factory=dict)

    @property
    def is_as_compiled(self) -> bool:
        """The step would get the same without it. A count of 0 devices is the same as none."""
        if any((self.hide_gpus, self.shared_memory, self.node_selector, self.tolerations, self.retry_memory)):
            return False
        if self.preemption_retries is not None or self.step.part or self.cases or not self.inherits_placement:
            return False
        before, after = self.step.resources, self.resources
        changes = (side_of(before, side).items() ^ side_of(after, side).items() for side in SIDES)
        return all(value == "0" and "/" in resource for changed in changes for resource, value in changed)

    @property
    def starting_fallback(self) -> StepFallback | None:
        """For a step whose own size can never fit."""
        if not self.position:
            return None
        return StepFallback(position=self.position, reason="CannotFit", message=self.passed_over)

    def is_the_runs(self, key: str) -> bool:
        """A size of the run decided it, and not a LimitRange or the pipeline."""
        return self.decided_by.get(key, "").startswith(("spec.resources", "spec.steps"))

    def source_of(self, resource: str) -> str | None:
        """The size that sets this resource, if the run has one."""
        keys = (f"requests.{resource}", f"limits.{resource}", "oomRetry" if resource == "memory" else "")
        return next((self.decided_by[key] for key in keys if self.is_the_runs(key)), None)

    def report(self, pod: Json) -> SizedStep:
        compiled = Resources(dict(self.step.resources.requests), dict(self.step.resources.limits))
        for key, parameter in self.step.placeholders.items():
            side, _, resource = key.partition(".")
            if parameter is not None and resource in side_of(compiled, side):
                side_of(compiled, side)[resource] = "{{" + parameter + "}}"
        ceiling = self.retry_memory[-1] if self.retry_memory else None
        return SizedStep(
            sized_name(self.step.name, self.case.name if self.case else None),
            compiled,
            self.resources,
            self.decided_by,
            pod,
            ceiling,
            self.shared_memory,
            auto=self.auto,
            price_per_hour=self.price_per_hour,
            in_place=self.in_place,
            preemption_retries=self.preemption_retries,
            position=self.position,
            entry=self.entry,
            fallback_after=self.fallback_after,
        )
