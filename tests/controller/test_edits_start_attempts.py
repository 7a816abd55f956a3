import json
from datetime import UTC, datetime, timedelta

import orjson
import pytest
import yaml

from pipefit.api.definition import definition_hash
from tests.controller.argo_stand_in import has_node, recorded_pipeline
from tests.controller.runs import TEMPLATED, condition, conditions, resources_of

BIGGER = {"resources": {"memory": "8Gi"}}
MISTYPED = {"steps": {"nothing": {"cpu": 1}}}


def is_stopped(workflow):
    return workflow["spec"].get("shutdown") == "Stop"


def working(runs, **spec):
    argo = runs.start("stop", **spec)
    argo.show(has_node("first", "Running"))
    return argo, runs.wait("Running")


def succeeded(runs, **spec):
    runs.start("success", **spec).finish()
    return runs.wait("Succeeded")


@pytest.mark.parametrize("edit", [BIGGER, {"rerunToken": "again"}], ids=["size", "token"])
def test_an_edit_of_an_ended_run_starts_one_attempt(runs, edit):
    first = succeeded(runs)
    runs.edit(**edit)
    second = runs.wait("Submitted", attempt=2)
    assert not {"steps", "completionTime", "progress"} & second.keys()
    assert second["previousResults"]["steps"] == first["steps"]
    (earlier,) = second["history"]
    assert (earlier["phase"], earlier["workflowName"]) == ("Succeeded", first["workflowName"])
    assert len(runs.workflows()) == 2


def test_these_changes_start_nothing(runs):
    config_map = {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "train"},
        "data": {"p": TEMPLATED},
    }
    runs.kube.apply(config_map, runs.namespace)
    status = runs.submit(pipeline={"configMapRef": {"name": "train"}}, resources={"cpu": 1, "memory": "1Gi"})
    runs.argo(status, "success").finish()
    ended = runs.wait("Succeeded")

    runs.kube.apply(config_map | {"data": {"p": TEMPLATED.replace("trained", "edited")}}, runs.namespace)
    runs.kube.patch("SizedRun", "run", runs.namespace, {"metadata": {"labels": {"team": "vision"}}})
    for edit in (
        {"resources": {"cpu": None, "memory": "1024Mi", "requests": {"cpu": "1000m"}}},
        {"suspend": True, "cancel": True, "updatePolicy": "Replace", "workflowTTLSeconds": 2**31 - 1},
        {"suspend": None, "cancel": None},
    ):
        runs.edit(**edit)
        assert runs.wait("Succeeded", attempt=1)["steps"] == ended["steps"]
    assert len(runs.workflows()) == 1


def test_by_default_a_working_attempt_finishes_first(runs):
    argo = runs.start("success")
    argo.show(has_node("train", "Running"))
    runs.wait("Running")
    runs.edit(resources={"memory": "4Gi"})
    runs.edit(**BIGGER)
    first = runs.wait("Running", attempt=1)
    assert conditions(first)["UpdatePending"] == "True"
    assert [is_stopped(workflow) for workflow in runs.workflows()] == [False]

    argo.finish()
    second = runs.wait("Submitted", attempt=2)
    assert second["history"][0]["phase"] == "Succeeded"
    assert [step["phase"] for step in second["previousResults"]["steps"]] == ["Succeeded", "Succeeded"]
    assert "UpdatePending" not in conditions(second)
    assert resources_of(runs.workflow(second), "train")["requests"]["memory"] == "8Gi"


def test_replace_stops_the_working_attempt_and_waits_for_its_end(runs):
    argo, first = working(runs, updatePolicy="Replace")
    runs.edit(**BIGGER)
    runs.wait("Running", attempt=1, reason="Cancelling")
    assert [is_stopped(workflow) for workflow in runs.workflows()] == [True]

    argo.finish()
    (earlier,) = runs.wait("Submitted", attempt=2)["history"]
    assert (earlier["phase"], earlier["reason"]) == ("Cancelled", "Replaced")
    assert earlier["workflowName"] == first["workflowName"]


def test_an_attempt_that_only_waits_for_room_is_replaced(runs):
    argo = runs.start("unschedulable")
    argo.show(has_node("train", "Pending", "Unschedulable"))
    first = runs.wait("Running", reason="Unschedulable")
    runs.edit(resources={"cpu": 1})
    runs.wait_for_workflow(first, is_stopped)
    argo.finish()
    assert runs.wait("Submitted", attempt=2)["history"][0]["reason"] == "Replaced"


def test_a_working_attempt_is_not_given_up_for_an_edit_that_cannot_start(runs):
    _, first = working(runs, updatePolicy="Replace")
    runs.edit(pipeline={"inline": None, "configMapRef": {"name": "later"}})
    assert condition(runs.wait("Running", reason="Running"), "UpdatePending")["reason"] == "PipelineNotFound"
    assert not is_stopped(runs.workflow(first))

    data = {"p": recorded_pipeline("stop")["inline"]}
    runs.kube.create(
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "later"}, "data": data}, runs.namespace
    )
    runs.wait_for_workflow(first, is_stopped)


