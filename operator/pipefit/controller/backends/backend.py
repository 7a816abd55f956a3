"""What the reconcile needs from a system that runs attempts.

Every call may be repeated, or cut short by a crash. A call raises Waiting when it cannot answer now.
"""

from dataclasses import dataclass, field
from typing import Protocol

from pipefit.api.model import Json
from pipefit.api.reasons import Reason
from pipefit.api.spec import SizedRunSpec
from pipefit.controller.run import Run
from pipefit.pipelines.rendered import Rendered
from pipefit.results.outcome import Outcome


class Waiting(Exception):
    """Nothing is wrong with the run, but it cannot go on yet. It is tried again with backoff."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason = reason


@dataclass(frozen=True)
class Attempt:
    run: Run
    # What is known of it: the run's status, or for an earlier attempt its entry in status.history.
    # The run's spec may have been edited since it was submitted.
    status: Json

    @property
    def number(self) -> int:
        return int(self.status["attempt"])


@dataclass(frozen=True)
class Submission:
    spec: SizedRunSpec
    rendered: Rendered
    # The fields of status that are decided at submission: definitionHash, largestStep and warnings.
    record: Json


@dataclass(frozen=True)
class Observation:
    outcome: Outcome
    # Fields of status to set: startTime (always), workflowName, kubeflow, the submission's record.
    record: Json = field(default_factory=dict)
    # It has been told to stop, so that a failure is a cancellation.
    stopped: bool = False
    # The run's `suspend` is in force.
    suspended: bool = False
    # It is being deleted, and had not ended.
    deleted: bool = False
    # Seconds until it should be looked at again, for a backend that cannot be watched.
    poll_in: float | None = None


class Backend(Protocol):
    async def reserve(self, attempt: Attempt, submission: Submission) -> Json | None:
        """Do what can safely be repeated before `submit`. May raise Refusal.

        A backend whose `submit` must not be repeated returns fields of status (`kubeflow`). The reconcile
        then puts a finalizer on the run and saves them before it submits. While they are there, it submits
        again only after `find` has answered None.
        """

    async def submit(self, attempt: Attempt, submission: Submission) -> Observation:
        """Start the attempt. Raises Refusal only where it is certain that nothing was started."""

    async def find(self, attempt: Attempt) -> Observation | None:
        """How it stands. None only where it is certain that it does not exist and will not appear."""

    async def stop(self, attempt: Attempt) -> None:
        """End it early. Not called once an observation says `stopped`."""

    async def set_suspended(self, attempt: Attempt, suspended: bool) -> None:
        """Hold back or release its further steps. Raises Refusal where that cannot be done."""

    async def expire(self, attempt: Attempt) -> None:
        """Remove the Workflow of an ended attempt, for workflowTTLSeconds. Absent already is fine."""

    async def delete(self, attempt: Attempt) -> None:
        """Remove all of it: the run is being deleted, or the attempt has left its history."""
