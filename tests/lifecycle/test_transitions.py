"""`decide`, as a table: a stored run and the answers that it is given, to the actions and the new status."""

import pytest

from pipefit.api.names import KUBEFLOW_FINALIZER
from pipefit.api.timestamps import timestamp
from pipefit.lifecycle.facts import Unread
from tests.lifecycle.deciding import (
    CANCEL,
    DOWN,
    EDIT,
    FAILED,
    HASH,
    INVALID,
    MISSING,
    NEW,
    NOW,
    READY,
    READY_FOR_KUBEFLOW,
    REFUSED,
    RESERVATION,
    STOPPED,
    STOPPING,
    SUCCEEDED,
    SUSPEND,
    WAITS_FOR_ROOM,
    WORKING,
    described,
    new,
    play,
    working,
)

FRESH = {}
RESERVED = {"attempt": 1, "phase": "Pending", "definitionHash": HASH, "kubeflow": {"runId": "id"}}
ACTIVE = {"attempt": 1, "phase": "Running", "definitionHash": HASH, "startTime": timestamp(NOW - 60)}
ENDED = ACTIVE | {"phase": "Succeeded", "reason": "Completed", "completionTime": timestamp(NOW - 30)}
AFTER_A_WRONG_EDIT = {
    "attempt": 2,
    "phase": "Rejected",
    "history": [ENDED],
    "previousResults": {"definitionHash": HASH},
}
REPLACE = EDIT | {"updatePolicy": "Replace"}