def test_a_working_attempt_is_not_given_up_for_a_backend_that_would_not_take_the_edit(runs):
    _, first = working(runs, updatePolicy="Replace")
    runs.edit(kubeflow={})
    assert condition(runs.wait("Running"), "UpdatePending")["reason"] == "KubeflowUnavailable"

    unlabelled = json.loads(recorded_pipeline("stop")["inline"]) | {
        "metadata": {"labels": {"a": "not valid"}}
    }
    runs.edit(kubeflow=None, pipeline={"inline": json.dumps(unlabelled)})
    assert condition(runs.wait("Running"), "UpdatePending")["reason"] == "SubmissionRefused"
    assert not is_stopped(runs.workflow(first))


def test_finished_steps_are_given_up_only_for_a_long_wait_that_began_after_the_edit(runs):
    argo = runs.start("success")
    argo.show(has_node("train", "Running"))
    runs.wait("Running")
    runs.edit(**BIGGER)
    first = runs.wait("Running")

    def wait_for_a_node(minutes):
        """As recorded, with the words that Argo gave a step that no node could take."""
        status = argo.recording.first(has_node("train", "Running"))["status"]
        since = (datetime.now(UTC) - timedelta(minutes=minutes)).strftime("%Y-%m-%dT%H:%M:%SZ")
        stuck = {"phase": "Pending", "message": "Unschedulable: 0/1 nodes are available", "startedAt": since}
        nodes = {
            key: node | stuck if node["displayName"] == "train" else node
            for key, node in status["nodes"].items()
        }
        argo.set_status(status | {"nodes": nodes})

    wait_for_a_node(1)
    runs.wait("Running", reason="Unschedulable")
    assert not is_stopped(runs.workflow(first))
    wait_for_a_node(16)
    runs.wait_for_workflow(first, is_stopped)


def test_a_number_beyond_64_bits_is_the_same_however_the_run_is_read(runs):
    pipeline = yaml.safe_load(TEMPLATED)
    pipeline["spec"]["arguments"]["parameters"].append({"name": "settings"})
    status = runs.submit(pipeline={"inline": json.dumps(pipeline)}, parameters={"settings": {"clip": 1e20}})
    # It came from the watch. A listing or a GET is read with orjson alone.
    assert status["definitionHash"] == definition_hash(orjson.loads(json.dumps(runs.get()["spec"])))


def test_an_edit_that_is_taken_back_while_it_waits_starts_nothing(runs):
    argo = runs.start("success")
    argo.show(has_node("train", "Running"))
    runs.edit(**BIGGER)
    assert "UpdatePending" in conditions(runs.wait("Running"))
    runs.edit(resources=None)
    argo.finish()
    assert "UpdatePending" not in conditions(runs.wait("Succeeded", attempt=1))


def test_undoing_a_rejected_edit_brings_the_result_back(runs):
    ended = succeeded(runs)
    runs.edit(**MISTYPED)
    rejected = runs.wait("Rejected", attempt=2)
    assert "steps" not in rejected
    assert rejected["previousResults"]["steps"] == ended["steps"]

    runs.edit(steps=None)
    restored = runs.wait("Succeeded", attempt=1)
    moving = {"observedGeneration": None, "conditions": None}
    assert restored | moving == ended | moving
    assert conditions(restored) == conditions(ended)
    assert runs.events(until="EditUndone")
    assert len(runs.workflows()) == 1


def test_undoing_a_rejected_edit_and_its_cancellation_brings_the_result_back(runs):
    ended = succeeded(runs)
    runs.edit(**MISTYPED)
    runs.wait("Rejected")
    runs.edit(cancel=True)
    runs.wait("Cancelled")
    runs.edit(steps=None, cancel=None)
    assert runs.wait("Succeeded", attempt=1)["steps"] == ended["steps"]


def test_undoing_an_edit_that_did_start_runs_again(runs):
    succeeded(runs)
    runs.edit(**BIGGER)
    runs.argo(runs.wait("Submitted", attempt=2), "success").finish()
    runs.wait("Succeeded", attempt=2)
    runs.edit(resources=None)
    runs.wait("Submitted", attempt=3)


def test_history_keeps_ten_attempts_and_only_their_workflows(runs):
    runs.submit(updatePolicy="Replace")
    for attempt in range(2, 14):
        runs.edit(rerunToken=attempt)
        status = runs.wait("Submitted", attempt=attempt)
    assert [entry["attempt"] for entry in status["history"]] == list(range(12, 2, -1))
    named = {entry["workflowName"] for entry in (status, *status["history"])}
    assert {workflow["metadata"]["name"] for workflow in runs.workflows()} == named
