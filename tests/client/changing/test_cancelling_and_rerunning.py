"""cancel and rerun are edits of a run's spec, and change nothing else in it."""

import json

import pytest

from pipefit import Refusal
from pipefit.api.edits import edited, merge_patch
from tests.results.pipelines import growing_to, hungry


def test_cancel_by_label_stops_only_those_runs(pipefit, client, pipeline):
    for name, sweep in (("a", "x"), ("b", "x"), ("c", "y")):
        client.submit(pipeline, name=name, labels={"sweep": sweep})

    result = pipefit("cancel", "-l", "sweep=x", "--timeout", "30s")

    assert result.status == 0 and "run b has ended: Cancelled" in result.out
    assert [run.name for run in client.list() if run.phase == "Cancelled"] == ["a", "b"]


def test_cancel_needs_to_be_told_which_runs(pipefit, client, pipeline):
    run = client.submit(pipeline)
    assert "name a run" in pipefit("cancel").error
    assert "name a run" in pipefit("cancel", "-l", "").error
    assert "no run in namespace" in pipefit("cancel", "-l", "a=b").error
    assert 'there is no run "typo"' in pipefit("cancel", run.name, "typo").error
    assert "cancel" not in client.get(run).spec


def test_cancel_leaves_an_ended_run_alone(pipefit, client, recorded):
    run = recorded.finished("success", name="a")
    assert pipefit("cancel", "szr/a").out == "run a had already ended: Succeeded\n"
    assert client.get(run).spec == run.spec


def test_rerun_starts_a_cancelled_run_with_new_sizes(pipefit, client, kube, pipeline):
    run = client.submit(
        pipeline, {"epochs": 2, "rate": 1}, steps={"train": {"requests": {"cpu": 1}, "gpu": 1}}
    )
    kube.wait_for_phase(run.name, client.namespace, "Submitted")
    client.wait(client.cancel(run), timeout=30)

    assert pipefit("rerun", run.name, "--step", "train:cpu=8", "-p", "epochs=3").status == 0

    again = kube.wait_for_phase(run.name, client.namespace, "Submitted")
    assert again["spec"]["parameters"] == {"epochs": "3", "rate": 1}
    assert (again["status"]["attempt"], again["status"]["largestStep"]) == (2, {"cpu": "8", "gpu": "1"})


def test_rerunning_a_working_run_says_that_it_finishes_first(pipefit, client, kube, pipeline):
    client.submit(pipeline, name="a")
    kube.wait_for_phase("a", client.namespace, "Submitted")
    assert "attempt 1 may finish first" in pipefit("rerun", "a").err
    assert "the attempt before" in pipefit("outputs", "a", "-k", "rows").error


def test_a_typo_in_a_rerun_keeps_the_results(client, recorded):
    run = recorded.finished("success")
    with pytest.raises(Refusal, match='did you mean "train"'):
        client.rerun(run, steps={"trian": {"cpu": 2}})
    assert client.get(run).succeeded


def test_rerun_grown_starts_at_the_memory_that_worked(pipefit, client, kube, recorded):
    client.submit(json.dumps(hungry()).encode(), name="a", **growing_to("512Mi"))
    recorded.play("a", "oom-grown")
    client.wait("a", timeout=30)

    assert pipefit("rerun", "a", "--grown", "--step", "train:cpu=2").status == 0

    status = kube.wait_for_phase("a", client.namespace, "Submitted")["status"]
    assert (status["attempt"], status["largestStep"]) == (2, {"cpu": "2", "memory": "128Mi"})


def test_rerun_grown_needs_a_step_that_grew(pipefit, recorded):
    assert (
        "no step of run a succeeded after"
        in pipefit("rerun", recorded.finished("success", name="a").name, "--grown").error
    )


def test_a_parameter_is_replaced_whole_and_none_removes():
    before = {"parameters": {"model": {"depth": 1, "width": 2}, "flag": 1, "old": "x"}, "cache": False}
    after = edited(before, {"parameters": {"model": {"depth": 3}, "flag": True, "old": None}})
    assert merge_patch(before, after) == {
        "parameters": {"model": {"depth": 3, "width": None}, "flag": True, "old": None}
    }
    assert after["parameters"]["flag"] is True
