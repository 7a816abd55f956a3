import json

import pytest

from pipefit.backends.kubeflow.api import V2
from tests.e2e.runs import steps
from tests.harness.kube import eventually
from tests.harness.pipelines import dag, step, workflow
from tests.kubeflow.faulty_server import Request
from tests.recordings.kubeflow import load


def test_a_v2_run_is_sent_sized_and_ends_with_its_values(bench):
    size = {"memory": "1Gi", "sharedMemory": "64Mi"}
    bench.kube.apply(
        {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "own"}}, bench.namespace
    )
    status = bench.submit(scenario="tour", resources=size, steps={}, serviceAccountName="own")
    [request] = bench.server.seen("POST", "/runs")
    sent = request.body["pipeline_spec"]
    train = sent["pipeline_spec"]["deploymentSpec"]["executors"]["exec-train"]["container"]
    assert train["resources"]["resourceMemoryRequest"] == "1Gi"
    assert "64Mi" in json.dumps(sent["platform_spec"])
    assert (request.body["runtime_config"], request.body["service_account"]) == (
        {"parameters": {"rows": 4}},
        "own",
    )
    [owner] = bench.workflow(status)["metadata"]["ownerReferences"]
    assert owner["uid"] == bench.get()["metadata"]["uid"]

    bench.kubeflow.play(status)
    status = bench.wait("Succeeded")
    assert steps(status)["exit-handler-1/fitting/train"]["properties"]["framework"] == "toy"
    assert "missingResults" not in status


def test_a_v1_run_is_sent_sized_and_ends_once_kubeflow_has_saved_it(bench):
    status = bench.submit(scenario="v1", resources={"cpu": "30m"})
    [score] = [one for one in bench.workflow(status)["spec"]["templates"] if one["name"] == "score"]
    assert score["container"]["resources"] == {"requests": {"cpu": "30m"}}
    bench.kubeflow.play(status, saved=False)
    bench.wait("Running")
    bench.kubeflow.play(status)
    assert steps(bench.wait("Succeeded"))["score"]["metrics"] == {"accuracy": 0.25, "loss": 0}


def test_with_the_store_down_and_the_end_unsaved_the_run_ends_but_its_workflow_stays(bench):
    status = bench.submit(workflowTTLSeconds=0)
    bench.kubeflow.metadata_is_down = True
    # The end is held back for 15 s, of which the last few will do.
    bench.kubeflow.play(status, saved=False, seconds_ago=12)
    assert "could not be read (UNAVAILABLE)" in bench.wait("Succeeded")["missingResults"]
    looks = len(bench.server.requests)
    eventually(lambda: len(bench.server.requests) > looks + 1)
    assert bench.workflow(status)

    bench.kubeflow.play(status)
    bench.wait("Succeeded", workflowRemoved=True)
    eventually(lambda: bench.workflow(status) is None)
    assert list(bench.kubeflow.runs) == [status["kubeflow"]["runId"]]


def test_cancel_terminates_the_run_even_while_it_is_suspended(bench):
    status = bench.submit(scenario="terminated")
    bench.kubeflow.play(status, "working")
    bench.edit(suspend=True)
    bench.wait("Running", reason="Suspended")
    assert bench.workflow(status)["spec"]["suspend"]
    bench.edit(cancel=True)
    bench.wait("Running", reason="Cancelling")
    assert "suspend" not in bench.workflow(status)["spec"]
    assert bench.server.seen("POST", ":terminate")
    bench.kubeflow.play(status)
    bench.wait("Cancelled")


def test_a_v2_run_gets_its_deadline_after_a_lost_reply_too(bench):
    bench.server.inject("POST", "/runs$", "reset", times=1, delivered=True)
    status = bench.submit(scenario="deadline")
    assert "activeDeadlineSeconds" not in load("deadline").workflow("created")["spec"]
    assert bench.workflow(status)["spec"]["activeDeadlineSeconds"] == 45
    bench.kubeflow.play(status)
    bench.wait("Failed", reason="DeadlineExceeded")


def test_each_attempt_is_a_run_and_deleting_removes_them_all(bench):
    bench.kubeflow.play(bench.submit())
    bench.wait("Succeeded")
    bench.edit(rerunToken="2")
    bench.wait("Submitted", attempt=2)
    assert [one.body["display_name"] for one in bench.server.seen("POST", "/runs")] == [
        "run",
        "run (attempt 2)",
    ]
    assert len(bench.kubeflow.runs) == 2
    bench.kube.delete("SizedRun", "run", bench.namespace)
    bench.kube.wait_gone("SizedRun", "run", bench.namespace)
    assert bench.kubeflow.runs == {}
    eventually(lambda: not bench.all_workflows())


