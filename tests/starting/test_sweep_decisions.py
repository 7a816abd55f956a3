import time

import pytest

from pipefit.api.names import RETRY_TOKEN_ANNOTATION
from pipefit.api.problems import Refusal
from pipefit.api.starting.sweep import SweepStatus, parse_sweep
from pipefit.lifecycle.starting.children import Checked, Child, Verb
from pipefit.lifecycle.starting.sweeps import decide_sweep
from pipefit.results.stored.ranking import ranked, value_of
from pipefit.results.stored.run import Run, packed_run
from pipefit.results.stored.step import UnknownName
from tests.starting.objects import INLINE, sweep

BY_RATE = {"key": "rate", "goal": "Maximize"}


class Grid:
    """Does what the controller does. A run's value is its rate."""

    def __init__(self, **spec):
        self.spec, self.status = sweep(**spec)["spec"], SweepStatus()
        self.runs, self.specs, self.done = {}, {}, []
        self.look()

    def look(self):
        parsed, scores = parse_sweep(self.spec), {}
        while (plan := decide_sweep("g", parsed, self.status, self.runs, Checked(), scores, 0)).actions:
            for verb, run, spec, annotations in plan.actions:
                self.specs[run] = self.specs[run] | (spec or {}) if verb in (Verb.AMEND, Verb.SCORE) else spec
                self.done.append((verb, rate := self.specs[run]["parameters"]["rate"]))
                if verb is Verb.SCORE:
                    scores[run] = rate
                elif verb is Verb.AMEND:
                    token = annotations.get(RETRY_TOKEN_ANNOTATION, self.runs[run].retry_token)
                    flags = {
                        "is_cancelled": "cancel" in self.specs[run],
                        "is_suspended": "suspend" in self.specs[run],
                    }
                    self.runs[run] = self.runs[run]._replace(retry_token=token, **flags)
                else:
                    assert (run in self.runs) == (verb is Verb.UPDATE)
                    token = annotations.get(RETRY_TOKEN_ANNOTATION, "")
                    self.runs[run] = Child("SizedRunSweep", "uid", retry_token=token)
        self.status = plan.status

    def end(self, phase="Succeeded"):
        ended = {
            name: run._replace(phase=phase, attempt=1) for name, run in self.runs.items() if run.is_active
        }
        self.runs |= ended
        self.look()

    def edit(self, run=None, **spec):
        self.spec |= spec | ({"template": {"spec": {"pipeline": INLINE} | run}} if run else {})
        self.look()

    def rates(self, verb=Verb.CREATE):
        return [rate for done, rate in self.done if done is verb]


def rates(*values):
    return {"parameters": {"rate": list(values)}}


def test_a_run_that_has_left_the_matrix_is_no_longer_reported_as_unranked():
    # The grid takes a rate that is text for the reason why a run has no value.
    grid = Grid(matrix=rates(1, "no rate"), parallelism=2, objective=BY_RATE)
    grid.end()
    assert grid.status.message.endswith("not ranked: no rate")
    grid.edit(matrix=rates(1))
    assert (grid.status.unranked, grid.status.best.value) == (None, 1)


def test_it_runs_a_few_at_once_and_reads_each_result_once():
    grid = Grid(matrix=rates(1, 5, 3, 4, 2), parallelism=2, objective=BY_RATE)
    for started in (2, 4, 5):
        assert (len(grid.runs), grid.status.phase) == (started, "Running")
        grid.end()
    assert (grid.status.phase, grid.status.progress) == ("Succeeded", "5/5")
    assert (grid.status.best.value, grid.status.best.parameters) == (5, {"rate": 5})
    assert grid.rates(Verb.SCORE) == [1, 5, 3, 4, 2]
    grid.edit(objective=BY_RATE | {"goal": "Minimize"})
    assert grid.status.best.value == 1


