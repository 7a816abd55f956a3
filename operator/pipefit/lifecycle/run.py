"""A SizedRun as the API server holds it, and the state that follows from its status.

The controls are read from the raw spec, so that a run with a faulty size can still be cancelled.
"""

import math
from contextlib import suppress
from enum import Enum, auto
from functools import cached_property

from pipefit.api.definition import definition_hash, part_hashes
from pipefit.api.model import Json
from pipefit.api.names import SCHEDULED_TIME_ANNOTATION
from pipefit.api.reasons import ENDED_PHASES, RETRY_CAUSES, Phase
from pipefit.api.status.run import AttemptSummary, SizedRunStatus
from pipefit.api.timestamps import seconds_of


class State(Enum):
    # Pending or Rejected. Nothing is known to exist, so an edit changes this attempt and starts no other.
    UNSUBMITTED = auto()
    # A backend has been asked to start it under a saved id, and may have.
    RESERVED = auto()
    ACTIVE = auto()
    ENDED = auto()


def state_of(attempt: AttemptSummary) -> State:
    """No field stores it, so that what any release has written has one."""
    if attempt.phase in ENDED_PHASES:
        return State.ENDED
    if attempt.start_time:
        return State.ACTIVE
    return State.RESERVED if attempt.kubeflow else State.UNSUBMITTED


def workflow_owners(status: SizedRunStatus) -> list[AttemptSummary]:
    """The attempts, less those whose Workflow a later one has carried on or is about to."""
    owners, is_carried_on = list[AttemptSummary](), False
    for attempt in (status, *status.history):
        owners += [] if is_carried_on and attempt.start_time else [attempt]
        carries_on = attempt.cause in RETRY_CAUSES and not attempt.kubeflow
        if attempt.start_time or attempt.phase == Phase.PENDING:
            is_carried_on = carries_on
    return owners


def scheduled_time_of(metadata: Json) -> int | None:
    """For a run of a schedule."""
    with suppress(KeyError, TypeError, ValueError):
        return int(seconds_of(metadata["annotations"][SCHEDULED_TIME_ANNOTATION]))
    return None


class StoredSizedRun:
    def __init__(self, body: Json) -> None:
        self.metadata: Json = body["metadata"]
        self.spec: Json = body.get("spec") or {}
        self.status = SizedRunStatus.model_validate(body.get("status") or {})
        self.namespace: str = self.metadata["namespace"]
        self.name: str = self.metadata["name"]
        self.uid: str = self.metadata["uid"]
        self.generation: int = self.metadata["generation"]
        self.finalizers: list[str] = self.metadata.get("finalizers", [])
        self.deletion_time: str | None = self.metadata.get("deletionTimestamp")
        self.cancel = bool(self.spec.get("cancel"))
        self.suspend = bool(self.spec.get("suspend"))
        self.replaces = self.spec.get("updatePolicy") == "Replace"
        self.keeps_progress = self.spec.get("updatePolicy") == "KeepProgress"
        self.workflow_ttl: int | None = self.spec.get("workflowTTLSeconds")
        # The status is about the spec as it is now.
        self.is_answered = self.status.observed_generation == self.generation

    @property
    def scheduled_time(self) -> float | None:
        return scheduled_time_of(self.metadata)

    @cached_property
    def definition_hash(self) -> str:
        return definition_hash(self.spec)

    @cached_property
    def part_hashes(self) -> dict[str, str]:
        return part_hashes(self.spec)

    def is_edited(self, status: SizedRunStatus) -> bool:
        return status.definition_hash != self.definition_hash

    def expiry(self, attempt: AttemptSummary) -> float:
        """When the attempt's Workflow is due for removal, in seconds since the epoch."""
        if self.workflow_ttl is None or attempt.workflow_removed:
            return math.inf
        if state_of(attempt) is not State.ENDED or not (attempt.start_time and attempt.completion_time):
            return math.inf
        return seconds_of(attempt.completion_time) + self.workflow_ttl

    def idle_until(self) -> float:
        """Until when it needs nothing unless it is edited: 0 for a run that has not ended."""
        if self.deletion_time or state_of(self.status) is not State.ENDED or not self.is_answered:
            return 0
        return min(map(self.expiry, workflow_owners(self.status)))
