"""The fit check in the real operator, fed by its watches, and the same verdict from a dry run."""

import itertools

import pytest

from pipefit.api.problems import Refusal
from pipefit.pipelines.argo.language.effective import pod_resources
from tests.fit.objects import admit_quota, limit_range, node, quota
from tests.fit.runs import condition, dry_run, event, mounting, sized_run, status_once
from tests.harness.kube import eventually

pytestmark = pytest.mark.usefixtures("operator")

DEFAULTS = {"default": {"cpu": "1", "memory": "1Gi"}, "defaultRequest": {"cpu": "100m", "memory": "64Mi"}}


@pytest.fixture
def submit(kube, namespace):
    """The status of a run whose warnings are as expected.

    Each kind has a watch of its own, so the first try may come before an object that was just created.
    """
    serial = itertools.count()

    def attempt(run, expected):
        name = f"run-{next(serial)}"
        kube.create(run | {"metadata": {"name": name}}, namespace)
        status = kube.wait_for_phase(name, namespace, "Submitted")["status"]
        return expected(status.get("warnings", [])) and status | {"name": name}

    return lambda run, expected=lambda warnings: True: eventually(lambda: attempt(run, expected), 10)


def test_a_run_beyond_the_quota_is_rejected_and_goes_ahead_when_that_is_raised(kube, namespace):
    admit_quota(kube, namespace, quota({"requests.cpu": "8"}))
    # Suspended, so that it cannot start in the moment before the operator has seen the quota.
    run = sized_run(train={"cpu": 16}, resources={"cpu": 1}, suspend=True)
    kube.create(run, namespace)
    status = status_once(kube, namespace, lambda status: status["phase"] == "Rejected")
    assert (status["reason"], status["message"]) == (
        "ExceedsQuota",
        "train needs 16 CPUs, quota team allows 8; lower spec.steps.train.cpu, or raise the quota",
    )
    assert condition(status, "Stalled")["status"] == "True"
    assert event(kube, namespace, "ExceedsQuota")["message"] == status["message"]
    assert str(Refusal(*dry_run(kube.kubeconfig, namespace, run).verdict.problems)) == status["message"]

    kube.patch("SizedRun", "run", namespace, {"spec": {"suspend": False}})
    kube.patch("ResourceQuota", "team", namespace, {"spec": {"hard": {"requests.cpu": "12"}}})
    status_once(kube, namespace, lambda status: "allows 12" in status["message"])
    assert not kube.list("Workflow", namespace)

    kube.patch("ResourceQuota", "team", namespace, {"spec": {"hard": {"requests.cpu": "20"}}})
    status = status_once(kube, namespace, lambda status: status["phase"] == "Submitted")
    assert status["attempt"] == 1
    assert not condition(status, "Stalled")
    assert len(kube.list("Workflow", namespace)) == 1


def test_a_run_beyond_a_limit_range_goes_ahead_when_that_is_deleted(kube, namespace):
    kube.create(limit_range({"max": {"memory": "4Gi"}}), namespace)
    kube.create(sized_run(train={"memory": "8Gi"}, suspend=True), namespace)
    status = status_once(kube, namespace, lambda status: status["reason"] == "ViolatesLimitRange")
    assert "train needs 8Gi of memory, LimitRange bounds allows 4Gi per container" in status["message"]
    kube.patch("SizedRun", "run", namespace, {"spec": {"suspend": False}})
    kube.wait_for_phase("run", namespace, "Rejected")
    kube.delete("LimitRange", "bounds", namespace)
    kube.wait_for_phase("run", namespace, "Submitted")


def test_a_busy_quota_does_not_hold_a_run_back(kube, namespace, submit):
    admit_quota(kube, namespace, quota({"requests.cpu": "16"}, used={"requests.cpu": "14"}))
    run = sized_run(train={"cpu": 8}, resources={"cpu": 1})
    assert submit(run, lambda warnings: "train needs 8 CPUs, quota team had 2 of 16 free" in str(warnings))


def test_a_quota_counts_only_the_pods_in_its_scope(kube, namespace):
    admit_quota(kube, namespace, quota({"requests.cpu": "1"}, scopes=["Terminating"]))
    kube.create(sized_run("timed", resources={"cpu": 2}, activeDeadlineSeconds=600, suspend=True), namespace)
    status_once(kube, namespace, lambda status: status["reason"] == "ExceedsQuota", "timed")
    kube.create(sized_run(resources={"cpu": 2}), namespace)
    kube.wait_for_phase("run", namespace, "Submitted")


def test_a_default_limit_below_the_request_is_raised(kube, namespace, submit):
    kube.create(limit_range(DEFAULTS), namespace)
    run = sized_run(train={"cpu": 4, "memory": "512Mi"})

    def submitted_limits():
        spec = kube.get("Workflow", submit(run)["workflowName"], namespace)["spec"]
        train = next(template for template in spec["templates"] if template["name"] == "train")
        return pod_resources(spec, train, "main", {}).limits

    assert eventually(submitted_limits, 10) == {"cpu": "4"}
    assert dry_run(kube.kubeconfig, namespace, run).rendered.steps[1].sized.limits == {"cpu": "4"}


@pytest.mark.parametrize(
    ("run", "says"),
    [
        (sized_run(train={"cpu": 100}), "train needs 100 CPUs, the largest node has 64"),
        (sized_run(train={"gpu": 4}), "train needs 4 nvidia.com/gpu, the largest node has 2"),
        (sized_run(train={"gpu": 1, "gpuResource": "amd.com/gpu"}), "1 amd.com/gpu, which no node offers"),
        (sized_run(template=mounting("data")), "PersistentVolumeClaim data, which does not exist"),
        (sized_run(serviceAccountName="runner"), "ServiceAccount runner, which does not exist"),
    ],
    ids=["cpu", "gpu", "device", "claim", "account"],
)
def test_what_may_yet_appear_is_a_warning_in_status_an_event_and_a_dry_run(
    kube, namespace, for_this_test, submit, run, says
):
    for_this_test(node(**{"nvidia.com/gpu": "2"}))
    [warning] = dry_run(kube.kubeconfig, namespace, run).verdict.warnings
    assert says in warning
    status = submit(run, lambda warnings: warnings == [warning])
    assert says in event(kube, namespace, "SizingWarning", status["name"])["message"]


def test_a_claim_and_an_account_that_exist_draw_no_comment(kube, namespace, submit):
    storage = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    kube.create({"kind": "PersistentVolumeClaim", "metadata": {"name": "data"}, "spec": storage}, namespace)
    kube.create({"kind": "ServiceAccount", "metadata": {"name": "runner"}}, namespace)
    run = sized_run(template=mounting("data"), serviceAccountName="runner")
    assert "does not exist" not in str(submit(run))
    assert "does not exist" not in str(dry_run(kube.kubeconfig, namespace, run).verdict)
