"""The Helm chart and the Kustomize base are two spellings of the same objects."""

import tomllib

import pytest
import yaml

from tests.deploy.manifests import CHART, helm_template, keyed, kustomize, overlay, pod_of
from tests.harness.programs import ROOT

KUBEFLOW = {
    "endpoint": "http://ml-pipeline.kubeflow:8888",
    "metadataAddress": "metadata-grpc-service.kubeflow:8080",
    "multiUser": True,
}
OFF = {"install": False}


def assert_same(base, values):
    chart = keyed(helm_template("--kube-version=1.34.0", values=values).stdout)
    # Helm makes the namespace itself, and alone needs telling to keep the CRDs.
    del base["Namespace", None, "pipefit-system"]
    for (kind, *_), manifest in base.items():
        if kind == "CustomResourceDefinition":
            manifest["metadata"].setdefault("annotations", {})["helm.sh/resource-policy"] = "keep"
    for pod in map(pod_of, (base, chart)):
        for named in (pod["volumes"], pod["containers"][0]["env"], pod["containers"][0]["volumeMounts"]):
            named.sort(key=lambda entry: entry["name"])
    assert chart.keys() == base.keys()
    for key in base:
        assert chart[key] == base[key], f"{key} differs; for a CRD or the policy, run `make generate`"


def test_for_a_whole_cluster():
    assert_same(kustomize("deploy"), {})


def test_for_named_namespaces():
    values = {"namespaces": ["team-a"], "crds": OFF, "admissionPolicy": OFF, "userRoles": OFF}
    assert_same(kustomize("deploy/namespaced"), values)


def test_for_multi_user_kubeflow(tmp_path):
    assert_same(overlay(tmp_path, ["deploy"], ["deploy/components/kubeflow"]), {"kubeflow": KUBEFLOW})


def test_the_chart_names_the_packages_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == version


def test_the_chart_passes_lint(programs):
    programs.run("helm", "lint", "--strict", CHART)


def test_the_policy_is_left_out_where_kubernetes_has_none():
    kinds = {kind for kind, *_ in keyed(helm_template("--kube-version=1.29.9-gke.1").stdout)}
    assert "Deployment" in kinds
    assert "ValidatingAdmissionPolicy" not in kinds


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"replicaCount": 2}, "replicaCount"),
        ({"namespaces": "team-a"}, "/namespaces"),
        ({"namespaces": [""]}, "/namespaces/0"),
        ({"log": {"format": "xml"}}, "/log/format"),
        ({"kubeflow": {"endpoint": "ml-pipeline:8888"}}, "/kubeflow/endpoint"),
        ({"kubeflow": {"multiUser": True}}, "needs kubeflow.endpoint"),
    ],
)
def test_a_wrong_value_is_refused_by_name(values, named):
    result = helm_template(values=values, check=False)
    assert result.returncode != 0
    assert named in result.stderr
