"""The table of `decide`, continued: KeepProgress and retryToken."""

import pytest

from pipefit.api.definition import definition_hash, part_hashes
from pipefit.api.problems import Problem, Refusal
from pipefit.api.reasons import Reason
from pipefit.api.status.run import SizedRunStatus
from pipefit.lifecycle.events import events_between
from pipefit.lifecycle.facts import Waiting
from tests.lifecycle.deciding import (
    CANCEL,
    DOWN,
    EDIT,
    FAILED,
    INVALID,
    KEEP,
    NOW,
    READY,
    READY_FOR_KUBEFLOW,
    REPLACE,
    RESERVATION,
    RETRY,
    SIZE,
    SPEC,
    STOPPED,
    STOPPING,
    SUCCEEDED,
    SUSPEND,
    WAITS_FOR_ROOM,
    WORKING,
    described,
    new,
    of_the_first_release,
    play,
    refused,
    resized,
    resolved,
    stored,
)

POLICIES = {"default": {}, "Replace": REPLACE, "KeepProgress": KEEP}
STEP_SIZE = {"steps": {"train": {"cpu": 2}}}
PIPELINE, PARAMETER = {"pipeline": {"inline": "second"}}, {"parameters": {"epochs": 2}}
AGAIN, FROM = {"retryToken": "2"}, {"retryFrom": ["train"]}
CANNOT = Refusal(Problem(Reason.CANNOT_RETRY, "the Workflow has been deleted"))
TOO_LARGE = Refusal(Problem(Reason.EXCEEDS_QUOTA, "too large"))
NOTHING, CARRIES_ON, STARTS_OVER = None, "Retry", "Edit"


def check(status, spec, expected, script=()):
    """The backend is told by the cause whether to carry on, and a refusal leaves the cause to be seen."""
    if expected:
        after = play(status, spec, [*script, *refused(CANNOT)]).status
        assert (after.attempt, after.cause) == (status["attempt"] + 1, expected)
        return
    after = play(status, spec, script).status
    assert (after.attempt, after.definition_hash) == (status["attempt"], definition_hash(SPEC | spec))
    assert script or (after.phase, after.manifest()["steps"]) == (status["phase"], status["steps"])
    # The edit has been answered, so it starts nothing under another policy either.
    assert play(after.manifest(), spec | REPLACE, []).status == after


# What attempt 1 had besides SPEC, what the spec has now, and what follows its failure and its success.
AFTER_THE_END = {
    "sizes": ({}, SIZE, STARTS_OVER, STARTS_OVER),
    "keep-sizes": ({}, KEEP | SIZE, CARRIES_ON, NOTHING),
    "keep-a-steps-size": (SIZE, KEEP | SIZE | STEP_SIZE, CARRIES_ON, NOTHING),
    "keep-sizes-removed": (SIZE, KEEP, CARRIES_ON, NOTHING),
    "keep-pipeline": ({}, KEEP | PIPELINE, CARRIES_ON, STARTS_OVER),
    "keep-parameters-and-sizes": ({}, KEEP | PARAMETER | SIZE, CARRIES_ON, STARTS_OVER),
    "keep-rerun": ({}, KEEP | SIZE | EDIT, STARTS_OVER, STARTS_OVER),
    "keep-rerun-token-removed": (EDIT, KEEP, STARTS_OVER, STARTS_OVER),
    "retry-from-alone": ({}, KEEP | FROM, NOTHING, NOTHING),
    "sizes-and-retry-token-removed": (RETRY, SIZE, STARTS_OVER, STARTS_OVER),
} | {
    f"{name}-{policy}": (before, now | POLICIES[policy], *outcomes)
    for policy in POLICIES
    for name, (before, now, *outcomes) in {
        "retry": ({}, RETRY, CARRIES_ON, NOTHING),
        "retry-again": (RETRY, AGAIN, CARRIES_ON, NOTHING),
        "retry-after-a-rerun": (EDIT, EDIT | RETRY, CARRIES_ON, NOTHING),
        "retry-with-sizes": ({}, RETRY | SIZE, CARRIES_ON, NOTHING),
        "retry-with-a-pipeline": ({}, RETRY | PIPELINE, CARRIES_ON, STARTS_OVER),
        "retry-from": ({}, RETRY | FROM, CARRIES_ON, CARRIES_ON),
        "retry-and-rerun": ({}, RETRY | FROM | EDIT, STARTS_OVER, STARTS_OVER),
        "retry-token-removed": (RETRY, FROM, NOTHING, NOTHING),
    }.items()
}
# Without partHashes, a size that was there and is now another cannot be told from an edit of the pipeline.
UNKNOWABLE = {"keep-sizes-removed", "keep-rerun-token-removed"}


