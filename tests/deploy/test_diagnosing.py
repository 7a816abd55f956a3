"""`pipefit doctor`, and an operator that is newer than its CRDs and roles. Deployments here have no pods."""

import json

import pytest

from pipefit.api.manifests.installation import rights
from tests.client.commands import Commands
from tests.controller.runs import Runs
from tests.controller.stored import released_manifests
from tests.harness.cluster import SYSTEM_NAMESPACE, Cluster, shipped
from tests.harness.kube import eventually
from tests.harness.programs import ROOT
from tests.starting.objects import answered, schedule


@pytest.fixture(scope="module")
def cluster():
    with Cluster(crds=False) as started:
        yield started


@pytest.fixture
def doctor(cluster, capsys):
    def examine(*options, kubeconfig=cluster.kubeconfig):
        result, found = Commands(capsys, kubeconfig, "default")("doctor", "-o", "json", *options), {}
        for row in json.loads(result.out):
            found[row["check"]] = f"{found.get(row['check'], '')}{row['result']}: {row['detail']}\n"
        assert result.status == any("broken: " in text for text in found.values())
        return found

    return examine


def mark_ready(kube, name, namespace):
    kube.patch("Deployment", name, namespace, {"status": {"replicas": 1, "readyReplicas": 1}}, "status")


def deployment(kube, name, image, *arguments):
    labels = {"app": name}
    pod = {
        "metadata": {"labels": labels},
        "spec": {"containers": [{"name": "a", "image": image, "args": arguments}]},
    }
    spec = {"selector": {"matchLabels": labels}, "template": pod}
    kube.apply(
        {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}, "default"
    )
    mark_ready(kube, name, "default")


def test_the_rights_that_are_checked_are_those_that_are_shipped():
    (role, _) = shipped("deploy/rbac/operator.yaml")
    granted = {
        (g, r, v)
        for one in role["rules"]
        for g in one["apiGroups"]
        for r in one["resources"]
        for v in one["verbs"]
    }
    assert rights().keys() == granted


def test_from_an_empty_cluster_through_the_first_release_to_this_one(
    cluster, doctor, start_operator, tmp_path
):
    kube, found = cluster.kube, doctor()
    assert (
        found["CRDs"].startswith("broken: pipefit is not installed") and "no Deployment" in found["operator"]
    )
    assert "no Deployment of its controller" in found["Argo"] and "install metrics-server" in found["metrics"]
    assert found["growing in place"].startswith("ok") and "needs Kueue" in found["Kueue"]

    kube.kubectl("apply", "-k", released_manifests(tmp_path) / "deploy")
    found = eventually(lambda: "SizedRun CRD is older" in (seen := doctor())["CRDs"] and seen)
    assert (
        "there is no SizedRunSweep CRD" in found["CRDs"]
        and "no pod of pipefit-system/pipefit" in found["operator"]
    )
    assert "limited: for growing in place, let it patch pods/resize\n" in found["operator's rights"]

    operator, runs = start_operator(cluster), Runs(kube)
    argo = runs.start("measured", resources={"cpu": 2})
    argo.finish()
    assert runs.wait("Failed")["steps"]
    runs.edit(rerunToken="2")
    runs.argo(runs.wait("Submitted", attempt=2), "measured").finish()
    runs.wait_released(runs.wait("Failed", attempt=2))
    operator.kill()
    stored, operator = runs.get(), start_operator(cluster)
    runs.settle()
    assert (runs.get(), len(runs.workflows())) == (stored, 2)
    for words in (
        "the SizedRun CRD is older",
        "no SizedRunSchedule CRD",
        "for sweeps, the operator lacks the right",
    ):
        eventually(lambda words=words: words in operator.output())
    assert "Traceback" not in operator.output()

    kube.kubectl("apply", "-k", ROOT / "deploy")
    mark_ready(kube, "pipefit", SYSTEM_NAMESPACE)
    checks = ("CRDs", "admission policy", "operator", "operator's rights")
    eventually(lambda: (seen := doctor()) and all(seen[name].startswith("ok") for name in checks))
    made = kube.create(schedule(), runs.namespace)
    answered(kube, runs.namespace, made, reason="Scheduled")


def test_it_reads_argos_version_and_settings(cluster, doctor):
    kube, settings = cluster.kube, {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}}
    deployment(kube, "workflow-controller", "registry.example:5000/workflow-controller:v3.4.18")
    assert "is v3.4.18, and oomRetry and memory: auto need 3.5" in doctor()["Argo"]
    deployment(kube, "workflow-controller", "workflow-controller:v4.0.5", "--configmap", "settings")
    kube.apply(
        settings | {"data": {"config": "workflowRestrictions: {templateReferencing: Strict}"}}, "default"
    )
    assert "in version v4.0.5\nlimited: its Strict mode" in doctor()["Argo"]
    kube.apply(settings | {"data": {"instanceID": "blue"}}, "default")
    assert 'broken: no controller with the instance id "" watches default' in doctor()["Argo"]
    deployment(
        kube, "workflow-controller", "workflow-controller:v4.0.5", "--namespaced", "--managed-namespace=other"
    )
    assert doctor()["Argo"].startswith("broken")
    deployment(kube, "ml-pipeline", "api-server:2.17.0")
    assert "set --kubeflow-endpoint=http://ml-pipeline.default:8888" in doctor()["Kubeflow"]


def test_it_judges_the_steps_accounts_and_says_what_it_may_not_see(cluster, doctor):
    assert doctor()["steps' account"].startswith("limited: every step that runs as default will fail")
    assert doctor("--service-account=absent")["steps' account"].startswith(
        "broken: there is no ServiceAccount"
    )
    cluster.kube.kubectl("apply", "-n", "default", "-f", ROOT / "examples/taxi/step-rbac.yaml")
    eventually(lambda: "ok: pipeline-runner may report" in doctor()["steps' account"])
    found = doctor(kubeconfig=cluster.account_kubeconfig("default", "default"))
    assert found["operator"] == "unknown: you may not list deployments; ask an administrator to run this\n"