def test_an_edit_runs_only_what_is_new_however_the_rest_is_ordered_or_spelt():
    grid = Grid(matrix=rates(1, 2) | {"steps": {"train": [{"memory": "1Gi"}]}}, objective=BY_RATE)
    grid.end()
    grid.edit(
        matrix=rates(0.5, "1") | {"steps": {"train": [{"requests": {"memory": "1024Mi"}}]}},
        run={"cache": True},
    )
    assert (grid.rates(), grid.status.phase, grid.status.completion_time) == ([1, 2, 0.5], "Running", None)
    assert grid.status.best.value == 1, "the run of 2 has left the matrix"
    assert [spec["cache"] for spec in grid.specs.values()] == [False, False, True]


def test_a_deleted_run_is_not_made_again_until_a_retry_and_a_success_never():
    grid = Grid(matrix=rates(1, 2), parallelism=1, objective=BY_RATE)
    grid.end()
    grid.runs.clear()
    grid.look()
    assert (grid.rates(), grid.status.phase, grid.status.best.value) == ([1, 2], "Failed", 1)
    grid.edit(run={"retryToken": "a"})
    assert grid.rates() == [1, 2, 2]


@pytest.mark.parametrize(
    ("most", "started", "phase"), [(None, 3, "Failed"), (0, 1, "Failed"), (1, 3, "Succeeded")]
)
def test_max_failures(most, started, phase):
    grid = Grid(parallelism=1, maxFailures=most)
    for result in ("Failed", "Succeeded", "Succeeded"):
        grid.end(result)
    assert (len(grid.runs), grid.status.phase) == (started, phase)


def test_a_retry_carries_on_the_failed_runs_a_few_at_once_and_once_each():
    grid = Grid(matrix=rates(1, 2, 3, 4), parallelism=1)
    for result in ("Failed", "Succeeded", "Rejected", "Cancelled"):
        grid.end(result)
    grid.edit(run={"retryToken": "a", "resources": {"cpu": 2}})
    assert (grid.rates(Verb.UPDATE), grid.status.failed) == ([1], 0)
    for result in ("Succeeded", "Failed", "Succeeded"):
        grid.end(result)
    assert (grid.rates(Verb.UPDATE), grid.status.phase, grid.status.failed) == ([1, 3, 4], "Failed", 1)
    assert ["resources" in spec for spec in grid.specs.values()] == [True, False, True, True]
    grid.edit(run={"rerunToken": "again"})
    assert grid.rates()[4:] == [1]


def test_a_retry_is_not_for_a_run_that_was_still_working():
    grid = Grid()
    grid.edit(run={"retryToken": "a"})
    grid.end("Cancelled")
    assert (grid.rates(Verb.UPDATE), grid.status.phase) == ([], "Failed")


def test_suspend_lets_runs_go_on_and_cancel_stops_them():
    grid = Grid(parallelism=1)
    grid.edit(suspend=True)
    grid.end()
    assert (len(grid.runs), grid.status.reason) == (1, "Suspended")
    grid.edit(suspend=False)
    grid.edit(cancel=True)
    assert (grid.rates(Verb.AMEND), grid.status.reason) == ([2], "Cancelling")
    grid.end("Cancelled")
    assert (len(grid.runs), grid.status.phase) == (2, "Cancelled")


@pytest.mark.parametrize(
    ("matrix", "words"),
    [
        (rates(1, "1"), "spec.matrix.parameters.rate[1]: it is the same as rate[0]"),
        (rates(1, None), "null is no value"),
        (rates(), "spec.matrix.parameters.rate: a list will not do; list should have at least 1 item"),
        ({"parameters": {"rate": "1,2"}}, '"1,2" will not do; write a list'),
        ({}, "nothing to vary"),
        ({"rate": [1]}, "spec.matrix.rate: there is no such field"),
        ({"steps": {"train": [{}, {"memory": "1GB"}]}}, 'spec.matrix.steps.train[1].memory: "1GB" is not'),
        (
            {"steps": {"train": [{"memmory": "1G"}]}},
            'train[0].memmory: there is no such field; did you mean "memory"?',
        ),
    ],
)
def test_a_wrong_matrix_is_refused_at_its_field(matrix, words):
    with pytest.raises(Refusal) as refusal:
        parse_sweep(sweep(matrix=matrix)["spec"])
    assert words in str(refusal.value)


