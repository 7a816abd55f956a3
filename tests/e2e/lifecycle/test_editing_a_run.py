"""Which edits start an attempt, and what becomes of the one before."""

import json

from tests.e2e.runs import conditions, resources
from tests.harness.kube import eventually
from tests.harness.pipelines import HOLD, arguments, step, workflow

# The parameter is the script, so that an edit can turn a held step into a quick one.
SCRIPTED = workflow(step("main", "{{workflow.parameters.script}}"), arguments=arguments(script="true"))


def history(status):
    return [(each["attempt"], each["phase"], each["reason"]) for each in status["history"]]


def test_a_new_size_or_token_runs_again_and_nothing_else_does(runs, kube, namespace):
    source = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "pipeline"}}
    kube.create(source | {"data": {"pipeline.json": json.dumps(SCRIPTED)}}, namespace)
    runs.submit({"configMapRef": {"name": "pipeline"}}, resources={"cpu": "10m"})
    first = runs.wait("Succeeded")

    kube.patch(
        "ConfigMap", "pipeline", namespace, {"data": {"pipeline.json": json.dumps(SCRIPTED, indent=1)}}
    )
    kube.patch("SizedRun", "run", namespace, {"metadata": {"labels": {"team": "a"}}})
    runs.edit(resources={"cpu": 0.01}, workflowTTLSeconds=3600, updatePolicy="Replace")
    assert runs.wait("Succeeded")["workflowName"] == first["workflowName"]

    runs.edit(resources={"cpu": "20m"})
    assert runs.wait("Succeeded")["attempt"] == 2
    assert resources(runs.pods()["main"])["requests"] == {"cpu": "20m"}

    runs.edit(rerunToken="again")
    status = runs.wait("Succeeded")
    assert history(status) == [(2, "Succeeded", "Completed"), (1, "Succeeded", "Completed")]
    assert [each["largestStep"]["cpu"] for each in status["history"]] == ["20m", "10m"]
    named = {each["workflowName"] for each in (status, *status["history"])}
    assert {each["metadata"]["name"] for each in runs.workflows()} == named


def test_by_default_a_working_attempt_finishes_and_two_edits_make_one_attempt(runs):
    runs.submit(SCRIPTED, parameters={"script": HOLD})
    runs.running_pod("main")
    runs.edit(parameters={"script": "exit 1"})
    runs.until(lambda status: conditions(status)["UpdatePending"] == "True")
    runs.edit(parameters={"script": "true"})
    assert runs.wait("Running")["attempt"] == 1
    assert len(runs.workflows()) == 1

    runs.release("main")
    status = runs.wait("Succeeded")
    assert (status["attempt"], history(status)) == (2, [(1, "Succeeded", "Completed")])


def test_replace_stops_a_working_attempt(runs):
    runs.submit(SCRIPTED, parameters={"script": HOLD}, updatePolicy="Replace")
    runs.running_pod("main")
    runs.edit(parameters={"script": "true"})
    assert history(runs.wait("Succeeded")) == [(1, "Cancelled", "Replaced")]
    assert sorted(each["status"]["phase"] for each in runs.workflows()) == ["Failed", "Succeeded"]


def test_an_attempt_that_only_waits_for_room_is_replaced_by_default(runs):
    runs.submit(SCRIPTED, resources={"cpu": 4000})
    waiting = runs.until(lambda status: status["reason"] == "Unschedulable")
    assert "Insufficient cpu" in waiting["message"]
    runs.edit(resources={"cpu": "10m"})
    assert history(runs.wait("Succeeded")) == [(1, "Cancelled", "Replaced")]


def test_the_history_keeps_ten_attempts_and_older_workflows_go(runs):
    # Argo skips the only step, so twelve attempts cost no pod.
    skipped = {"name": "main", "steps": [[{"name": "never", "template": "never", "when": "false"}]]}
    runs.submit(workflow(skipped, step("never")))
    for attempt in range(2, 13):
        runs.wait("Succeeded")
        runs.edit(rerunToken=str(attempt))
    assert [each["attempt"] for each in runs.wait("Succeeded")["history"]] == list(range(11, 1, -1))
    eventually(lambda: len(runs.workflows()) == 11, describe=lambda: len(runs.workflows()))
