"""A step that cannot start says why, in the words of the real scheduler, quota and kubelet."""

import time

from tests.fit.runs import event
from tests.harness.pipelines import HOLD, dag, step, task, workflow

GPU = "nvidia.com/gpu"


def train_alone(script="true", container=None):
    return workflow(dag("main", task("train")), step("train", script, container))


def explained(kube, namespace, runs, reason):
    """The status, once the reason is in it, in `kubectl get` and in an Event."""
    status = runs.until(lambda status: status["reason"] == reason)
    assert reason in kube.kubectl("get", "szr", "run", f"--namespace={namespace}").stdout.split()
    announced = event(kube, namespace, reason)
    assert announced["type"] == "Warning"
    assert announced["message"].startswith('step "train" ')
    return status


def test_more_gpus_than_any_node_has_are_explained(kube, namespace, runs):
    """Run it with -s to see how long that took."""
    most = max(int(node["status"]["allocatable"].get(GPU, 0)) for node in kube.list("Node"))
    started = time.monotonic()
    runs.submit(train_alone(), steps={"train": {"gpu": most + 2}})
    [warning] = runs.until(lambda status: status["warnings"])["warnings"]
    warned = time.monotonic() - started
    runs.until(lambda status: status["reason"] == "Unschedulable")
    print(f"warned after {warned:.2f} s, Unschedulable after {time.monotonic() - started:.2f} s")

    offer = f"the largest node has {most}" if most else "which no node offers"
    assert warning.startswith(f"train needs {most + 2} {GPU}, {offer}")
    assert f"Insufficient {GPU}" in explained(kube, namespace, runs, "Unschedulable")["message"]


def test_a_step_waits_for_a_busy_quota_and_then_runs(kube, namespace, runs):
    kube.create(
        {"kind": "ResourceQuota", "metadata": {"name": "team"}, "spec": {"hard": {"pods": 1}}}, namespace
    )
    kube.wait_for("ResourceQuota", "team", namespace, lambda quota: quota["status"]["used"])
    runs.submit(train_alone(HOLD), "holder")
    runs.running_pod("train", "holder")

    runs.submit(train_alone())
    status = explained(kube, namespace, runs, "WaitingForQuota")
    assert "team, requested: pods=1, limited: pods=1" in status["message"]
    assert "quota team had 0 of 1 free" in status["warnings"][0]
    runs.release("train", "holder")
    assert runs.wait("Succeeded")["attempt"] == 1


def test_an_image_that_cannot_be_had_is_explained(kube, namespace, runs):
    # With this policy no registry is asked.
    runs.submit(train_alone(container={"image": "localhost/absent:1", "imagePullPolicy": "Never"}))
    assert "localhost/absent:1" in explained(kube, namespace, runs, "ImagePullBlocked")["message"]
