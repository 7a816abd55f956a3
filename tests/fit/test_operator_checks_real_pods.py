"""The ResourcesAsRequested condition, from the real operator. A stand-in replays Argo and its Pods."""

import pytest

from tests.controller.argo_stand_in import has_node
from tests.controller.runs import Runs
from tests.fit.runs import condition, event, status_once

pytestmark = pytest.mark.usefixtures("operator")

CHECK = "ResourcesAsRequested"


@pytest.fixture
def runs(kube, namespace):
    return Runs(kube, namespace)


def create_pod(runs, argo, step):
    """As it was recorded, whatever size the run asks for now."""
    [(name, pod)] = [found for found in argo.recording.states[-1].pods.items() if f"-{step}-" in found[0]]
    containers = [
        {"name": found["name"], "image": "none", "resources": found.get("resources")}
        for found in pod["spec"]["containers"]
    ]
    runs.kube.create(
        {"kind": "Pod", "metadata": {"name": name}, "spec": {"containers": containers}}, runs.namespace
    )
    return name


def checked(runs, holds):
    status = status_once(
        runs.kube, runs.namespace, lambda status: condition(status, CHECK)["status"] == holds
    )
    return condition(status, CHECK)


def test_a_changed_pod_is_reported_until_the_next_attempt(kube, namespace, runs):
    argo = runs.start("success", steps={"train": {"cpu": 8}})
    create_pod(runs, argo, "load")
    argo.show(has_node("load", "Pending"))
    checked(runs, "True")

    pod = create_pod(runs, argo, "train")
    argo.show(has_node("train", "Pending"))
    found = checked(runs, "False")
    assert found["message"] == f"the pod {pod} of train has requests.cpu 50m instead of 8"
    assert event(kube, namespace, found["reason"])["message"] == found["message"]

    kube.delete("Pod", pod, namespace)
    argo.finish()
    assert condition(runs.wait("Succeeded"), CHECK)["message"] == found["message"]

    runs.edit(rerunToken="1")
    assert not condition(runs.wait("Submitted"), CHECK)


def test_a_pod_that_had_to_wait_for_quota_is_checked_once_it_exists(runs):
    argo = runs.start("over-quota", resources={"cpu": 8})
    argo.show(has_node("train", "Pending", "exceeded quota"))
    assert not condition(runs.wait(reason="WaitingForQuota"), CHECK)
    create_pod(runs, argo, "train")
    argo.finish()
    assert "no requests.cpu instead of 8" in checked(runs, "False")["message"]
