import json

import pytest

from tests.controller.argo_stand_in import has_node
from tests.controller.runs import conditions
from tests.results.readings import wide_loop
from tests.sizing.workflows import dag, step, task, workflow


def test_a_run_created_suspended_is_checked_and_waits(runs):
    runs.create(suspend=True, resources={"cpu": 3})
    assert runs.wait("Pending", reason="Suspended")["largestStep"]["cpu"] == "3"
    assert runs.workflows() == []
    runs.edit(suspend=False)
    runs.wait("Submitted", attempt=1)


def test_suspend_reaches_the_workflow_and_is_lifted_again(runs):
    runs.start("suspend").show(has_node("first", "Running"))
    runs.edit(suspend=True)
    assert runs.workflow(runs.wait("Running", reason="Suspended"))["spec"]["suspend"] is True
    runs.edit(suspend=None)
    assert "suspend" not in runs.workflow(runs.wait("Running", reason="Running", attempt=1))["spec"]


def test_a_workflow_suspended_by_hand_stays_so(runs):
    argo = runs.start("suspend")
    name = runs.get()["status"]["workflowName"]
    runs.kube.patch("Workflow", name, runs.namespace, {"spec": {"suspend": True}})
    argo.show(has_node("first", "Running"))
    assert runs.workflow(runs.wait("Running"))["spec"]["suspend"] is True


def test_cancel_stops_the_workflow_so_that_exit_handlers_run(runs):
    argo = runs.start("stop")
    argo.show(has_node("first", "Running"))
    runs.edit(suspend=True)
    runs.wait("Running", reason="Suspended")
    runs.edit(cancel=True)
    spec = runs.workflow(runs.wait("Running", reason="Cancelling"))["spec"]
    assert (spec["shutdown"], spec.get("suspend")) == ("Stop", None)

    argo.finish()
    ended = runs.wait("Cancelled", reason="Cancelled")
    assert conditions(ended) == {"Stalled": "True", "Finished": "True", "Succeeded": "False"}
    assert [step["phase"] for step in ended["steps"] if step["template"] == "clean-up"] == ["Succeeded"]


def test_a_run_that_succeeds_as_it_is_cancelled_keeps_its_success(runs):
    argo = runs.start("success")
    argo.show(has_node("train", "Running"))
    runs.wait("Running")
    runs.edit(cancel=True)
    runs.wait("Running", reason="Cancelling")
    argo.finish()
    runs.wait("Succeeded")


def test_a_run_with_a_wrong_edit_can_still_be_cancelled(runs):
    runs.start("stop").show(has_node("first", "Running"))
    runs.wait("Running")
    runs.edit(cancel=True, steps={"nothing": {"cpu": 1}})
    runs.wait("Running", reason="Cancelling")


def test_a_cancelled_run_starts_again_only_when_uncancelled_and_edited(runs):
    runs.create(cancel=True)
    runs.wait("Cancelled")
    for edit in ({"cancel": None}, {"cancel": True, "rerunToken": "again"}):
        runs.edit(**edit)
        runs.wait("Cancelled", attempt=1)
    assert runs.workflows() == []
    runs.edit(cancel=None)
    runs.wait("Submitted", attempt=2)


def test_a_workflow_that_argos_parallelism_limit_holds_back_is_terminated(runs):
    message = "Workflow processing has been postponed because too many workflows are already running"
    runs.start("success").set_status({"phase": "Pending", "message": message})
    runs.wait("Submitted", message=f"Argo holds the Workflow back: {message}")
    runs.edit(cancel=True)
    assert runs.workflow(runs.wait(reason="Cancelling"))["spec"]["shutdown"] == "Terminate"


def test_a_workflow_that_is_resumed_behind_the_runs_back_is_suspended_again(runs):
    runs.start("suspend").show(has_node("first", "Running"))
    runs.edit(suspend=True)
    status = runs.wait("Running", reason="Suspended")
    runs.kube.patch("Workflow", status["workflowName"], runs.namespace, {"spec": {"suspend": None}})
    runs.wait_for_workflow(status, lambda workflow: workflow["spec"].get("suspend"))


@pytest.mark.parametrize(
    ("main", "spec", "stops_by"),
    [
        (dag("main", "a"), {"onExit": "a"}, {"shutdown": "Stop"}),
        (dag("main", "a"), {"onExit": "tidy"}, {"activeDeadlineSeconds": 0}),
        (dag("main", "a"), {"hooks": {"exit": {"template": "tidy"}}}, {"activeDeadlineSeconds": 0}),
        (dag("main", task("a", onExit="a")), {}, {"activeDeadlineSeconds": 0}),
    ],
)
def test_cancel_takes_the_way_that_lets_every_exit_handler_run(runs, main, spec, stops_by):
    pipeline = workflow(main, dag("tidy", "a"), step("a"), **spec)
    runs.argo(runs.submit(pipeline={"inline": json.dumps(pipeline)}), "stop").show(
        has_node("first", "Running")
    )
    runs.wait("Running")
    runs.edit(cancel=True)
    stopped = runs.workflow(runs.wait("Running", reason="Cancelling"))["spec"]
    assert {
        name: stopped[name] for name in stopped.keys() & {"shutdown", "activeDeadlineSeconds"}
    } == stops_by


def test_a_run_with_many_steps_is_cancelled(runs):
    argo = runs.start("loop")
    name = runs.get()["status"]["workflowName"]
    argo.set_status(wide_loop(600, name=name)["status"] | {"phase": "Running", "finishedAt": None})
    runs.wait("Running")
    runs.edit(cancel=True)
    assert runs.workflow(runs.wait("Running", reason="Cancelling"))["spec"]["shutdown"] == "Stop"
