"""Both ways of installing, on a real API server that starts without pipefit."""

import shutil

import pytest

from tests.deploy.manifests import CHART, kustomize, pod_of
from tests.harness.cluster import shipped
from tests.harness.kube import eventually
from tests.harness.programs import ROOT

OPERATOR = {"user": "system:serviceaccount:pipefit-system:pipefit"}


@pytest.fixture
def cluster(start_control_plane):
    return start_control_plane(crds=False)


def may(kube, who, verb, resource, group="", namespace="default"):
    resource, _, subresource = resource.partition("/")
    asked = {"verb": verb, "resource": resource, "subresource": subresource, "group": group}
    spec = {**who, "resourceAttributes": {**asked, "namespace": namespace}}
    return kube.create({"kind": "SubjectAccessReview", "metadata": {}, "spec": spec})["status"]["allowed"]


def test_helm_upgrades_the_crds_and_never_deletes_runs(cluster, programs, tmp_path):
    kube = cluster.kube

    def helm(*arguments):
        return programs.run("helm", *arguments, f"--kubeconfig={kube.kubeconfig}", "--namespace=by-helm")

    def short_names():
        return kube.get("CustomResourceDefinition", "sizedruns.pipefit.dev")["spec"]["names"]["shortNames"]

    older = shutil.copytree(CHART, tmp_path / "older")
    definition = older / "generated/sizedruns.yaml"
    definition.write_text(definition.read_text().replace("- szr\n", "- older\n"))
    helm("install", "blue", older, "--create-namespace")
    assert short_names() == ["older"]
    (run,) = shipped("examples/quickstart/run.yaml")
    uid = kube.create(run, "default")["metadata"]["uid"]

    kube.new_namespace("123")
    helm("upgrade", "blue", CHART, '--set-json=namespaces=["123"]', "--set=nodeSelector.pool=small")
    assert short_names() == ["szr"]
    account = {"user": "system:serviceaccount:by-helm:pipefit"}
    eventually(lambda: may(kube, account, "create", "workflows", "argoproj.io", "123"))
    eventually(lambda: not may(kube, account, "create", "workflows", "argoproj.io", "default"))

    helm("upgrade", "blue", CHART, "--set=crds.install=false")
    helm("upgrade", "blue", CHART, "--reset-values")
    helm("uninstall", "blue")
    assert kube.get("Deployment", "pipefit", "by-helm") is None
    assert (
        "deletionTimestamp" not in kube.get("CustomResourceDefinition", "sizedruns.pipefit.dev")["metadata"]
    )
    assert kube.get("SizedRun", "train", "default")["metadata"]["uid"] == uid


def test_kustomize_installs_a_restricted_pod_with_few_rights(cluster):
    kube = cluster.kube
    assert kube.kubectl("apply", "-k", ROOT / "deploy").stderr == ""

    # The namespace enforces the restricted Pod Security Standard, so the server is the judge.
    pod = {"kind": "Pod", "metadata": {"name": "operator"}, "spec": pod_of(kustomize("deploy"))}
    kube.create(pod, "pipefit-system", dry_run=True)
    del pod["spec"]["securityContext"]
    assert (
        "violates PodSecurity"
        in kube.send("POST", kube.path("Pod", None, "pipefit-system"), pod).json()["message"]
    )

    eventually(lambda: may(kube, OPERATOR, "create", "workflows", "argoproj.io"))
    for verb, resource, group in [
        ("get", "secrets", ""),
        ("create", "pods", ""),
        ("update", "configmaps", ""),
        ("patch", "sizedrunschedules", "pipefit.dev"),
        ("delete", "sizedrunsweeps", "pipefit.dev"),
        ("delete", "workflowtemplates", "argoproj.io"),
        ("create", "leases", "coordination.k8s.io"),
    ]:
        assert not may(kube, OPERATOR, verb, resource, group), (verb, resource)

    def added_to(role):
        """What the controller manager would aggregate, by the server's own selector."""
        (selector,) = kube.get("ClusterRole", role)["aggregationRule"]["clusterRoleSelectors"]
        labels = ",".join(f"{key}={value}" for key, value in selector["matchLabels"].items())
        rules = [rule for part in kube.list("ClusterRole", labels=labels) for rule in part.get("rules") or []]
        ours = [rule for rule in rules if rule["apiGroups"] == ["pipefit.dev"]]
        return {(verb, resource) for rule in ours for verb in rule["verbs"] for resource in rule["resources"]}

    assert ("list", "sizedruns") in added_to("view")
    assert {verb for verb, _ in added_to("view")} == {"get", "list", "watch"}
    assert ("create", "sizedruns") in added_to("edit")
    assert {resource for _, resource in added_to("edit")} == {
        "sizedruns",
        "sizehistories",
        "sizedtemplates",
        "sizedrunschedules",
        "sizedrunsweeps",
    }


def test_the_overlay_for_named_namespaces_has_only_roles():
    kinds = {kind for kind, *_ in kustomize("deploy/namespaced")}
    assert kinds == {"Namespace", "ServiceAccount", "Role", "RoleBinding", "Deployment", "Service"}
