import time
from datetime import UTC, datetime

from tests.controller.argo_stand_in import has_node


def delete_workflow(runs, status):
    runs.kube.delete("Workflow", status["workflowName"], runs.namespace)


def wait_gone(runs, status):
    runs.kube.wait_gone("Workflow", status["workflowName"], runs.namespace)


def test_the_ttl_removes_the_workflow_and_keeps_the_result(runs):
    finished = datetime.now(UTC).replace(microsecond=0)
    runs.start("success", workflowTTLSeconds=3).finish(finishedAt=finished.strftime("%Y-%m-%dT%H:%M:%SZ"))
    ended = runs.wait("Succeeded")
    wait_gone(runs, ended)
    assert (datetime.now(UTC) - finished).total_seconds() >= 3
    assert runs.wait("Succeeded", workflowRemoved=True)["steps"] == ended["steps"]


def test_a_ttl_set_later_reaches_earlier_attempts_but_not_the_working_one(runs):
    runs.start("success").finish()
    first = runs.wait("Succeeded")
    runs.edit(rerunToken="again")
    second = runs.wait("Submitted", attempt=2)
    runs.edit(workflowTTLSeconds=0)
    wait_gone(runs, first)
    assert "deletionTimestamp" not in runs.workflow(second)["metadata"]


def test_a_workflow_deleted_mid_run_fails_the_attempt(runs):
    runs.start("success").show(has_node("train", "Running"))
    status = runs.wait("Running")
    delete_workflow(runs, status)
    ended = runs.wait("Failed", reason="WorkflowDeleted")
    assert [step["phase"] for step in ended["steps"]] == ["Succeeded", "Failed"]
    wait_gone(runs, status)


def test_a_workflow_deleted_after_its_end_changes_nothing(runs):
    runs.start("success").finish()
    ended = runs.wait("Succeeded")
    runs.wait_released(ended)
    delete_workflow(runs, ended)
    runs.settle()
    assert (runs.get()["status"], runs.workflows()) == (ended, [])


def test_releasing_a_workflow_keeps_the_finalizers_of_others(runs):
    argo = runs.start("success")
    status = runs.get()["status"]
    theirs = [{"op": "add", "path": "/metadata/finalizers/-", "value": "workflows.argoproj.io/artifact-gc"}]
    runs.kube.patch("Workflow", status["workflowName"], runs.namespace, theirs)
    argo.finish()
    runs.wait_for_workflow(status, lambda found: found["metadata"]["finalizers"] == [theirs[0]["value"]])


def test_deleting_a_run_frees_its_workflow_for_garbage_collection(runs):
    status = runs.submit()
    runs.kube.delete("SizedRun", "run", runs.namespace)
    assert runs.get() is None
    runs.wait_released(status)


def test_a_result_survives_argos_own_ttl_while_the_operator_is_down(own_runs, serve):
    operator = serve()
    argo = own_runs.start("success")
    status = own_runs.get()["status"]
    operator.kill()
    argo.finish()
    delete_workflow(own_runs, status)
    # As if it had died between creating the Workflow and writing status.
    own_runs.kube.patch(
        "SizedRun", "run", own_runs.namespace, [{"op": "remove", "path": "/status"}], "status"
    )
    assert "phase" not in own_runs.get()["status"]

    serve()
    ended = own_runs.wait("Succeeded", attempt=1, definitionHash=status["definitionHash"])
    assert ended["steps"][0]["outputs"]["rows"] == "42"
    wait_gone(own_runs, status)
    own_runs.settle()
    assert own_runs.workflows() == []


def test_the_ttl_waits_for_a_workflow_that_was_retried_by_hand(runs):
    argo = runs.start("success")
    argo.finish()
    ended = runs.wait("Succeeded")
    runs.wait_released(ended)
    argo.show(has_node("train", "Running"))
    runs.edit(workflowTTLSeconds=0)
    runs.wait("Succeeded")
    runs.settle()
    assert runs.workflow(ended)
    argo.finish()
    wait_gone(runs, ended)


def test_a_workflow_that_lost_its_label_is_still_released(runs):
    argo = runs.start("success")
    status = runs.get()["status"]
    runs.kube.patch(
        "Workflow",
        status["workflowName"],
        runs.namespace,
        {"metadata": {"labels": {"pipefit.dev/unsaved": None}}},
    )
    argo.finish()
    runs.edit(updatePolicy="Replace")  # Any edit, so as not to wait for the next poll.
    runs.wait_released(runs.wait("Succeeded"))


def test_a_create_that_arrives_after_its_attempt_has_come_and_gone_is_undone(runs):
    argo = runs.start("success")
    request = runs.workflow(runs.get()["status"])
    del request["metadata"]["resourceVersion"]
    argo.finish()
    ended = runs.wait("Succeeded")
    delete_workflow(runs, ended)
    wait_gone(runs, ended)

    time.sleep(1)  # Creation times are whole seconds.
    runs.kube.create(request, runs.namespace)
    wait_gone(runs, ended)
    assert runs.get()["status"] == ended
