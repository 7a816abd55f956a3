"""What an edit asks of the attempt before it."""

from enum import Enum, auto

from pipefit.api.reasons import Cause, Phase
from pipefit.api.status import AttemptSummary, SizedRunStatus
from pipefit.lifecycle.run import StoredSizedRun

_TOKENS = ("rerunToken", "retryToken")


class Wish(Enum):
    NOTHING = auto()
    START_OVER = auto()
    CARRY_ON = auto()


def changed_parts(run: StoredSizedRun, attempt: AttemptSummary) -> set[str]:
    """For a run that has been edited: which of `sizes`, `work` and the tokens."""
    now, then = run.part_hashes, attempt.part_hashes
    if then:
        return {part for part in now.keys() | then.keys() if now.get(part) != then.get(part)}
    # The first release did not say. It had no retryToken, and a rerunToken that is there may be old or new.
    return {"work", *[token for token in reversed(_TOKENS) if token in now][:1]}


def is_resize(run: StoredSizedRun, attempt: AttemptSummary) -> bool:
    return run.keeps_progress and changed_parts(run, attempt) == {"sizes"}


def wish_after(run: StoredSizedRun, ended: AttemptSummary) -> Wish:
    changed = changed_parts(run, ended)
    if "rerunToken" in changed:
        return Wish.START_OVER
    is_retried = "retryToken" in changed and "retryToken" in run.part_hashes
    if ended.phase != Phase.SUCCEEDED:
        if changed == {"retryToken"} and not is_retried:
            return Wish.NOTHING
        return Wish.CARRY_ON if is_retried or run.keeps_progress else Wish.START_OVER
    if is_retried and run.spec.get("retryFrom"):
        return Wish.CARRY_ON
    starts_nothing = {"retryToken", "sizes"} if run.keeps_progress or is_retried else {"retryToken"}
    return Wish.NOTHING if changed <= starts_nothing else Wish.START_OVER


def cause_of(run: StoredSizedRun, status: SizedRunStatus) -> Cause:
    """Of an attempt that has not started. Until it does, another edit may change that."""
    if not status.history:
        return Cause.CREATED
    carries_on = wish_after(run, status.history[0]) is not Wish.START_OVER and last_started(status)
    return Cause.RETRY if carries_on else Cause.EDIT


def last_started(status: SizedRunStatus) -> AttemptSummary | None:
    """The earlier attempt that has the work to keep. A retry that never started is passed over."""
    found = next((one for one in status.history if one.start_time or one.cause != Cause.RETRY), None)
    return found if found and found.start_time else None
