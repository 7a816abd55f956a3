"""A status's conditions, and the last touches before it is stored. Flux reads Reconciling and Stalled."""

from pipefit.api.reasons import FINISHED_PHASES, Phase
from pipefit.api.status import Condition, SizedRunStatus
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


def completed(run: StoredSizedRun, status: SizedRunStatus, now: float) -> SizedRunStatus:
    """With the four conditions that follow from the phase, and the time at which each one last changed."""
    finished, succeeded = status.phase in FINISHED_PHASES, status.phase == Phase.SUCCEEDED
    # These two are absent rather than False, as Flux expects.
    states: dict[str, bool | None] = {} if succeeded else {"Stalled" if finished else "Reconciling": True}
    states |= {"Finished": finished, "Succeeded": succeeded if finished else None}
    entries = [_condition(kind, holds, status.reason, status.message) for kind, holds in states.items()]
    entries += sorted(
        (one for one in status.conditions if one.type not in _FROM_PHASE), key=lambda one: one.type
    )

    def stamped(entry: Condition) -> Condition:
        before = find_condition(run.status, entry.type) if run.status.attempt == status.attempt else None
        changed_at = (
            before.last_transition_time if before and before.status == entry.status else timestamp(now)
        )
        return entry.replace(observed_generation=run.generation, last_transition_time=changed_at)

    return status.replace(
        observed_generation=run.generation,
        message=_shortened(status.message),
        history=[entry.replace(message=_shortened(entry.message)) for entry in status.history],
        conditions=[stamped(entry) for entry in entries],
    )


def _condition(kind: str, holds: bool | None, reason: str, message: str) -> Condition:
    fields = {"type": kind, "status": "Unknown" if holds is None else str(holds), "reason": reason}
    return Condition(**fields, message=_shortened(message), last_transition_time=timestamp(0))


def _shortened(message: str) -> str:
    return message if len(message) <= _LONGEST_MESSAGE else f"{message[: _LONGEST_MESSAGE - 3]}..."
