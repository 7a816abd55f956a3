"""What an edit asks of the attempt before it."""

from enum import Enum, auto
from itertools import product

from pipefit.api.definition import definition_hash, part_hashes
from pipefit.api.reasons import Cause, Phase, Reason
from pipefit.api.status.run import AttemptSummary, SizedRunStatus
from pipefit.lifecycle.run import StoredSizedRun

_TOKENS = ("rerunToken", "retryToken")


class EditEffect(Enum):
    NOTHING = auto()
    START_OVER = auto()
    CARRY_ON = auto()


def with_part_hashes(run: StoredSizedRun, status: SizedRunStatus) -> SizedRunStatus:
    """The first release stored none. They can be worked out for as long as fields have only been added."""
    if status.part_hashes or not (run.keeps_progress or "retryToken" in run.spec):
        return status
    for added in product(("", "rerunToken"), ("", "resources"), ("", "steps")):
        spec = {name: value for name, value in run.spec.items() if name not in ("retryToken", *added)}
        if definition_hash(spec) == status.definition_hash:
            return status.replace(part_hashes=part_hashes(spec))
    return status


def changed_parts(run: StoredSizedRun, attempt: AttemptSummary) -> set[str]:
    """For a run that has been edited: which of `sizes`, `work` and the tokens.

    To remove `retryToken` asks for nothing. GitOps may do that by itself after a `pipefit retry`.
    """
    now, then = run.part_hashes, attempt.part_hashes
    if then:
        parts = now.keys() | (then.keys() - {"retryToken"})
        return {part for part in parts if now.get(part) != then.get(part)}
    # The first release did not say. It had no retryToken, and a rerunToken that is there may be old or new.
    return {"work", *[token for token in reversed(_TOKENS) if token in now][:1]}


def has_pending_edit(run: StoredSizedRun, status: SizedRunStatus) -> bool:
    return run.is_edited(status) and bool(changed_parts(run, status))


def is_resize(run: StoredSizedRun, attempt: AttemptSummary) -> bool:
    return run.keeps_progress and changed_parts(run, attempt) == {"sizes"}


def effect_of_edit(run: StoredSizedRun, ended: AttemptSummary) -> EditEffect:
    changed = changed_parts(run, ended)
    if "rerunToken" in changed:
        return EditEffect.START_OVER
    is_retried = "retryToken" in changed
    if ended.phase != Phase.SUCCEEDED:
        # One that was stopped for an edit has no result that could stand.
        if not changed and ended.reason != Reason.REPLACED:
            return EditEffect.NOTHING
        return EditEffect.CARRY_ON if is_retried or run.keeps_progress else EditEffect.START_OVER
    if is_retried and run.spec.get("retryFrom"):
        return EditEffect.CARRY_ON
    starts_nothing = {"retryToken", "sizes"} if run.keeps_progress or is_retried else set()
    return EditEffect.NOTHING if changed <= starts_nothing else EditEffect.START_OVER


def cause_of(run: StoredSizedRun, status: SizedRunStatus) -> Cause:
    """Of an attempt that has not started. Until it does, another edit may change that."""
    if not status.history:
        return Cause.CREATED
    carries_on = effect_of_edit(run, status.history[0]) is EditEffect.CARRY_ON and last_started(status)
    return Cause.RETRY if carries_on else Cause.EDIT


def last_started(status: SizedRunStatus) -> AttemptSummary | None:
    """The earlier attempt that has the work to keep. Those that never started are passed over, unless
    one of them was a rerun, or an edit after a success: that asked for all steps anew."""
    if (found := next((one for one in status.history if one.start_time), None)) is None:
        return None
    token = found.part_hashes.get("rerunToken")
    edits = (one for one in status.history if one.attempt > found.attempt and one.cause != Cause.RETRY)
    is_anew = any(
        found.phase == Phase.SUCCEEDED or one.part_hashes.get("rerunToken") != token for one in edits
    )
    return None if is_anew else found
