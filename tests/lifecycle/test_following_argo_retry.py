"""The table of `decide`, continued: someone has set an ended Workflow to work again."""

from dataclasses import replace

import pytest

from tests.lifecycle.deciding import (
    CANCEL,
    DOWN,
    EDIT,
    FAILED,
    INVALID,
    KEEP,
    REPLACE,
    RETRY,
    SIZE,
    STOPPING,
    SUCCEEDED,
    described,
    new,
    of_the_first_release,
    play,
    refused,
    resized,
    resolved,
    stored,
    working,
)

BY_ARGO = working(resolved=resolved({}), cause="ArgoRetry")
# What the spec has besides SPEC, the actions after TAKE_OVER, and the status.
AFTER_ARGO_RETRY = {
    "follow": ({}, [], "Running"),
    "cancel": (CANCEL, [("STOP", STOPPING)], "Cancelling"),
    "rerun-waits": (EDIT, [("CHECK_EDIT", None)], "Running +UpdatePending"),
    "rerun-replaces": (
        EDIT | REPLACE,
        [("DRY_RUN_EDIT", None), ("STOP", STOPPING)],
        "Cancelling +UpdatePending",
    ),
    "retry-waits": (RETRY, [("CHECK_EDIT", None)], "Running +UpdatePending"),
    "resize": (KEEP | SIZE, [("RESIZE", resized(SIZE))], "Running"),
}


@pytest.mark.parametrize(("spec", "script", "expected"), AFTER_ARGO_RETRY.values(), ids=AFTER_ARGO_RETRY)
def test_argo_retry_is_followed_as_the_next_attempt(spec, script, expected):
    rejected = play(failed := stored(FAILED), EDIT, refused(INVALID)).status.manifest()
    for status in (failed, of_the_first_release(failed), rejected):
        decision = play(status, spec, [("TAKE_OVER", BY_ARGO), *script], restarted=[1])
        assert described(decision) == f"2 Running {expected} after StepFailed"
        assert decision.status.cause == "ArgoRetry"


def test_a_rerun_starts_when_the_argo_retry_has_ended():
    script = [("TAKE_OVER", replace(SUCCEEDED, resolved=resolved({}), cause="ArgoRetry")), *refused(DOWN)]
    after = play(stored(FAILED), EDIT, script, restarted=[1]).status
    assert [(one.attempt, one.cause) for one in (after, after.history[0])] == [(3, "Edit"), (2, "ArgoRetry")]


@pytest.mark.parametrize(("answer", "expected"), [(None, ""), (DOWN, " retry")])
def test_an_argo_retry_that_cannot_be_confirmed_changes_nothing(answer, expected):
    decision = play(stored(FAILED), {}, [("TAKE_OVER", answer)], restarted=[1])
    assert described(decision) == f"1 Failed StepFailed{expected}"


def test_an_argo_retry_does_not_get_the_number_of_an_attempt_that_exists():
    script = [("OBSERVE", new(resolved=resolved(EDIT)))]
    assert play(stored(FAILED), EDIT, script, started=[2], restarted=[1]).status.cause == "Edit"
