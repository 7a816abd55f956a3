"""What the reconcile needs from a system that runs attempts.

Every call may be repeated, or cut short by a crash. A call raises Waiting when it cannot answer now.
"""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from pipefit.api.model import Json
from pipefit.api.references import Reference
from pipefit.api.spec import SizedRunSpec
from pipefit.api.status.run import KubeflowStatus, SizedRunStatus
from pipefit.lifecycle.facts import Observation, Resolved
from pipefit.lifecycle.run import StoredSizedRun
from pipefit.pipelines.rendered import Rendered
from pipefit.runtime.cache import Key


class Attempt(NamedTuple):
    # Its spec may have been edited since the attempt was submitted.
    run: StoredSizedRun
    # What is known of the attempt. For an earlier one, that is its entry in status.history.
    status: SizedRunStatus


class Submission(NamedTuple):
    spec: SizedRunSpec
    rendered: Rendered
    resolved: Resolved


class Backend(Protocol):
    """The methods that have a body are those which a backend may do without."""

    async def dry_run(self, attempt: Attempt, submission: Submission) -> None:
        """Raises what submitting would, as far as that can be learnt without starting anything."""
        await self.reserve(attempt, submission)

    async def reserve(self, attempt: Attempt, submission: Submission) -> KubeflowStatus | None:
        """For a backend whose `submit` must not be repeated: the id to save first. May raise Refusal.

        While that is in status, the attempt is submitted again only after `find` has answered None.
        """
        return None

    async def submit(self, attempt: Attempt, submission: Submission) -> Observation:
        """Raises Refusal only where it is certain that nothing was started."""
        ...

    async def find(self, attempt: Attempt) -> Observation | None:
        """How it stands. None only where it is certain that it does not exist and will not appear."""
        ...

    async def stop(self, attempt: Attempt) -> None: ...

    async def set_suspended(self, attempt: Attempt, suspended: bool) -> None: ...

    async def resize(self, attempt: Attempt, submission: Submission) -> Observation | None:
        """Give a working attempt the sizes of `submission`. Raises Refusal."""
        ...

    async def note_growths(self, attempt: Attempt, limits: Mapping[str, str]) -> Observation | None:
        """The memory limits of these running pods have been raised."""
        return None

    async def take_over(self, attempt: Attempt) -> Observation | None:
        """If the attempt before was set to work again behind the run's back, make that this attempt."""
        return None

    async def expire(self, attempt: Attempt) -> None:
        """Remove the Workflow of an ended attempt, for workflowTTLSeconds. Absent already is fine."""
        ...

    async def delete(self, attempt: Attempt) -> None:
        """Remove all of it: the run is being deleted, or the attempt has left its history."""
        ...

    async def delete_late_runs(self, attempt: Attempt) -> None:
        """Remove what has arrived under status.abandonedRunIds."""
        return

    def started(self, run: StoredSizedRun) -> set[int]:
        """The attempts that it knows to exist, without asking."""
        return set()

    def restarted(self, run: StoredSizedRun) -> set[int]:
        """The ended attempts that seem to work again, without asking."""
        return set()

    async def release(self, key: Key, run: StoredSizedRun | None) -> None:
        """Let go of what is saved in `run`, or is wanted by nobody."""
        return

    async def fetch(self, namespace: str, reference: Reference) -> Json | None:
        """A pipeline that it stores."""
        return None