@pytest.mark.parametrize("row", AFTER_THE_END)
def test_an_edit_of_an_ended_run(row):
    before, now, after_failure, after_success = AFTER_THE_END[row]
    for end, expected in ((FAILED, after_failure), (STOPPED, after_failure), (SUCCEEDED, after_success)):
        check(status := stored(end, before), now, expected)
        if "retryToken" not in before and row not in UNKNOWABLE:
            check(of_the_first_release(status), now, expected)


@pytest.mark.parametrize("row", AFTER_THE_END)
def test_an_edit_that_waited_for_the_end_does_the_same(row):
    before, now, after_failure, after_success = AFTER_THE_END[row]
    for end, expected in ((FAILED, after_failure), (SUCCEEDED, after_success)):
        check(stored(WORKING, before), now, expected, [("OBSERVE", end)])


def test_what_the_first_release_did_not_record_counts_as_an_edit_of_the_pipeline():
    check(of_the_first_release(stored(SUCCEEDED, SIZE)), KEEP, STARTS_OVER)
    check(of_the_first_release(stored(FAILED, SIZE)), KEEP, CARRIES_ON)
    check(of_the_first_release(stored(FAILED, EDIT | SIZE)), EDIT | RETRY, CARRIES_ON)


# What attempt 1 has besides SPEC, what the spec has now, the actions after OBSERVE, and the status.
WHILE_WORKING = {
    "resize": ({}, KEEP | SIZE, [("RESIZE", resized(SIZE))], "Running"),
    "wrong-resize": ({}, KEEP | SIZE, [("RESIZE", TOO_LARGE)], "Running +ExceedsQuota"),
    "resize-has-to-wait": ({}, KEEP | SIZE, [("RESIZE", DOWN)], "Running +KubeflowUnavailable retry"),
    "resize-and-retry-token-removed": (RETRY, KEEP | SIZE, [("RESIZE", resized(SIZE))], "Running"),
    "cancel-comes-before-a-resize": ({}, KEEP | SIZE | CANCEL, [("STOP", STOPPING)], "Cancelling"),
    "sizes-wait-by-default": ({}, SIZE, [("CHECK_EDIT", None)], "Running +UpdatePending"),
    "pipeline-waits": ({}, KEEP | PIPELINE, [("CHECK_EDIT", None)], "Running +UpdatePending"),
    "sizes-wait-with-parameters": (
        {},
        KEEP | SIZE | PARAMETER,
        [("CHECK_EDIT", None)],
        "Running +UpdatePending",
    ),
    "sizes-wait-with-a-rerun": ({}, KEEP | SIZE | EDIT, [("CHECK_EDIT", None)], "Running +UpdatePending"),
    "retry-waits": ({}, RETRY, [("CHECK_EDIT", None)], "Running +UpdatePending"),
    "retry-waits-under-keep": ({}, KEEP | RETRY, [("CHECK_EDIT", None)], "Running +UpdatePending"),
    "retry-replaces": (
        {},
        REPLACE | RETRY,
        [("DRY_RUN_EDIT", None), ("STOP", STOPPING)],
        "Cancelling +UpdatePending",
    ),
    "impossible-retry-replaces-nothing": (
        {},
        REPLACE | RETRY,
        [("DRY_RUN_EDIT", CANNOT)],
        "Running +CannotRetry",
    ),
} | {f"retry-token-removed-{name}": (RETRY, policy, [], "Running") for name, policy in POLICIES.items()}


