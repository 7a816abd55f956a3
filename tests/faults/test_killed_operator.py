import os
import random
import signal

import pytest

from tests.faults.trial import CREATE, LONG, STATUS, WRITE
from tests.harness.kube import eventually

KILLS = 50 if LONG else 3


@pytest.mark.timeout(120 + 30 * KILLS)
def test_sigkill_at_random_moments_through_a_burst(trial):
    chance = random.Random(8)
    for _ in range(KILLS):
        ended = trial.saved_runs()
        for name in chance.sample(ended, min(len(ended), 2)):
            trial.rerun(name)
        trial.add_runs(8)
        # A submission takes two writes and an ended Workflow at least one, so the kill falls into the work.
        due = 2 * 8 + sum("deletionTimestamp" in workflow["metadata"] for workflow in trial.workflows())
        fatal = len(trial.proxy.seen(*WRITE)) + chance.randint(1, due)
        reached = trial.proxy.when(lambda fatal=fatal: len(trial.proxy.seen(*WRITE)) >= fatal)
        operator = trial.start_operator(wait=False)
        assert reached.wait(60)
        operator.kill()
        eventually(lambda: all(call.status for call in trial.proxy.seen(*WRITE)))
        # Argo goes on meanwhile: Workflows end, and are deleted, with nobody to see it.
        for _ in range(chance.randint(0, 3)):
            trial.advance_workflows()
    trial.start_operator()
    trial.settle(timeout=60 + 2 * KILLS)
    print(f"{KILLS} kills, {len(trial.saved_runs())} runs, {len(trial.proxy.seen(*CREATE, 201))} Workflows")


def test_a_workflow_that_nobody_recorded_and_that_came_and_went_is_not_run_again(trial):
    operator = trial.start_operator()
    trial.proxy.inject(*CREATE, "hang", delivered=True)
    names = trial.add_runs(2)
    eventually(lambda: len(trial.workflows()) == 2)
    operator.kill()
    assert not trial.proxy.seen(*STATUS)
    trial.proxy.heal()
    trial.end_workflows()
    # Nor does an edit in the gap pass the old result off as its own.
    trial.rerun(names[0])
    trial.start_operator()
    trial.settle()


def test_a_slow_listing_does_not_bring_back_a_run_that_has_been_saved_since(trial):
    operator = trial.start_operator()
    trial.proxy.inject(*CREATE, "hang", delivered=True)
    trial.add_runs(1)
    eventually(trial.workflows)
    operator.kill()
    trial.proxy.heal()
    trial.end_workflows()

    # The listing shows the run without a status, and arrives after its Workflow has been saved and let go.
    trial.proxy.inject("GET", "/sizedruns$", 3.0, times=1, delivered=True)
    trial.proxy.inject("GET", "/workflows$", 0.5, times=1)
    trial.start_operator()
    trial.add_runs(1)
    trial.settle()


def test_sigterm_finishes_the_runs_in_hand_and_takes_no_more(trial):
    operator = trial.start_operator()
    trial.proxy.inject(*CREATE, 2.0, delivered=True)
    in_hand = trial.add_runs(4)
    eventually(lambda: len(trial.workflows()) == 4)
    os.kill(operator.pid, signal.SIGTERM)
    eventually(lambda: "stopping" in operator.output())
    (late,) = trial.add_runs(1)
    assert operator.stop(grace=30) == 0
    assert "Traceback" not in operator.output()
    assert [trial.status(name).get("phase") for name in (*in_hand, late)] == ["Submitted"] * 4 + [None]
    assert len(trial.kube.list("Event", trial.namespace, fields="reason=Submitted")) == 4

    trial.proxy.heal()
    trial.start_operator()
    trial.settle()
