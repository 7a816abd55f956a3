"""Growth in place, as far as an API server without a node can show it."""

import pytest

from tests.controller.node_stand_ins import RunningStepStandIn, metrics_api_stand_in
from tests.controller.runs import Runs, conditions
from tests.fit.objects import grant
from tests.harness.cluster import Operator, shipped
from tests.harness.kube import eventually


def memory(amount):
    return {"requests": {"memory": amount}, "limits": {"memory": amount}}


@pytest.fixture(scope="module")
def namespaces(bare_control_plane):
    """One operator serves them all. In `forbidden` it has every right but that to resize pods."""
    kube = bare_control_plane.kube
    served = {name: Runs(kube) for name in ("plain", "forbidden", "full")}
    home = served["plain"].namespace
    for name, runs in served.items():
        rules = shipped("deploy/rbac/operator.yaml")[0]["rules"]
        rules = [rule for rule in rules if name != "forbidden" or "pods/resize" not in rule["resources"]]
        grant(kube, runs.namespace, "operator", rules)
        account = {"kind": "ServiceAccount", "name": "default", "namespace": home}
        kube.patch("RoleBinding", "operator", runs.namespace, {"subjects": [account]})
    flags = [f"--namespace={runs.namespace}" for runs in served.values()]
    login = bare_control_plane.account_kubeconfig("default", home)
    with (
        metrics_api_stand_in(bare_control_plane),
        Operator(bare_control_plane, *flags, "--sample-seconds=0.1", kubeconfig=login),
    ):
        yield served


def told(runs, name, reason, until):
    return [(one["type"], one["message"]) for one in runs.events(name, until) if one["reason"] == reason]


def look_again(runs, name):
    runs.edit(name, workflowTTLSeconds=3600)
    return runs.wait("Running", name)


@pytest.mark.parametrize("measure", [True, False])
def test_a_step_grows_up_to_its_ceiling_and_no_further(namespaces, measure):
    runs, name = namespaces["plain"], f"grows-{measure}".lower()
    step = RunningStepStandIn(runs, name, retry={"maxMemory": "48Mi"}, measure=measure)
    for used, limit in (("30Mi", "40Mi"), ("39Mi", "48Mi")):
        step.use(used)
        eventually(lambda: step.resources() == memory(limit), describe=step.resources)  # noqa: B023
        # Until the kubelet has followed, the pod does not have it.
        assert limit not in runs.get(name)["status"]["steps"][-1].get("growths", ())
        step.put_in_force()
        eventually(lambda: limit in runs.get(name)["status"]["steps"][-1].get("growths", ()))  # noqa: B023
    step.use("47Mi")
    status = look_again(runs, name)
    assert (status["steps"][-1]["growths"], step.resources()) == (["40Mi", "48Mi"], memory("48Mi"))
    assert conditions(status)["ResourcesAsRequested"] == "True"
    step.argo.finish()
    assert [kind for kind, _ in told(runs, name, "Grown", until="Completed")] == ["Normal"] * 2
    assert told(runs, name, "CannotGrow", until="Completed") == []


def fill_the_quota(runs):
    hard = {"hard": {"limits.memory": "32Mi"}}
    runs.kube.create({"kind": "ResourceQuota", "metadata": {"name": "full"}, "spec": hard}, runs.namespace)
    status = {"status": hard | {"used": hard["hard"]}}
    runs.kube.patch("ResourceQuota", "full", runs.namespace, status, "status")


@pytest.mark.parametrize(
    ("name", "labels", "cause"),
    [
        ("forbidden", {}, 'cannot patch resource "pods/resize"'),
        ("plain", {"kueue.x-k8s.io/managed": "true"}, "Kueue would delete a pod that is resized"),
        ("full", {}, "exceeded quota: full"),
    ],
)
def test_a_step_that_cannot_grow_gets_one_warning_and_its_retry(namespaces, name, labels, cause):
    runs = namespaces[name]
    step = RunningStepStandIn(runs, labels=labels)
    if name == "full":
        fill_the_quota(runs)
    step.use("30Mi")
    runs.events(until="CannotGrow")
    step.use("31Mi")
    assert "growths" not in look_again(runs, "run")["steps"][-1]
    step.argo.finish()
    assert runs.wait("Succeeded")["steps"][-1]["oomKills"] == ["32Mi", "64Mi"]
    ((kind, message),) = told(runs, "run", "CannotGrow", until="Completed")
    assert (kind, step.resources()) == ("Warning", memory("32Mi"))
    assert cause in message


def test_in_place_false_leaves_the_pod_alone(namespaces):
    runs = namespaces["plain"]
    step = RunningStepStandIn(runs, "fixed", retry={"inPlace": False})
    step.use("31Mi")
    runs.kube.wait_for(
        "SizedRun", "fixed", runs.namespace, lambda run: run["status"]["steps"][-1]["usage"]["peakMemory"]
    )
    assert step.resources() == memory("32Mi")