@pytest.mark.parametrize(("before", "now", "script", "expected"), WHILE_WORKING.values(), ids=WHILE_WORKING)
def test_an_edit_of_a_working_run(before, now, script, expected):
    status, script = stored(WORKING, before), [("OBSERVE", WORKING), *script]
    assert described(play(status, now, script)) == f"1 Running {expected}"
    if not before:
        assert described(play(of_the_first_release(status), now, script)) == f"1 Running {expected}"


def told(before, after):
    return [reason for reason, _ in events_between(SizedRunStatus.model_validate(before), after)]


def test_a_step_that_waits_for_room_is_resized_and_not_replaced():
    before = stored(WAITS_FOR_ROOM)
    after = play(before, KEEP | SIZE, [("OBSERVE", WAITS_FOR_ROOM), ("RESIZE", resized(SIZE))]).status
    assert (after.attempt, after.definition_hash) == (1, definition_hash(SPEC | SIZE))
    assert told(before, after) == ["Resized", "Running"]


def test_a_resize_that_was_written_before_a_crash_is_not_made_again():
    after = play(stored(WORKING), KEEP | SIZE, [("OBSERVE", resized(SIZE))])
    assert (described(after), after.status.part_hashes) == ("1 Running Running", part_hashes(SPEC | SIZE))


def test_a_wrong_resize_loses_nothing():
    before = stored(WORKING)
    wrong = play(before, KEEP | SIZE, [("OBSERVE", WORKING), ("RESIZE", TOO_LARGE)]).status
    assert wrong.replace(conditions=[]).manifest() == before
    assert play(wrong.manifest(), KEEP, [("OBSERVE", WORKING)]).status.manifest() == before

    succeeded = play(wrong.manifest(), KEEP | SIZE, [("OBSERVE", SUCCEEDED)]).status
    assert told(wrong.manifest(), succeeded) == ["Completed"]

    failed = play(
        wrong.manifest(), KEEP | SIZE, [("OBSERVE", FAILED), ("PREPARE", TOO_LARGE), ("OBSERVE", None)]
    )
    assert described(failed) == "2 Rejected ExceedsQuota after StepFailed"
    assert play(failed.status.manifest(), KEEP | STEP_SIZE, refused(DOWN)).status.cause == CARRIES_ON


@pytest.mark.parametrize(
    ("spec", "when"), [(RETRY, "if this one does not succeed"), (EDIT, "when this one has ended")]
)
def test_a_pending_edit_says_whether_it_starts_an_attempt_in_any_case(spec, when):
    (pending,) = play(stored(WORKING), spec, [("OBSERVE", WORKING), ("CHECK_EDIT", None)]).status.conditions
    assert pending.message.endswith(f"attempt 2 starts {when}")


def test_argo_stop_is_no_replacement_though_the_retry_token_was_removed():
    assert described(play(stored(WORKING, RETRY), {}, [("OBSERVE", STOPPED)])) == "1 Cancelled Cancelled"


@pytest.mark.parametrize(
    "before",
    [[("PREPARE", READY)], [("PREPARE", READY_FOR_KUBEFLOW), ("OBSERVE", None), ("RESERVE", RESERVATION)]],
    ids=["argo", "kubeflow"],
)
def test_a_retry_needs_a_reservation_only_through_kubeflow_and_keeps_its_cause(before):
    script = [*before, ("SUBMIT", new(resolved=resolved(RETRY), cause="Retry"))]
    decision = play(stored(FAILED), RETRY, script)
    assert (described(decision), decision.status.cause) == (
        "2 Submitted WaitingForArgo after StepFailed",
        "Retry",
    )


