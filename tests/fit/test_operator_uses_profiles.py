"""SizeProfiles in the real operator."""

import pytest

from pipefit.api.references import NotFound
from tests.fit.runs import condition, dry_run, profile, sized_run, status_once

pytestmark = pytest.mark.usefixtures("operator")


def test_an_unknown_profile_is_a_wait_that_lists_the_others_and_ends_by_itself(
    control_plane, kube, namespace, for_this_test
):
    run = sized_run(train={"profile": "a100-large"})
    kube.create(run, namespace)
    status = kube.wait_for_phase("run", namespace, "Pending")["status"]
    assert status["reason"] == "ProfileNotFound"
    assert condition(status, "Reconciling")["status"] == "True"

    for_this_test(profile("t4-small", gpu=1))
    for_this_test(profile("plain", cpu=1))
    status = status_once(kube, namespace, lambda s: "t4-small" in s["message"] and "plain" in s["message"])
    # Any account may read profiles, even one that has been granted nothing.
    with pytest.raises(NotFound) as missing:
        dry_run(control_plane.account_kubeconfig("default", namespace), namespace, run)
    assert str(missing.value) == status["message"]

    for_this_test(profile("a100-large", cpu=24, memory="192Gi", gpu=4))
    status = kube.wait_for_phase("run", namespace, "Submitted")["status"]
    assert (status["attempt"], status["largestStep"]) == (1, {"cpu": "24", "memory": "192Gi", "gpu": "4"})


def test_an_edited_profile_starts_no_attempt_and_sizes_the_next(kube, namespace, for_this_test):
    for_this_test(profile("medium", cpu=2))
    # Replace would stop the attempt at once if the edit counted as one of the run.
    kube.create(sized_run(train={"profile": "medium"}, updatePolicy="Replace"), namespace)
    name = kube.wait_for_phase("run", namespace, "Submitted")["status"]["workflowName"]
    submitted = kube.get("Workflow", name, namespace)["spec"]

    kube.patch("SizeProfile", "medium", None, {"spec": {"cpu": 3}})
    kube.patch("SizedRun", "run", namespace, {"spec": {"workflowTTLSeconds": 3600}})
    status = kube.wait_for_phase("run", namespace, "Submitted")["status"]
    assert (status["attempt"], status["largestStep"]) == (1, {"cpu": "2"})
    assert not condition(status, "UpdatePending")
    assert [workflow["spec"] for workflow in kube.list("Workflow", namespace)] == [submitted]

    kube.patch("Workflow", name, namespace, {"status": {"phase": "Succeeded"}})
    assert kube.wait_for_phase("run", namespace, "Succeeded")["status"]["attempt"] == 1
    kube.patch("SizedRun", "run", namespace, {"spec": {"rerunToken": "1"}})
    status = kube.wait_for_phase("run", namespace, "Submitted")["status"]
    assert (status["attempt"], status["largestStep"]) == (2, {"cpu": "3"})
