"""What `decide` can ask to have done, and what it is told in return."""

import math
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from pipefit.api.model import Json, StatusModel
from pipefit.api.problems import Refusal
from pipefit.api.reasons import Reason
from pipefit.api.status.run import KubeflowStatus, LargestStep, SizedRunStatus, SubmittedSize
from pipefit.api.status.usage import RunUsage, StepUsage
from pipefit.results.outcome import Outcome


class Waiting(Exception):
    """Nothing is wrong with the run, but it cannot go on yet. It is tried again with backoff."""

    def __init__(self, reason: Reason, message: str, until: float = math.inf) -> None:
        super().__init__(message)
        # When the wait will be over, if that is known.
        self.until = until
        self.reason = reason


Obstacle = Refusal | Waiting


class Verb(Enum):
    """Each may answer with an Obstacle, or else with what its comment names."""

    OBSERVE = auto()  # An Observation, or None if it is certain that the attempt does not exist.
    PREPARE = auto()  # Prepared.
    RESERVE = auto()  # The id under which the attempt will be submitted.
    SUBMIT = auto()  # An Observation. The status of a retry or a reserved attempt is saved first.
    CHECK_EDIT = auto()  # Whether the edited run can be sized and fits.
    DRY_RUN_EDIT = auto()  # The same, and whether its backend would take it.
    CHECK_PODS = auto()  # How a pod differs from its step, "" if none does, or None if none was seen.
    MEASURE = auto()  # Measured. An ended attempt is added to its SizeHistory.
    STOP = auto()  # This and the next answer with an Observation, as OBSERVE does.
    SET_SUSPENDED = auto()
    RESIZE = auto()  # An Observation, once the edited sizes are in the Workflow.
    GROW = auto()  # An Observation, if a running step's memory has been raised.
    TAKE_OVER = auto()  # An Observation, if the Workflow of the attempt before works again, now as this one.
    EXPIRE = auto()  # Save the status, and remove the attempt's Workflow.
    DELETE = auto()  # Remove all of the attempt.
    ABANDON = auto()  # Tell the user that DELETE has failed for good.
    DELETE_LATE = auto()  # Remove the runs that have arrived under abandoned ids.
    FINALIZE = auto()


class Action(NamedTuple):
    verb: Verb
    attempt: int


class Resolved(StatusModel):
    """The fields of status that are decided when an attempt is submitted."""

    definition_hash: str
    largest_step: LargestStep
    warnings: list[str]
    pipeline_digest: str | None = None
    sizes: list[SubmittedSize] = []  # noqa: RUF012
    sizes_omitted: int | None = None
    default_parameters: Json = {}  # noqa: RUF012
    usage_key: str | None = None
    part_hashes: dict[str, str] = {}  # noqa: RUF012


class Prepared(NamedTuple):
    resolved: Resolved
    # Submitting it twice would start it twice.
    needs_reservation: bool


@dataclass(frozen=True)
class Observation:
    outcome: Outcome
    workflow_name: str
    start_time: str
    # One of these says what was submitted, to an operator that died before writing status.
    resolved: Resolved | None = None
    reservation: KubeflowStatus | None = None
    # Retry or ArgoRetry, where the attempt carries another on.
    cause: str | None = None
    # Its sizes have changed since it was submitted.
    is_revised: bool = False
    # It has been told to stop, so that a failure is a cancellation.
    stopped: bool = False
    # The run's `suspend` is in force. None if someone has resumed it behind the run's back.
    suspended: bool | None = False
    # It is being deleted, and had not ended.
    deleted: bool = False
    # Seconds until it should be looked at again, where it cannot be watched.
    poll_in: float = math.inf


class Measured(NamedTuple):
    usage: RunUsage | None
    by_pod: dict[str, StepUsage]


class Unread:
    """In place of an Observation that would keep a cancel waiting, because there are many steps to read."""


Answer = Observation | Measured | Unread | Prepared | KubeflowStatus | Obstacle | str | None


@dataclass(frozen=True)
class Facts:
    """All that one reconcile has learnt so far."""

    # The attempts that a watch has shown to exist.
    started: frozenset[int] = frozenset()
    # Those that were saved as ended, and whose Workflow a watch has shown to work again.
    restarted: frozenset[int] = frozenset()
    answers: dict[Action, Answer] = field(default_factory=dict)


class Decision(NamedTuple):
    status: SizedRunStatus
    # To be done before deciding again. With None, the status is final and is to be saved.
    action: Action | None = None
    requeue_in: float = math.inf
    # It waits for something that cannot be watched.
    retry: bool = False