def test_a_retry_that_waits_for_argo_to_clean_up_comes_back_at_that_time():
    decision = play(stored(FAILED), RETRY, refused(Waiting(Reason.SUBMITTING, "soon", until=NOW + 35)))
    assert described(decision) == "2 Pending Submitting after StepFailed in 35"


def test_cannot_retry_leaves_the_old_results_standing():
    failed = stored(FAILED)
    rejected = play(failed, RETRY, refused(CANNOT))
    assert described(rejected) == "2 Rejected CannotRetry after StepFailed"
    status = rejected.status.manifest()
    assert status["previousResults"]["steps"] == failed["steps"]
    assert play(status, RETRY, refused(CANNOT)).status == rejected.status
    assert play(status, {}, [("OBSERVE", None)]).status.manifest() == failed


@pytest.mark.parametrize(
    ("spec", "cause"), [(AGAIN, CARRIES_ON), (RETRY | FROM, CARRIES_ON), (RETRY | EDIT, STARTS_OVER)]
)
def test_after_cannot_retry_the_same_attempt_takes_the_next_edit(spec, cause):
    rejected = play(stored(FAILED), RETRY, refused(CANNOT)).status
    after = play(rejected.manifest(), spec, refused(DOWN)).status
    assert (after.attempt, after.cause, after.previous_results) == (2, cause, rejected.previous_results)


def test_a_retry_that_was_cancelled_before_it_started_is_passed_over():
    rejected = play(stored(FAILED), RETRY, refused(CANNOT)).status
    cancelled = play(rejected.manifest(), RETRY | CANCEL, [("OBSERVE", None)]).status
    check(cancelled.manifest(), AGAIN, CARRIES_ON)


@pytest.mark.parametrize(
    ("end", "edit", "expected"),
    [(FAILED, SIZE, CARRIES_ON), (FAILED, EDIT, STARTS_OVER), (SUCCEEDED, PARAMETER, STARTS_OVER)],
)
def test_an_edit_that_was_cancelled_before_it_started_costs_no_finished_step(end, edit, expected):
    rejected = play(stored(end), edit, [("PREPARE", INVALID), ("OBSERVE", None)]).status
    cancelled = play(rejected.manifest(), edit | CANCEL, [("OBSERVE", None)]).status
    check(cancelled.manifest(), edit | RETRY, expected)


def test_a_run_that_never_started_has_nothing_to_carry_on():
    check(play({}, CANCEL, [("OBSERVE", None)]).status.manifest(), RETRY, STARTS_OVER)


@pytest.mark.parametrize(
    ("end", "before", "wrong", "then"),
    [(FAILED, RETRY, AGAIN, {}), (SUCCEEDED, {}, KEEP | SIZE | PARAMETER, KEEP | SIZE)],
)
def test_an_edit_that_no_longer_asks_for_an_attempt_is_undone(end, before, wrong, then):
    rejected = play(stored(end, before), wrong, [("PREPARE", INVALID), ("OBSERVE", None)]).status
    assert play(rejected.manifest(), then, [("OBSERVE", None)]).status.manifest() == stored(end, then)


def test_the_ttl_spares_a_workflow_that_a_retry_waits_for_or_has_taken():
    spec = RETRY | {"workflowTTLSeconds": 0}
    waiting = play(stored(FAILED), spec | SUSPEND, [("PREPARE", READY), ("OBSERVE", None)])
    assert described(waiting) == "2 Pending Suspended after StepFailed"
    script = [("PREPARE", READY), ("SUBMIT", new(resolved=resolved(RETRY), cause="Retry"))]
    taken = play(waiting.status.manifest(), spec, script).status
    ended = play(taken.manifest(), spec, [("OBSERVE", SUCCEEDED), ("EXPIRE", None)])
    assert described(ended) == "2 Succeeded Completed after StepFailed removed"
