"""The last touches before the status of a template, a schedule or a sweep is stored, and its Events."""

from collections.abc import Iterator

from pipefit.api.problems import Refusal
from pipefit.api.reasons import Phase, Reason
from pipefit.api.references import NotFound
from pipefit.api.starting.status import StarterStatus
from pipefit.api.starting.sweep import SweepStatus
from pipefit.lifecycle.conditions import conditions_of, phase_states, shortened
from pipefit.lifecycle.facts import Obstacle
from pipefit.lifecycle.starting.children import Status

# Every other reason makes a Warning.
NORMAL_REASONS = frozenset(
    {Reason.SIZED, Reason.WAITING_FOR_IDLE, Reason.SCHEDULED, Reason.WAITING_FOR_RUN, Reason.SUSPENDED}
    | {Reason.RUNNING, Reason.COMPLETED, Reason.CANCELLING, Reason.CANCELLED}
)


def with_conditions(
    before: Status, status: Status, obstacle: Obstacle | None, generation: int, now: float
) -> Status:
    """A sweep ends, and has a run's conditions. The others are Ready for as long as nothing is in the way."""
    is_wrong = isinstance(obstacle, Refusal) and not isinstance(obstacle, NotFound)
    if obstacle:
        status = status.replace(reason=obstacle.reason, message=str(obstacle))
    if isinstance(status, SweepStatus):
        status = status.replace(phase=Phase.REJECTED) if is_wrong else status
        states = phase_states(status.phase)
    else:
        states = {"Stalled" if is_wrong else "Reconciling": True} if obstacle else {}
        states["Ready"] = not obstacle
    conditions = conditions_of(states, status.reason, status.message, [], before.conditions, generation, now)
    return status.replace(
        observed_generation=generation, message=shortened(status.message), conditions=conditions
    )


def events_between(before: StarterStatus, after: StarterStatus) -> Iterator[tuple[str, str]]:
    yield from (("SizingWarning", warning) for warning in after.warnings if warning not in before.warnings)
    is_reworded = before.message != after.message and any(one.type == "Stalled" for one in after.conditions)
    if before.reason != after.reason or is_reworded:
        yield after.reason, after.message
