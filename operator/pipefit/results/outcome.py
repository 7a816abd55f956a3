"""How an attempt stands, whichever backend runs it."""

from dataclasses import dataclass, field

from pipefit.api.model import Json
from pipefit.api.reasons import Phase, Reason
from pipefit.results.usage.tries import Try


@dataclass(frozen=True)
class Outcome:
    phase: Phase
    reason: Reason
    message: str
    progress: str | None = None
    completion_time: str | None = None
    # Entries of status.steps as they are stored, already bounded in size.
    steps: list[Json] = field(default_factory=list)
    steps_omitted: int = 0
    missing_results: str | None = None
    # For status.warnings: what could not be known when the attempt was submitted.
    warnings: list[str] = field(default_factory=list)
    # No step is working, and at least one waits for a node or for quota.
    waiting_for_room: bool = False
    # Some step waits for room, or has failed in this attempt, also among those that were left out.
    has_trouble: bool = False
    # Every pod that has run, also those of the steps that were left out.
    tries: list[Try] = field(default_factory=list)