# The stored status, what the spec has besides SPEC, each action with its answer, and the status that follows.
TABLE = {
    "submit": (FRESH, {}, [("PREPARE", READY), ("SUBMIT", NEW)], "1 Submitted WaitingForArgo"),
    "reject": (FRESH, {}, [("PREPARE", INVALID), ("OBSERVE", None)], "1 Rejected InvalidSpec"),
    "wait-for-source": (FRESH, {}, [("PREPARE", MISSING), ("OBSERVE", None)], "1 Pending PipelineNotFound"),
    "refused-by-backend": (
        FRESH,
        {},
        [("PREPARE", READY), ("SUBMIT", REFUSED), ("OBSERVE", None)],
        "1 Rejected SubmissionRefused in 300",
    ),
    "suspend-before-start": (FRESH, SUSPEND, [("PREPARE", READY), ("OBSERVE", None)], "1 Pending Suspended"),
    "cancel-before-start": (FRESH, CANCEL, [("OBSERVE", None)], "1 Cancelled Cancelled"),
    "adopt-despite-a-wrong-edit": (
        FRESH,
        {},
        [("PREPARE", INVALID), ("OBSERVE", NEW)],
        "1 Submitted WaitingForArgo",
    ),
    "adopt-and-cancel": (FRESH, CANCEL, [("OBSERVE", NEW), ("STOP", STOPPED)], "1 Cancelled Cancelled"),
    "reserve-and-submit": (
        FRESH,
        {},
        [("PREPARE", READY_FOR_KUBEFLOW), ("OBSERVE", None), ("RESERVE", RESERVATION), ("SUBMIT", new())],
        "1 Submitted WaitingForArgo",
    ),
    "cannot-reserve": (
        FRESH,
        {},
        [("PREPARE", READY_FOR_KUBEFLOW), ("OBSERVE", None), ("RESERVE", DOWN)],
        "1 Pending KubeflowUnavailable retry",
    ),
    "lost-reply-keeps-the-reservation": (
        FRESH,
        {},
        [("PREPARE", READY_FOR_KUBEFLOW), ("OBSERVE", None), ("RESERVE", RESERVATION), ("SUBMIT", DOWN)],
        "1 Pending KubeflowUnavailable reserved retry",
    ),
    "reserved-and-in-doubt": (
        RESERVED,
        CANCEL,
        [("OBSERVE", DOWN)],
        "1 Pending KubeflowUnavailable reserved retry",
    ),
    "reserved-and-found": (
        RESERVED,
        {},
        [("OBSERVE", working(reservation=RESERVATION))],
        "1 Running Running reserved",
    ),
    "reserved-and-absent": (
        RESERVED,
        CANCEL,
        [("OBSERVE", None), ("DELETE_LATE", None)],
        "1 Cancelled Cancelled",
    ),
    "mirror": (ACTIVE, {}, [("OBSERVE", WORKING)], "1 Running Running"),
    "poll": (ACTIVE, {}, [("OBSERVE", working(poll_in=5))], "1 Running Running in 5"),
    "succeed": (ACTIVE, {}, [("OBSERVE", SUCCEEDED)], "1 Succeeded Completed"),
    "fail": (ACTIVE, {}, [("OBSERVE", FAILED)], "1 Failed StepFailed"),
    "vanish": (ACTIVE, {}, [("OBSERVE", None)], "1 Failed WorkflowDeleted"),
    "be-deleted": (ACTIVE, {}, [("OBSERVE", working(deleted=True))], "1 Failed WorkflowDeleted"),
    "outage": (ACTIVE, CANCEL, [("OBSERVE", DOWN)], "1 Running KubeflowUnavailable retry"),
    "cancel": (ACTIVE, CANCEL, [("OBSERVE", WORKING), ("STOP", STOPPING)], "1 Running Cancelling"),
    "cancel-unread": (
        ACTIVE,
        CANCEL,
        [("OBSERVE", Unread()), ("STOP", Unread())],
        "1 Running Cancelling in 0",
    ),
    "unread-in-an-outage": (
        ACTIVE,
        CANCEL,
        [("OBSERVE", Unread()), ("STOP", DOWN)],
        "1 Running KubeflowUnavailable retry",
    ),
    "stop-only-once": (ACTIVE, CANCEL, [("OBSERVE", STOPPING)], "1 Running Cancelling"),
    "stop-has-no-effect": (ACTIVE, CANCEL, [("OBSERVE", WORKING), ("STOP", WORKING)], "1 Running Running"),
    "cancelled": (ACTIVE, CANCEL | EDIT, [("OBSERVE", STOPPED)], "1 Cancelled Cancelled"),
    "suspend": (
        ACTIVE,
        SUSPEND,
        [("OBSERVE", WORKING), ("SET_SUSPENDED", working(suspended=True))],
        "1 Running Suspended",
    ),
    "resume": (
        ACTIVE,
        {},
        [("OBSERVE", working(suspended=True)), ("SET_SUSPENDED", WORKING)],
        "1 Running Running",
    ),
    "edit-waits": (
        ACTIVE,
        EDIT,
        [("OBSERVE", WORKING), ("CHECK_EDIT", None)],
        "1 Running Running +UpdatePending",
    ),
    "edit-replaces": (
        ACTIVE,
        REPLACE,
        [("OBSERVE", WORKING), ("DRY_RUN_EDIT", None), ("STOP", STOPPING)],
        "1 Running Cancelling +UpdatePending",
    ),
    "wrong-edit-replaces-nothing": (
        ACTIVE,
        REPLACE,
        [("OBSERVE", WORKING), ("DRY_RUN_EDIT", INVALID)],
        "1 Running Running +InvalidSpec",
    ),
    "suspended-edit-replaces-nothing": (
        ACTIVE,
        REPLACE | SUSPEND,
        [("OBSERVE", working(suspended=True)), ("CHECK_EDIT", None)],
        "1 Running Suspended +UpdatePending",
    ),
    "edit-replaces-a-wait-for-room": (
        ACTIVE,
        EDIT,
        [("OBSERVE", WAITS_FOR_ROOM), ("DRY_RUN_EDIT", None), ("STOP", STOPPING)],
        "1 Running Cancelling +UpdatePending",
    ),
    "end-and-start-in-one-write": (
        ACTIVE,
        EDIT,
        [("OBSERVE", STOPPED), ("PREPARE", INVALID), ("OBSERVE", None)],
        "2 Rejected InvalidSpec after Replaced",
    ),
    "stay-ended": (ENDED, {}, [], "1 Succeeded Completed"),
    "cancel-holds-an-edit-back": (ENDED, CANCEL | EDIT, [], "1 Succeeded Completed"),
    "rerun": (
        ENDED,
        EDIT,
        [("PREPARE", MISSING), ("OBSERVE", None)],
        "2 Pending PipelineNotFound after Completed",
    ),
    "undo": (AFTER_A_WRONG_EDIT, {}, [("OBSERVE", None)], "1 Succeeded Completed"),
    "too-late-to-undo": (
        AFTER_A_WRONG_EDIT,
        {},
        [("OBSERVE", NEW)],
        "2 Submitted WaitingForArgo after Completed",
    ),
    "expire-later": (ENDED, {"workflowTTLSeconds": 100}, [], "1 Succeeded Completed in 70"),
    "expire": (ENDED, {"workflowTTLSeconds": 30}, [("EXPIRE", None)], "1 Succeeded Completed removed"),
    "cannot-expire": (ENDED, {"workflowTTLSeconds": 0}, [("EXPIRE", DOWN)], "1 Succeeded Completed retry"),
}