def test_too_many_combinations_are_refused_without_listing_them():
    started = time.process_time()
    with pytest.raises(Refusal, match=f"it has {100**20} combinations, and a sweep may have 1000"):
        parse_sweep(sweep(matrix={"parameters": {f"p{n}": list(range(100)) for n in range(20)}})["spec"])
    assert time.process_time() - started < 0.5


def attempt(start, end, cost, **fields):
    times = {"startTime": f"2026-06-01T00:{start:02}:00Z", "completionTime": f"2026-06-01T00:{end:02}:00Z"}
    return times | {"usage": {"cost": cost, "steps": [{"name": "train", "cost": cost / 2}]}, **fields}


def test_a_run_that_was_carried_on_is_ranked_by_all_of_its_attempts():
    first = attempt(0, 10, 4)
    train = {"name": "train", "outputs": {"loss": "0.25", "model": "nan"}, "usage": {"seconds": 40}}
    status = attempt(20, 21, 1, cause="Retry", history=[first], previousResults=first)
    run = Run({"metadata": {"name": "a"}, "status": status | {"steps": [attempt(20, 21, 0) | train]}})
    keys = ("duration", "cost", "train.duration", "train.cost", "loss")
    assert [value_of(run, key) for key in keys] == [660, 5, 40, 2.5, 0.25]
    with pytest.raises(UnknownName, match="no finite number"):
        value_of(run, "model")
    with pytest.raises(UnknownName, match="--prices"):
        value_of(Run({"metadata": {"name": "a"}}), "cost")


def test_a_figure_that_is_known_only_in_part_ranks_nothing():
    usage = {"cost": 1, "steps": [{"name": "load", "cost": 1}, {"name": "train"}]}
    status = attempt(0, 1, 0, usage=usage, steps=[{"name": "load"}, {"name": "train(0:a)"}], stepsOmitted=5)

    def sized(step):
        return Run({"metadata": {"name": "a"}, "spec": {"steps": {step: {"cpu": 1}}}, "status": status})

    assert value_of(sized("load"), "cost") == 1
    for key in ("cost", "train.cost", "train.duration"):
        with pytest.raises(UnknownName):
            value_of(sized("train"), key)


def partly_priced(key):
    steps = [{"name": name, "phase": "Succeeded"} for name in ("load", "inner/train")]
    usage = {"cost": 0.1, "steps": [{"name": "load", "cost": 0.1}, {"name": "inner/train"}]}
    status = {"phase": "Succeeded", "observedGeneration": 1, "startTime": "2026-01-01T00:00:00Z"}
    status |= {"steps": steps, "usage": usage}
    return {"metadata": {"name": "r"}, "spec": {"steps": {key: {"cpu": 64}}}, "status": status}


@pytest.mark.parametrize(("key", "cost"), [("train", None), ("train*", None), ("inner", None), ("load", 0.1)])
def test_a_size_without_a_price_has_no_cost_whatever_its_key(key, cost):
    assert ranked([Run(partly_priced(key))], "cost", descending=False)[0][1] == cost


@pytest.mark.parametrize("key", ["duration", "cost"])
def test_ranking_leaves_a_run_packed(key):
    ranked([packed_run(manifest := partly_priced("load"))], key, descending=False)
    assert isinstance(manifest["status"]["steps"], bytes)


@pytest.mark.parametrize(
    "null", [{"limits": None}, {"limits": {"cpu": None}}, {"fallback": [{"cpu": 1, "limits": None}]}]
)
def test_a_size_of_the_matrix_may_hold_a_null_as_that_of_a_run_may(null):
    matrix = {"steps": {"a": [{"cpu": 2} | null, {"cpu": 4}]}}
    assert len(parse_sweep({"matrix": matrix, "template": {"spec": {"pipeline": INLINE}}}).combinations) == 2
