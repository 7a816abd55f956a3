import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from pipefit.api.names import STARTER_KINDS
from tests.deploy.manifests import kustomize, overlay
from tests.harness.programs import ROOT


def reference_and_name(manifests):
    by_kind = {kind: manifest for (kind, *_), manifest in manifests.items()}
    return by_kind["SizedRun"]["spec"]["pipeline"]["configMapRef"]["name"], by_kind["ConfigMap"]["metadata"][
        "name"
    ]


@pytest.mark.parametrize("with_component", [True, False])
def test_a_generated_name_reaches_the_reference_only_through_the_component(tmp_path, with_component):
    base = tmp_path / "base"
    base.mkdir()
    (base / "run.yaml").write_text((ROOT / "examples/gitops/base/run.yaml").read_text())
    generator = {"name": "train", "literals": ["pipeline.yaml=anything"]}
    (base / "kustomization.yaml").write_text(
        json.dumps({"resources": ["run.yaml"], "configMapGenerator": [generator]})
    )
    components = ["deploy/components/name-reference"] if with_component else []
    reference, name = reference_and_name(overlay(tmp_path, [base], components))
    assert name.startswith("train-")
    assert reference == (name if with_component else "train")


@pytest.mark.parametrize(
    ("environment", "prepare", "train", "gpus"),
    [
        ("dev", ("500m", "512Mi"), ("1", "1Gi"), None),
        ("prod", ("2", "4Gi"), ("16", "32G"), "1"),
    ],
)
def test_the_overlays_size_one_pipeline_differently(environment, prepare, train, gpus):
    manifests = yaml.safe_dump_all(kustomize(f"examples/gitops/{environment}").values())
    command = [Path(sys.executable).parent / "pipefit", "render", "-", "-o", "json"]
    result = subprocess.run(command, input=manifests, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    templates = json.loads(result.stdout)["spec"]["templates"]
    resources = {t["name"]: t["container"]["resources"] for t in templates if "container" in t}
    requests = {name: (r["requests"]["cpu"], r["requests"]["memory"]) for name, r in resources.items()}
    assert requests == {"prepare": prepare, "train": train}
    assert resources["train"].get("limits", {}).get("nvidia.com/gpu") == gpus


def test_the_health_check_joins_argo_cds_own_settings(tmp_path):
    settings = {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "argocd-cm", "namespace": "argocd"},
    }
    (tmp_path / "argocd.yaml").write_text(json.dumps({**settings, "data": {"admin.enabled": "false"}}))
    (patched,) = overlay(tmp_path, [tmp_path / "argocd.yaml"], ["deploy/components/argocd-health"]).values()
    assert patched["metadata"] == settings["metadata"]
    assert patched["data"].keys() == {
        "admin.enabled",
        *(f"resource.customizations.health.pipefit.dev_{kind}" for kind in ("SizedRun", *STARTER_KINDS)),
    }