def test_a_run_deleted_in_kubeflow_fails_and_is_not_created_again(bench):
    run_id = bench.submit()["kubeflow"]["runId"]
    bench.kubeflow.answer(Request("DELETE", f"{V2}/runs/{run_id}", bench.kubeflow.token))
    bench.wait("Failed", reason="WorkflowDeleted")
    eventually(lambda: (bench.kubeflow.runs, bench.all_workflows()) == ({}, []))


def test_a_deleted_workflow_fails_the_run_unless_it_had_ended(bench):
    status = bench.submit()
    bench.kube.delete("Workflow", status["workflowName"], bench.namespace)
    bench.wait("Failed", reason="WorkflowDeleted")

    bench.edit(rerunToken="2")
    status = bench.wait("Submitted", attempt=2)
    bench.kubeflow.play(status, saved=False)
    bench.kube.delete("Workflow", status["workflowName"], bench.namespace)
    bench.kubeflow.play(status)
    assert list(steps(bench.wait("Succeeded"))) == ["square"]


def test_a_run_whose_workflow_is_gone_unseen_ends_as_kubeflow_has_saved_it(bench):
    status = bench.submit()
    bench.kubeflow.runs[status["kubeflow"]["runId"]]["moment"] = "last"
    unheld = {
        "metadata": {"finalizers": None, "labels": {"pipeline/runid": None, "pipefit.dev/unsaved": None}}
    }
    bench.kube.patch("Workflow", status["workflowName"], bench.namespace, unheld)
    assert "its Workflow was deleted" in bench.wait("Succeeded")["missingResults"]
    assert len(bench.server.seen("POST", "/runs")) == 1


def test_a_server_without_ml_metadata_gives_the_values_itself(bench):
    bench.kubeflow.metadata_is_down = True
    bench.kubeflow.play(bench.submit(scenario="tour-tasks", steps={}))
    status = bench.wait("Succeeded")
    assert steps(status)["exit-handler-1/fitting/train"]["properties"]["framework"] == "toy"
    assert "missingResults" not in status


def test_a_working_run_whose_workflow_stands_still_asks_kubeflow_nothing(bench):
    status = bench.submit(scenario="tour-tasks", steps={})
    bench.kubeflow.play(status, "working")
    bench.wait("Running")
    asked = len(bench.server.requests)
    bench.edit(suspend=True)
    bench.wait("Running", reason="Suspended")
    bench.edit(suspend=False)
    bench.wait("Running", reason="Running")
    assert bench.server.requests[asked:] == []


def test_a_size_that_only_the_cache_has_met_is_not_shown_as_the_runs(bench):
    bench.kubeflow.play(bench.submit(scenario="cached", resources={"memory": "7Gi"}))
    status = bench.wait("Succeeded")
    assert status["warnings"][0].startswith('no pod ran for "square"')
    assert not status.get("largestStep")


def test_a_retry_is_a_new_run_and_needs_the_cache_of_the_old_one(bench):
    first = bench.submit(scenario="oddities", cache=None)
    bench.kubeflow.play(first)
    bench.wait("Failed")
    old = bench.kubeflow.runs.pop(first["kubeflow"]["runId"])
    bench.edit(retryToken="1")
    assert "attempt 1 has been deleted" in bench.wait("Rejected", reason="CannotRetry")["message"]
    bench.kubeflow.runs[first["kubeflow"]["runId"]] = old
    bench.edit(retryToken="2")
    second = bench.wait("Submitted", attempt=2, cause="Retry")
    assert list(bench.kubeflow.runs) == [one["kubeflow"]["runId"] for one in (first, second)]


def test_a_task_gets_its_tries_once_argo_has_taken_the_workflow_up(bench):
    status = bench.submit(scenario="grown")
    bench.kube.patch("Workflow", status["workflowName"], bench.namespace, {"status": {"phase": "Running"}})
    bench.wait_for_workflow(
        status, lambda one: "['200Mi', '400Mi'" in one["spec"]["templates"][-1].get("podSpecPatch", "")
    )


FROM_CONFIG_MAP = {"name": "path", "valueFrom": {"configMapKeyRef": {"name": "paths", "key": "data"}}}
CHOSEN_LATE = {"name": "pick", "templateRef": {"name": "{{item}}", "template": "main"}, "withItems": ["a"]}


@pytest.mark.parametrize(
    ("pipeline", "words"),
    [
        (
            workflow(step("main"), arguments={"parameters": [FROM_CONFIG_MAP]}),
            'valueFrom of the parameter "path"',
        ),
        (workflow(dag("main", CHOSEN_LATE)), 'templateRef "{{item}}"'),
    ],
    ids=["valueFrom", "templateRef"],
)
def test_what_kubeflow_would_lose_is_refused_by_name(bench, pipeline, words):
    bench.create(scenario="v1", pipeline={"inline": json.dumps(pipeline)}, parameters={})
    assert words in bench.wait("Rejected", reason="Unsupported")["message"]
    assert bench.server.requests == []
