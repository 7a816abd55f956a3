"""The runs that a schedule or a sweep has made, and what it can have done to them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Generic, NamedTuple, TypeVar

from pipefit.api.model import Json
from pipefit.api.names import API_VERSION, BACKFILL_ANNOTATION, HELD_ANNOTATION, RETRY_TOKEN_ANNOTATION
from pipefit.api.reasons import ENDED_PHASES, Phase, Reason
from pipefit.api.starting.status import StarterStatus
from pipefit.lifecycle.facts import Obstacle, Waiting
from pipefit.lifecycle.run import scheduled_time_of
from pipefit.results.stored.run import Run

Status = TypeVar("Status", bound=StarterStatus)


class Child(NamedTuple):
    owner_kind: str
    owner_uid: str
    # Pending stands for every phase before the end, so that a run's progress wakes nobody.
    phase: str = Phase.PENDING
    attempt: int = 0
    completion_time: str | None = None
    is_cancelled: bool = False
    is_being_deleted: bool = False
    scheduled_time: int = 0
    retry_token: str = ""
    is_of_backfill: bool = False
    is_suspended: bool = False

    @property
    def is_active(self) -> bool:
        return self.phase == Phase.PENDING


def child_of(body: Json) -> Child | None:
    metadata = body["metadata"]
    owner = next((one for one in metadata.get("ownerReferences", ()) if one.get("controller")), None)
    if not owner or owner["apiVersion"] != API_VERSION:
        return None
    run = Run(body)
    is_cancelled = bool(run.spec.get("cancel"))
    # An edit that waits behind `cancel` will start nothing.
    has_ended = run.finished or (is_cancelled and run.observed and run.phase in ENDED_PHASES)
    annotations, is_suspended = metadata.get("annotations", {}), bool(run.spec.get("suspend"))
    is_held = is_suspended and HELD_ANNOTATION in annotations and not (run.start_time or is_cancelled)
    return Child(
        owner["kind"],
        owner["uid"],
        Phase.REJECTED if is_held else run.phase if has_ended else Phase.PENDING,
        (run.attempt or 0) * has_ended,
        body["status"].get("completionTime") if has_ended else None,
        is_cancelled,
        "deletionTimestamp" in metadata,
        scheduled_time_of(metadata) or 0,
        annotations.get(RETRY_TOKEN_ANNOTATION, ""),
        BACKFILL_ANNOTATION in annotations,
        is_suspended,
    )


class Verb(Enum):
    CREATE = auto()
    # Give an ended run another spec.
    UPDATE = auto()
    # Set some fields of its spec.
    AMEND = auto()
    # Read its value of the objective.
    SCORE = auto()


class Action(NamedTuple):
    verb: Verb
    run: str
    spec: Json | None = None
    annotations: Mapping[str, str] = {}


class Checked(NamedTuple):
    """What sizing a few of the runs beforehand has shown."""

    obstacle: Obstacle | None = None
    warnings: Sequence[str] = ()
    # It is certain that the pipeline does not read {{workflow.scheduledTime}}.
    ignores_time: bool = False


@dataclass(frozen=True)
class Plan(Generic[Status]):
    """A run counts as made only once it is among the children, so the status is right whatever fails."""

    status: Status
    # To be done before deciding again. With none, the status is final.
    actions: Sequence[Action] = ()
    # The runs to delete, once the status that remembers their times has been saved.
    expired: Sequence[str] = ()
    requeue_in: float = math.inf
    obstacle: Obstacle | None = None


def needs_polling(obstacle: Obstacle | None) -> bool:
    """No watch reports its end."""
    return isinstance(obstacle, Waiting) or bool(obstacle and obstacle.reason == Reason.SUBMISSION_REFUSED)


def cancellations(children: Mapping[str, Child]) -> list[Action]:
    return [
        Action(Verb.AMEND, name, {"cancel": True})
        for name, one in children.items()
        if one.is_active and not one.is_cancelled
    ]


def holds(children: Mapping[str, Child]) -> list[Action]:
    """A Rejected run has given up its turn. Left alone, it would start as soon as its quota allows."""
    rejected = (
        name for name, one in children.items() if one.phase == Phase.REJECTED and not one.is_suspended
    )
    return [Action(Verb.AMEND, name, {"suspend": True}, {HELD_ANNOTATION: "true"}) for name in rejected]
