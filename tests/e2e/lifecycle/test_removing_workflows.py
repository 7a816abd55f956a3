"""Whoever removes a Workflow, the result stays and nothing runs twice."""

from tests.e2e.runs import PATIENCE, conditions, steps
from tests.harness.kube import eventually
from tests.harness.pipelines import HOLD, step, workflow

ANSWER = {"parameters": [{"name": "answer", "valueFrom": {"path": "/tmp/answer"}}]}


def answering(first="true", **spec):
    return workflow(step("main", f"{first}; echo 42 >/tmp/answer", outputs=ANSWER), **spec)


def until_nothing_is_left(kube, namespace):
    def left():
        return [
            each["metadata"]["name"] for kind in ("Workflow", "Pod") for each in kube.list(kind, namespace)
        ]

    eventually(lambda: not left(), PATIENCE, left)


def assert_result_stays(runs, kube, namespace):
    runs.wait("Succeeded")
    until_nothing_is_left(kube, namespace)
    runs.edit(updatePolicy="Replace")  # The operator has to look at the run again.
    status = runs.wait("Succeeded")
    assert (status["attempt"], steps(status)["main"]["outputs"]["answer"]) == (1, "42")
    assert runs.workflows() == []


def test_the_ttl_removes_the_workflow_and_its_pods(runs, kube, namespace):
    runs.submit(answering(), workflowTTLSeconds=1)
    assert_result_stays(runs, kube, namespace)


def test_the_pipelines_own_ttl_loses_nothing_while_the_operator_is_down(runs, kube, namespace, operator):
    runs.submit(answering(HOLD, ttlStrategy={"secondsAfterCompletion": 0, "secondsAfterSuccess": 0}))
    runs.running_pod("main")
    operator.stop()
    runs.release("main")
    name = runs.status()["workflowName"]
    kube.wait_for("Workflow", name, namespace, lambda found: found["metadata"]["deletionTimestamp"], PATIENCE)
    assert conditions(runs.status())["Finished"] == "False"

    operator.start()
    assert_result_stays(runs, kube, namespace)


def test_a_workflow_deleted_mid_run_fails_the_attempt(runs, kube, namespace):
    runs.submit(answering(HOLD))
    runs.running_pod("main")
    kube.delete("Workflow", runs.status()["workflowName"], namespace)
    status = runs.wait("Failed")
    assert (status["reason"], status["attempt"]) == ("WorkflowDeleted", 1)
    until_nothing_is_left(kube, namespace)


def test_deleting_a_run_takes_its_workflow_and_pods_along(runs, kube, namespace):
    runs.submit(answering(HOLD))
    runs.running_pod("main")
    kube.delete("SizedRun", "run", namespace)
    until_nothing_is_left(kube, namespace)
