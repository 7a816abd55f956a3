import base64
import gzip
import json

import pytest
import yaml

from tests.controller.runs import TEMPLATED, conditions, manifest, resources_of
from tests.harness.programs import ROOT

BIG = {"requests": {"cpu": "16", "memory": "32G"}}
GPU = {"limits": {"nvidia.com/gpu": "1"}}


def apply(runs, *manifests):
    runs.kube.kubectl("apply", "-n", runs.namespace, "-f", "-", input=list(manifests))


@pytest.mark.parametrize(
    ("spec", "prepare", "train"),
    [
        ({"parameters": {"cpu_request": 16, "memory_request": "32G", "gpu_limit": 1}}, {}, BIG | GPU),
        ({"resources": {"cpu": 16, "memory": "32G", "gpu": 1}}, BIG, BIG | GPU),
        ({}, {}, {"requests": {"cpu": "1", "memory": "1G"}}),
    ],
    ids=["parameters", "resources", "nothing"],
)
def test_kubectl_apply_gives_a_workflow_with_concrete_resources(runs, spec, prepare, train):
    apply(runs, manifest(**spec))
    workflow = runs.workflow(runs.wait("Submitted"))
    assert resources_of(workflow, "prepare") == prepare
    assert resources_of(workflow, "train") == train


def test_kubectl_get_shows_how_it_stands(runs):
    status = runs.submit(steps={"train": {"cpu": 16, "memory": "32G", "gpu": 1}})
    header, row = runs.kube.kubectl("get", "szr", "-n", runs.namespace).stdout.splitlines()
    assert header.split() == ["NAME", "PHASE", "REASON", "PROGRESS", "CPU", "MEMORY", "GPU", "AGE"]
    assert row.split()[:6] == ["run", "Submitted", "WaitingForArgo", "16", "32G", "1"]
    assert conditions(status) == {"Reconciling": "True", "Finished": "False", "Succeeded": "Unknown"}
    submitted = runs.events(until="Submitted")[0]
    assert submitted["message"] == f"attempt 1 submitted as Workflow {status['workflowName']}"


def test_the_workflow_is_what_render_prints(runs, tmp_path, capsys):
    from pipefit.cli.main import main

    spec = {"resources": {"cpu": 0.5}, "serviceAccountName": "default", "activeDeadlineSeconds": 60}
    (tmp_path / "run.yaml").write_text(yaml.safe_dump(manifest(**spec)))
    with pytest.raises(SystemExit) as ended:
        main(["render", "-o", "json", str(tmp_path / "run.yaml")])
    assert ended.value.code == 0
    assert json.loads(capsys.readouterr().out)["spec"] == runs.workflow(runs.submit(**spec))["spec"]


def test_a_compressed_pipeline_comes_from_a_config_map(runs):
    packed = base64.b64encode(gzip.compress(TEMPLATED.encode())).decode()
    config_map = {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "train"},
        "binaryData": {"p": packed},
    }
    apply(runs, config_map, manifest(pipeline={"configMapRef": {"name": "train"}}, resources={"cpu": 3}))
    assert resources_of(runs.workflow(runs.wait("Submitted")), "prepare") == {"requests": {"cpu": "3"}}


def test_a_workflow_template_is_sized_per_step(runs):
    template = yaml.safe_load(TEMPLATED) | {"kind": "WorkflowTemplate", "metadata": {"name": "train"}}
    runs.kube.create(template, runs.namespace)
    status = runs.submit(pipeline={"workflowTemplateRef": {"name": "train"}}, steps={"prepare": {"cpu": 3}})
    assert resources_of(runs.workflow(status), "prepare") == {"requests": {"cpu": "3"}}


def test_the_workflow_is_the_runs_own_and_not_that_of_a_gitops_tool(runs):
    run = manifest()
    run["metadata"]["labels"] = {
        "team": "vision",
        "app.kubernetes.io/instance": "training",
        "kustomize.toolkit.fluxcd.io/name": "training",
    }
    run["metadata"]["annotations"] = {
        "argocd.argoproj.io/tracking-id": "training:pipefit.dev/SizedRun:ml/run"
    }
    uid = runs.kube.create(run, runs.namespace)["metadata"]["uid"]
    metadata = runs.workflow(runs.wait("Submitted"))["metadata"]
    assert [(owner["kind"], owner["uid"]) for owner in metadata["ownerReferences"]] == [("SizedRun", uid)]
    assert [key for key in metadata["labels"] | metadata["annotations"] if "pipefit.dev/" not in key] == [
        "team"
    ]


def test_a_pipeline_cannot_choose_its_namespace_or_owner(runs):
    elsewhere = runs.kube.new_namespace()
    owner = {"apiVersion": "v1", "kind": "Secret", "name": "other", "uid": "1"}
    pipeline = yaml.safe_load(TEMPLATED) | {
        "metadata": {"name": "x", "namespace": elsewhere, "ownerReferences": [owner]}
    }
    workflow = runs.workflow(runs.submit(pipeline={"inline": json.dumps(pipeline)}))
    assert [owner["kind"] for owner in workflow["metadata"]["ownerReferences"]] == ["SizedRun"]
    assert runs.kube.list("Workflow", elsewhere) == []


def test_writing_status_leaves_all_else_as_the_user_applied_it(runs):
    run = manifest(resources={"cpu": 0.5})
    run["metadata"] |= {"labels": {"a": "b"}, "annotations": {"c": "d"}, "finalizers": ["example.com/hold"]}
    applied = runs.kube.apply(run, runs.namespace)
    runs.wait("Submitted")
    stored = runs.get()
    assert stored["spec"] == applied["spec"]
    for field in ("labels", "annotations", "finalizers", "generation"):
        assert stored["metadata"][field] == applied["metadata"][field]
    # Server-side apply removes a field only while the applier still owns it.
    assert "labels" not in runs.kube.apply(manifest(resources={"cpu": 0.5}), runs.namespace)["metadata"]


def test_a_run_with_the_longest_name_is_submitted(runs):
    name = ".".join(["a" * 62] * 4)
    status = runs.submit(name)
    assert len(status["workflowName"]) <= 63
    assert runs.events(name, until="Submitted")


def test_the_readmes_run_is_submitted(runs):
    readme = (ROOT / "README.md").read_text()
    run = yaml.safe_load(readme.split("```yaml\n")[1].split("```")[0])
    apply(runs, yaml.safe_load((ROOT / "examples/auto/pipeline.yaml").read_text()), run)
    status = runs.wait("Submitted", name=run["metadata"]["name"])
    assert status["largestStep"] == {"cpu": "16", "memory": "32G", "gpu": "1"}
    auto = {step: size.get("auto") for size in status["sizes"] for step in size["steps"]}
    assert auto == {"train": None, "load": {"cpu": 0, "memory": 0}, "featurise": {"cpu": 0, "memory": 0}}