@pytest.mark.parametrize(("status", "spec", "script", "expected"), TABLE.values(), ids=TABLE)
def test_transition(status, spec, script, expected):
    assert described(play(status, spec, script)) == expected


def test_an_attempt_that_a_watch_has_shown_is_adopted_though_its_edit_was_taken_back():
    decision = play(ENDED, {}, [("OBSERVE", NEW)], started=[2])
    assert described(decision) == "2 Submitted WaitingForArgo after Completed"


def test_an_attempt_records_its_cause_and_what_was_resolved():
    first = play(FRESH, {}, [("PREPARE", READY), ("SUBMIT", NEW)]).status
    assert (first.cause, first.pipeline_digest, first.definition_hash) == ("Created", "sha256:0", HASH)
    second = play(
        first.manifest(), EDIT, [("OBSERVE", SUCCEEDED), ("PREPARE", INVALID), ("OBSERVE", None)]
    ).status
    assert (second.cause, second.pipeline_digest) == ("Edit", None)
    assert (second.history[0].cause, second.history[0].pipeline_digest) == ("Created", "sha256:0")


def test_the_attempt_that_leaves_the_history_is_deleted_before_the_next_is_saved():
    full = ENDED | {"attempt": 11, "history": [ENDED | {"attempt": n} for n in range(10, 0, -1)]}
    script = [("DELETE", DOWN), ("ABANDON", None), ("PREPARE", INVALID), ("OBSERVE", None)]
    assert [one.attempt for one in play(full, EDIT, script).status.history] == list(range(11, 1, -1))


@pytest.mark.parametrize(
    ("waited", "script", "retry"),
    [
        (0, [("DELETE", None), ("FINALIZE", None)], False),
        (299, [("DELETE", DOWN)], True),
        (301, [("DELETE", DOWN), ("ABANDON", None), ("FINALIZE", None)], False),
    ],
)
def test_deletion_waits_five_minutes_for_a_reservation_to_be_removed(waited, script, retry):
    deleting = {"deletionTimestamp": timestamp(NOW - waited), "finalizers": [KUBEFLOW_FINALIZER]}
    assert play(RESERVED, {}, script, **deleting).retry is retry


@pytest.mark.parametrize(
    ("status", "spec", "script"),
    [
        (RESERVED, SUSPEND, [("OBSERVE", None), ("PREPARE", READY)]),
        (RESERVED, CANCEL, [("OBSERVE", None), ("DELETE_LATE", DOWN)]),
        (RESERVED, {}, [("OBSERVE", NEW)]),
        (AFTER_A_WRONG_EDIT | {"kubeflow": {"runId": "id"}}, {}, [("OBSERVE", None), ("DELETE_LATE", None)]),
        (ENDED | {"abandonedRunIds": ["id"]}, EDIT, [("PREPARE", INVALID), ("OBSERVE", None)]),
    ],
    ids=["suspended", "cancelled", "gone-to-argo", "undone", "next-attempt"],
)
def test_an_abandoned_id_is_not_forgotten(status, spec, script):
    assert play(status, spec, script).status.abandoned_run_ids == ["id"]


@pytest.mark.parametrize(("waited", "rest"), [(299, []), (301, [("FINALIZE", None)])])
def test_deletion_waits_as_long_for_runs_under_abandoned_ids(waited, rest):
    deleting = {"deletionTimestamp": timestamp(NOW - waited), "finalizers": [KUBEFLOW_FINALIZER]}
    status = ACTIVE | {"abandonedRunIds": ["id"]}
    assert play(status, {}, [("DELETE_LATE", DOWN), *rest], **deleting).retry is not bool(rest)


@pytest.mark.parametrize("answer", [new(reservation=RESERVATION), DOWN, REFUSED])
def test_the_id_that_was_just_saved_is_not_taken_for_an_abandoned_one(answer):
    script = [
        ("OBSERVE", None),
        ("PREPARE", READY_FOR_KUBEFLOW),
        ("RESERVE", RESERVATION),
        ("SUBMIT", answer),
    ]
    assert play(RESERVED | {"abandonedRunIds": ["old"]}, {}, script).status.abandoned_run_ids == ["old"]
