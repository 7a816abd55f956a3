"""preemptionRetries, fallback and queue, for both formats that go through Kubeflow."""

import time

import pytest

from tests.e2e.cluster import GPU
from tests.e2e.kubeflow import packages
from tests.e2e.queues.objects import queue_of_one_gpu
from tests.e2e.runs import PATIENCE, conditions, resources, steps
from tests.harness.kube import eventually
from tests.harness.pipelines import HOLD, dag, step, task, workflow

formats = pytest.mark.parametrize("is_v2", [True, False], ids=["v2", "v1"])


def submit_sleeper(runs, is_v2, size, name="run", **spec):
    """Its one step is `misbehave`."""
    if is_v2:
        runs.submit(packages.v2("trouble"), name, parameters={"how": "sleep"}, resources=size, **spec)
    else:
        pipeline = workflow(dag("main", task("misbehave")), step("misbehave", HOLD))
        runs.submit(pipeline, name, kubeflow={}, resources=size, **spec)


def running_pod(runs, kube, namespace, name="run", other_than=None):
    def look():
        status = runs.until(lambda status: steps(status)["misbehave"]["phase"] == "Running", name)
        pod = kube.get("Pod", steps(status)["misbehave"]["podName"], namespace)
        return pod and pod["metadata"]["uid"] != other_than and pod["status"]["phase"] == "Running" and pod

    return eventually(look, PATIENCE)


def evict(kube, pod):
    time.sleep(12)  # Argo quietly makes a pod again that goes missing in its first ten seconds.
    name, namespace = pod["metadata"]["name"], pod["metadata"]["namespace"]
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
    kube.request("POST", kube.path("Pod", name, namespace, "eviction"), eviction)
    return pod["metadata"]["uid"]


@formats
def test_an_evicted_task_runs_again_and_uses_up_no_other_retry(kube, single_user, serve, is_v2):
    runs, namespace = serve(single_user), single_user.namespace
    submit_sleeper(runs, is_v2, {"memory": "150Mi", "preemptionRetries": 1})
    lost = running_pod(runs, kube, namespace)
    again = running_pod(runs, kube, namespace, other_than=evict(kube, lost))
    # A try under KFP's default retryStrategy would have another name.
    assert again["metadata"]["name"] == lost["metadata"]["name"]
    assert resources(again)["requests"] == {"memory": "150Mi"}
    status = runs.status()
    assert (status["reason"], len(steps(status)["misbehave"]["preemptions"])) == (
        "RetryingAfterPreemption",
        1,
    )


@formats
def test_a_task_without_a_node_falls_back(kube, single_user, serve, is_v2):
    runs = serve(single_user)
    size = {"gpu": 1, "cpu": "10m", "nodeSelector": {"pool": "none"}, "fallbackAfterSeconds": 10}
    other = {
        "gpu": 0,
        "cpu": "30m",
        "nodeSelector": {"pool": "some"},
        "tolerations": [{"operator": "Exists"}],
    }
    [node] = (one["metadata"]["name"] for one in kube.list("Node"))
    kube.patch("Node", node, None, {"metadata": {"labels": {"pool": "some"}}})
    try:
        submit_sleeper(runs, is_v2, size | {"fallback": [other]})
        pod = running_pod(runs, kube, single_user.namespace)
    finally:
        kube.patch("Node", node, None, {"metadata": {"labels": {"pool": None}}})
    assert (resources(pod), pod["spec"]["nodeSelector"]) == ({"requests": {"cpu": "30m"}}, {"pool": "some"})
    assert {"operator": "Exists"} in pod["spec"]["tolerations"]
    assert {"name": "NVIDIA_VISIBLE_DEVICES", "value": "none"} in pod["spec"]["containers"][1]["env"]
    status = runs.status()
    assert (status["reason"], steps(status)["misbehave"]["fallback"]["reason"]) == ("FallingBack", "NoRoom")
    assert (status["largestStep"], conditions(status)["ResourcesAsRequested"]) == ({"cpu": "30m"}, "True")


@formats
def test_a_task_waits_in_its_queue(kube, single_user, serve, is_v2):
    if not kube.get("CustomResourceDefinition", "localqueues.kueue.x-k8s.io"):
        pytest.skip("the cluster has no Kueue")
    runs, namespace = serve(single_user), single_user.namespace
    with queue_of_one_gpu(kube, namespace) as queue:
        submit_sleeper(runs, is_v2, {"gpu": 1}, "first", queue=queue)
        running_pod(runs, kube, namespace, "first")
        submit_sleeper(runs, is_v2, {"gpu": 1}, queue=queue)
        # The run is Queued a moment before Kueue has said why.
        runs.until(lambda status: status["reason"] == "Queued" and GPU in status["message"])
        runs.edit("first", cancel=True)
        running_pod(runs, kube, namespace)
        runs.edit(cancel=True)
        runs.wait("Cancelled")
