import time

import pytest

from tests.e2e.kubeflow import packages
from tests.e2e.kubeflow.installs import unique
from tests.e2e.runs import PATIENCE
from tests.harness.kube import eventually
from tests.harness.pipelines import workflow
from tests.kubeflow import interruptions
from tests.kubeflow.faulty_server import FaultyServer


def workflows_of(kube, install, name):
    found = kube.list("Workflow", install.namespace)
    return [
        one for one in found if one["metadata"]["annotations"].get("pipelines.kubeflow.org/run_name") == name
    ]


@pytest.fixture
def server(single_user):
    with FaultyServer(single_user.answer) as server:
        yield server


@pytest.mark.parametrize("interruption", interruptions.ALL, ids=lambda case: case.__name__)
def test_an_interrupted_creation_gives_one_run(kube, single_user, server, serve, interruption):
    runs, name = serve(single_user, kubeflow_endpoint=server.endpoint, request_timeout=4), unique("once")

    def submit():
        runs.submit(packages.v2("single"), name, kubeflow={"experiment": name})

    def crash():
        runs.operator.kill()
        runs.operator.start()

    interruption(server, submit, crash)
    status = runs.until(lambda status: status["phase"] in ("Running", "Succeeded"), name)
    shown = single_user.runs_in(status["kubeflow"]["experimentId"])
    assert [run["run_id"] for run in shown] == [status["kubeflow"]["runId"]]
    [workflow] = workflows_of(kube, single_user, name)
    assert workflow["metadata"]["name"] == status["workflowName"]
    kube.wait_for(
        "Workflow", status["workflowName"], single_user.namespace, lambda one: not one["spec"].get("suspend")
    )


def test_a_run_that_kubeflow_cannot_store_leaves_no_workflow(kube, single_user, serve):
    """Kubeflow connects to MySQL with a three-byte character set, and makes the Workflow first."""
    runs, name = serve(single_user), unique("emoji")
    runs.submit(packages.v2("trouble"), name, parameters={"how": "\N{ROCKET}"})
    assert "emoji from them" in runs.wait("Rejected", name)["message"]
    assert not workflows_of(kube, single_user, name)


def test_an_outage_is_a_wait(single_user, server, serve):
    runs = serve(single_user, kubeflow_endpoint=server.endpoint)
    server.refuse_connections()
    runs.submit(packages.v1(), kubeflow={})
    runs.until(lambda status: status["reason"] == "KubeflowUnavailable")
    server.listen()
    status = runs.wait()
    eventually(lambda: single_user.run(status)["state"] == "SUCCEEDED")


def test_200_idle_runs_make_under_one_request_a_second(kube, single_user, server, serve):
    """Each waits in a step that has no pod, so that one node can hold them all."""
    runs, seconds = serve(single_user, kubeflow_endpoint=server.endpoint), 45
    for number in range(200):
        runs.submit(workflow({"name": "main", "suspend": {}}), f"idle-{number}", kubeflow={})

    def are_working():
        found = kube.list("SizedRun", single_user.namespace)
        return all(run.get("status", {}).get("phase") == "Running" for run in found) or time.sleep(3)

    eventually(are_working, PATIENCE)
    before = len(server.requests)
    time.sleep(seconds)
    print(f"{len(server.requests) - before} requests in {seconds}s")
    assert len(server.requests) - before < seconds
