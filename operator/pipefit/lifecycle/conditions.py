"""A status's conditions, and the last touches before it is stored. Flux reads Reconciling and Stalled."""

from collections.abc import Mapping

from pipefit.api.reasons import FINISHED_PHASES, Phase
from pipefit.api.status.run import Condition, SizedRunStatus
from pipefit.api.timestamps import timestamp
from pipefit.lifecycle.run import StoredSizedRun

UPDATE_PENDING = "UpdatePending"
RESOURCES_AS_REQUESTED = "ResourcesAsRequested"

_FROM_PHASE = ("Reconciling", "Stalled", "Finished", "Succeeded")
_LONGEST_MESSAGE = 2000


def find_condition(status: SizedRunStatus, kind: str) -> Condition | None:
    return next((entry for entry in status.conditions if entry.type == kind), None)


def without_condition(status: SizedRunStatus, kind: str) -> SizedRunStatus:
    return status.replace(conditions=[entry for entry in status.conditions if entry.type != kind])


def with_condition(
    status: SizedRunStatus, kind: str, holds: bool, reason: str, message: str
) -> SizedRunStatus:
    others = without_condition(status, kind).conditions
    return status.replace(conditions=[*others, _condition(kind, holds, reason, message)])


def with_conditions(run: StoredSizedRun, status: SizedRunStatus, now: float) -> SizedRunStatus:
    """With the four conditions that follow from the phase, and the time at which each one last changed."""
    others = sorted(
        (one for one in status.conditions if one.type not in _FROM_PHASE), key=lambda one: one.type
    )
    earlier = run.status.conditions if run.status.attempt == status.attempt else []
    states = phase_states(status.phase)
    return status.replace(
        observed_generation=run.generation,
        message=shortened(status.message),
        history=[entry.replace(message=shortened(entry.message)) for entry in status.history],
        conditions=conditions_of(states, status.reason, status.message, others, earlier, run.generation, now),
    )


def phase_states(phase: str) -> dict[str, bool | None]:
    finished, succeeded = phase in FINISHED_PHASES, phase == Phase.SUCCEEDED
    # These two are absent rather than False, as Flux expects.
    states: dict[str, bool | None] = {} if succeeded else {"Stalled" if finished else "Reconciling": True}
    return states | {"Finished": finished, "Succeeded": succeeded if finished else None}


def conditions_of(
    states: Mapping[str, bool | None],
    reason: str,
    message: str,
    others: list[Condition],
    earlier: list[Condition],
    generation: int,
    now: float,
) -> list[Condition]:
    since = {(one.type, one.status): one.last_transition_time for one in earlier}
    entries = [*(_condition(kind, holds, reason, message) for kind, holds in states.items()), *others]
    return [
        one.replace(
            observed_generation=generation,
            last_transition_time=since.get((one.type, one.status), timestamp(now)),
        )
        for one in entries
    ]


def _condition(kind: str, holds: bool | None, reason: str, message: str) -> Condition:
    fields = {"type": kind, "status": "Unknown" if holds is None else str(holds), "reason": reason}
    return Condition(**fields, message=shortened(message), last_transition_time=timestamp(0))


def shortened(message: str) -> str:
    return message if len(message) <= _LONGEST_MESSAGE else f"{message[: _LONGEST_MESSAGE - 3]}..."
