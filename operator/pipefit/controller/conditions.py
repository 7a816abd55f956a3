"""A status's conditions. Four follow from the phase; Flux reads Reconciling and Stalled."""

from pipefit.api.model import Json
from pipefit.api.reasons import FINISHED_PHASES, Phase

UPDATE_PENDING = "UpdatePending"
RESOURCES_AS_REQUESTED = "ResourcesAsRequested"

_FROM_PHASE = ("Reconciling", "Stalled", "Finished", "Succeeded")


def find_condition(status: Json, kind: str) -> Json | None:
    return next((entry for entry in status.get("conditions", []) if entry["type"] == kind), None)


def without_condition(status: Json, kind: str) -> Json:
    return status | {"conditions": [entry for entry in status.get("conditions", []) if entry["type"] != kind]}


def with_condition(status: Json, kind: str, holds: bool, reason: str, message: str) -> Json:
    others = without_condition(status, kind)["conditions"]
    entry = {"type": kind, "status": str(holds), "reason": reason, "message": message}
    return status | {"conditions": [*others, entry]}


def complete_conditions(status: Json, stored: Json, generation: int, now: str) -> list[Json]:
    """All of them, each with the time at which it last changed."""
    phase = status["phase"]
    finished = phase in FINISHED_PHASES
    states = {
        "Finished": str(finished),
        "Succeeded": str(phase == Phase.SUCCEEDED) if finished else "Unknown",
    }
    # These two are absent rather than False, as Flux expects.
    if phase != Phase.SUCCEEDED:
        states = {"Stalled" if finished else "Reconciling": "True", **states}
    entries = [
        {"type": kind, "status": state, "reason": status["reason"], "message": status["message"]}
        for kind, state in states.items()
    ]
    others = [entry for entry in status.get("conditions", []) if entry["type"] not in _FROM_PHASE]
    entries += sorted(others, key=lambda entry: entry["type"])

    def changed_at(entry: Json) -> str:
        before = find_condition(stored, entry["type"])
        unchanged = (
            before and before["status"] == entry["status"] and stored.get("attempt") == status["attempt"]
        )
        return str(before["lastTransitionTime"]) if before and unchanged else now

    return [
        entry | {"observedGeneration": generation, "lastTransitionTime": changed_at(entry)}
        for entry in entries
    ]
