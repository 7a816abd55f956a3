"""Suspending, cancelling, deadlines, and a step that fails."""

import subprocess
import time

import pytest

from pipefit.sandbox.binaries import locate
from tests.e2e.cluster import is_argo_3
from tests.e2e.runs import conditions, steps
from tests.harness.pipelines import HOLD, dag, step, task, workflow

TWO_STEPS = (dag("main", task("first"), task("second", after=["first"])), step("first", HOLD), step("second"))
WITH_EXIT_HANDLER = workflow(*TWO_STEPS, step("tidy", "echo tidied"), onExit="tidy")
FAILED = {"Stalled": "True", "Finished": "True", "Succeeded": "False"}


def suspend_after_the_first_step(runs):
    runs.running_pod("first")
    runs.edit(suspend=True)
    runs.until(lambda status: status["reason"] == "Suspended")
    runs.release("first")
    runs.until(lambda status: steps(status)["first"]["phase"] == "Succeeded")


def test_suspend_holds_back_a_run_and_then_its_next_step(runs):
    runs.submit(workflow(*TWO_STEPS), suspend=True)
    assert runs.wait("Pending")["reason"] == "Suspended"
    assert runs.workflows() == []

    runs.edit(suspend=False)
    suspend_after_the_first_step(runs)
    time.sleep(5)  # Argo would have made the next pod in the same pass that saw the first one end.
    assert list(runs.pods()) == ["first"]

    runs.edit(suspend=False)
    assert runs.wait("Succeeded")["attempt"] == 1
    assert sorted(runs.pods()) == ["first", "second"]


def test_cancel_stops_the_step_and_runs_the_exit_handler(runs):
    runs.submit(WITH_EXIT_HANDLER)
    runs.running_pod("first")
    runs.edit(cancel=True)
    status = runs.wait("Cancelled")
    assert conditions(status).items() >= FAILED.items()
    pods = runs.pods()
    assert sorted(pods) == ["first", "onExit"]
    assert runs.logs(pods["onExit"]) == ["tidied"]
    runs.until_no_pod_runs()

    runs.edit(cancel=False)
    assert runs.wait("Cancelled")["attempt"] == 1
    assert len(runs.workflows()) == 1


def test_a_suspended_run_can_be_cancelled(runs):
    runs.submit(WITH_EXIT_HANDLER)
    suspend_after_the_first_step(runs)
    runs.edit(cancel=True)
    runs.wait("Cancelled")
    assert sorted(runs.pods()) == ["first", "onExit"]


def test_the_deadline_ends_a_step_that_goes_on(runs):
    runs.submit(workflow(*TWO_STEPS), activeDeadlineSeconds=20)
    status = runs.wait("Failed")
    assert status["reason"] == "DeadlineExceeded"
    assert "activeDeadlineSeconds" in status["message"]
    runs.until_no_pod_runs()


def test_a_failed_step_is_named_with_its_exit_code(runs):
    runs.submit(workflow(dag("main", task("train")), step("train", "exit 3")))
    status = runs.wait("Failed")
    assert status["reason"] == "StepFailed"
    assert "train" in status["message"]
    assert "exit code 3" in status["message"]
    assert conditions(status).items() >= FAILED.items()


RETRYING = {"templateDefaults": {"retryStrategy": {"limit": "2", "retryPolicy": "OnError"}}}
TIDYING = (
    dag("tidy", task("save", "echo"), task("free", "echo", after=["save"])),
    step("echo", "echo tidied"),
)


@pytest.mark.parametrize("defaults", [{}, RETRYING], ids=["plain", "retrying"])
@pytest.mark.parametrize("how", ["cancel", "deadline", "reference", "task"])
def test_every_task_of_an_exit_handler_runs(kube, namespace, runs, how, defaults):
    pipeline = workflow(*TWO_STEPS, *TIDYING, onExit="tidy", **defaults)
    if how == "task":
        guarded = dag("outer", task("work", "main") | {"hooks": {"exit": {"template": "tidy"}}})
        pipeline = workflow(guarded, *TWO_STEPS, *TIDYING, **defaults)
    if how == "reference":
        kube.create(pipeline | {"kind": "WorkflowTemplate", "metadata": {"name": "job"}}, namespace)
        pipeline = {"workflowTemplateRef": {"name": "job"}}
    runs.submit(pipeline, **({"activeDeadlineSeconds": 20} if how == "deadline" else {}))
    if how != "deadline":
        runs.running_pod("work/first" if how == "task" else "first")
        runs.edit(cancel=True)
    status = runs.wait("Failed" if how == "deadline" else "Cancelled")
    tidied = [(name[-4:], step["phase"]) for name, step in steps(status).items() if "onExit" in name]
    if defaults and is_argo_3() and tidied[0] == ("save", "Failed"):
        pytest.xfail("Argo 3.7 stops a handler with a retryStrategy before the operator can spare it")
    assert tidied == [("save", "Succeeded"), ("free", "Succeeded")]
    assert not any("tries" in step for step in status["steps"])
    runs.until_no_pod_runs()


def test_argo_resume_does_not_undo_the_runs_suspend(kube, namespace, runs):
    runs.submit(workflow(*TWO_STEPS))
    runs.running_pod("first")
    runs.edit(suspend=True)
    name = runs.until(lambda status: status["reason"] == "Suspended")["workflowName"]
    resume = [locate("argo")["argo"], "resume", name, f"--kubeconfig={kube.kubeconfig}", f"-n={namespace}"]
    subprocess.run(resume, check=True, env={"HOME": "/nonexistent"})
    kube.wait_for("Workflow", name, namespace, lambda found: found["spec"].get("suspend"))
    runs.release("first")
    runs.until(lambda status: steps(status)["first"]["phase"] == "Succeeded")
    time.sleep(5)
    assert list(runs.pods()) == ["first"]
