"""An operator and a user who may read none of what the fit check reads, and then some of it."""

import json

from tests.controller.argo_stand_in import has_node
from tests.controller.runs import Runs
from tests.fit.objects import EXECUTOR, admit_quota, grant, quota
from tests.fit.runs import condition, dry_run, mounting, sized_run, status_once
from tests.harness.cluster import shipped

OPTIONAL = {"resourcequotas", "limitranges", "nodes", "persistentvolumeclaims", "serviceaccounts", "pods"}
UNCHECKED = (
    "the run was not checked against resourcequotas, limitranges, nodes, persistentvolumeclaims and "
    "serviceaccounts, which could not be read"
)


def test_runs_go_ahead_unchecked_and_say_so_until_the_permission_is_granted(
    bare_control_plane, start_operator
):
    kube = bare_control_plane.kube
    namespace = kube.new_namespace()
    rules = shipped("deploy/rbac/operator.yaml")[0]["rules"]
    grant(kube, namespace, "least", [rule for rule in rules if not OPTIONAL & set(rule["resources"])])
    admit_quota(kube, namespace, quota({"requests.cpu": "16"}))
    kubeconfig = bare_control_plane.account_kubeconfig("default", namespace)
    flags = (f"--namespace={namespace}", f"--executor-resources={json.dumps(EXECUTOR)}")
    operator = start_operator(bare_control_plane, *flags, kubeconfig=kubeconfig)
    sizes = {"train": {"cpu": 16}, "resources": {"cpu": 1}}
    run = sized_run(template=mounting("data"), serviceAccountName="runner", **sizes)

    kube.create(run, namespace)
    status = kube.wait_for_phase("run", namespace, "Submitted")["status"]
    assert status["warnings"] == dry_run(kubeconfig, namespace, run, EXECUTOR).verdict.warnings == [UNCHECKED]

    runs = Runs(kube, namespace)
    runs.start("success", "working").show(has_node("train", "Running"))
    status = status_once(kube, namespace, lambda status: status["steps"][0]["podName"], "working")
    assert status["reason"] == "Running"
    assert not condition(status, "ResourcesAsRequested")

    kube.create(sized_run("later", suspend=True, **sizes), namespace)
    kube.wait_for_phase("later", namespace, "Pending")
    grant(kube, namespace, "quotas", [rule for rule in rules if "resourcequotas" in rule["resources"]])
    status = kube.wait_for_phase("later", namespace, "Rejected")["status"]
    assert status["message"] == (
        "train needs 16.1 CPUs, quota team allows 16 (counting 100m for Argo's wait container); "
        "lower spec.steps.train.cpu, or raise the quota"
    )
    assert [str(problem) for problem in dry_run(kubeconfig, namespace, run, EXECUTOR).verdict.problems] == [
        status["message"]
    ]
    assert "Traceback" not in operator.output()
    assert operator.output().count("cannot watch nodes") == 1
