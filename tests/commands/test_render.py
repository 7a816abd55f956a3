import json
import re
from pathlib import Path

import pytest
import yaml

from tests.commands.manifests import config_map_text, resources_of, run_text, sample, write
from tests.harness.programs import ROOT
from tests.usage.histories import history

PIPELINE = config_map_text(sample("argo-templated"))
SIZE = "resources: {cpu: 16, memory: 32G, gpu: 1}"
TRAIN = {"requests": {"cpu": "16", "memory": "32G"}, "limits": {"nvidia.com/gpu": "1"}}


def table(result):
    assert result.status == 0, result.err
    return [tuple(re.split(r" {3,}", line)) for line in result.out.splitlines()]


def test_it_prints_a_workflow_that_argo_accepts(pipefit, programs):
    result = pipefit("render", write("run.yaml", run_text(SIZE)), write("map.yaml", PIPELINE))
    (workflow,) = result.documents
    assert resources_of(workflow)["train"] == TRAIN
    assert result.err == ""
    spec = "resources: {memory: 1G, oomRetry: {maxMemory: 4G}, preemptionRetries: 2, fallback: [{cpu: 2}]}"
    pausing = pipefit("render", write("pausing.yaml", run_text(spec)), "map.yaml").out
    assert "pipefit.dev/fallback" in pausing
    programs.run("argo", "lint", "--offline", write("workflow.yaml", result.out, pausing))
    assert json.loads(pipefit("render", "run.yaml", "map.yaml", "-o", "json").out) == workflow


def test_it_prints_what_the_operator_creates(pipefit, kube, namespace, operator):
    pipeline = yaml.safe_load(sample("argo-templated"))
    pipeline["spec"]["ttlStrategy"] = {"secondsAfterCompletion": 5}
    pipeline["metadata"]["labels"] = {"from": "pipeline"}
    spec = f"{SIZE}\nworkflowTTLSeconds: 600\nactiveDeadlineSeconds: 60"
    labels = "labels: {team: a, app.kubernetes.io/instance: argocd}"
    bounds = "{limits: [{type: Container, max: {memory: 64G}, default: {cpu: 1}}]}"
    limit_range = f"apiVersion: v1\nkind: LimitRange\nmetadata: {{name: limits}}\nspec: {bounds}\n"
    run = run_text(spec, name=f"train, namespace: {namespace}, {labels}")
    write("all.yaml", limit_range, config_map_text(yaml.safe_dump(pipeline)), run)
    (printed,) = pipefit("render", "all.yaml").documents

    kube.kubectl("apply", "-n", namespace, "-f", Path("all.yaml").resolve())
    name = kube.wait_for_phase("train", namespace, "Submitted")["status"]["workflowName"]
    created = kube.get("Workflow", name, namespace)
    assert printed["spec"] == created["spec"]
    assert resources_of(printed)["train"]["limits"]["cpu"] == "16"
    not_its_own = {k: v for k, v in created["metadata"]["labels"].items() if not k.startswith("pipefit.dev/")}
    assert printed["metadata"]["labels"] == not_its_own == {"from": "pipeline", "team": "a"}


def test_an_ir_comes_with_its_platform_document(pipefit):
    run = run_text("resources: {sharedMemory: 1Gi}")
    ir, platform = pipefit("render", write("a.yaml", run, config_map_text(sample("kfp2-fixed")))).documents
    assert (ir["schemaVersion"], list(platform)) == ("2.1.0", ["platforms"])
    as_json = json.loads(pipefit("render", "a.yaml", "-o", "json").out)
    assert as_json == {"pipeline_spec": ir, "platform_spec": platform}


def test_the_diff_says_what_decided_each_value(pipefit):
    spec = """\
    parameters: {memory_request: 2G}
    steps:
      train: {cpu: 16, gpu: 1, sharedMemory: 1Gi, nodeSelector: {pool: gpu}, oomRetry: {maxMemory: 8G}}
    """
    assert table(pipefit("render", write("a.yaml", run_text(spec), PIPELINE), "--diff")) == [
        ("STEP", "SETTING", "COMPILED", "NEW", "DECIDED BY"),
        ("prepare", "-", "-", "-", "the pipeline"),
        ("train", "requests.cpu", "1", "16", "spec.steps.train.cpu"),
        ("train", "requests.memory", "{{memory_request}}", "2G", "spec.parameters.memory_request"),
        ("train", "limits.nvidia.com/gpu", "0", "1", "spec.steps.train.gpu"),
        ("train", "limits.memory", "-", "2G", "spec.steps.train.oomRetry.maxMemory"),
        ("train", "nodeSelector.pool", "-", "gpu", "spec.steps.train.nodeSelector.pool"),
        ("train", "sharedMemory", "-", "1Gi", "spec.steps.train.sharedMemory"),
        ("train", "oomRetry", "-", "up to 8G", "spec.steps.train.oomRetry.maxMemory"),
    ]


def test_the_diff_shows_what_follows_an_interruption(pipefit):
    spec = """\
    steps:
      train:
        gpu: 4
        oomRetry: {maxMemory: 80G, inPlace: false}
        preemptionRetries: 3
        fallback: [{gpu: 1}]
    """
    assert {
        ("train", "oomRetry", "-", "up to 80G, not in place", "spec.steps.train.oomRetry.maxMemory"),
        ("train", "preemptionRetries", "-", "3", "spec.steps.train.preemptionRetries"),
        ("train", "fallbackAfterSeconds", "-", "600", "the default"),
        ("train (fallback 1)", "limits.nvidia.com/gpu", "0", "1", "spec.steps.train.fallback[0].gpu"),
    } <= set(table(pipefit("render", write("a.yaml", run_text(spec), PIPELINE), "--diff")))


def test_several_runs_are_printed_all_or_not_at_all(pipefit):
    write("runs/a.yaml", PIPELINE, run_text(name="a"), run_text(SIZE, name="b"))
    assert [d["metadata"]["generateName"] for d in pipefit("render", "runs").documents] == ["a-", "b-"]
    assert {row[0] for row in table(pipefit("render", "runs", "--diff"))} == {"RUN", "a", "b"}
    write("runs/more/c.yml", run_text("resources: {memory: 4GB}", name="c"))
    result = pipefit("render", "runs")
    assert (result.status, result.out) == (1, "")
    assert result.err.startswith("runs/more/c.yml:7: error: spec.resources.memory:")
    assert resources_of(*pipefit("render", "runs", "--run", "b").documents)["train"] == TRAIN


def test_profiles_and_templates_are_found_in_the_files(pipefit):
    template = yaml.safe_load(sample("argo-templated")) | {
        "kind": "WorkflowTemplate",
        "metadata": {"name": "lib"},
    }
    profile = "apiVersion: pipefit.dev/v1alpha1\nkind: SizeProfile\nmetadata: {name: big}\n"
    run = run_text("resources: {profile: big}", source="workflowTemplateRef: {name: lib}")
    write("a.yaml", run, yaml.safe_dump(template), profile + SIZE.replace("resources", "spec"))
    assert pipefit("render", "a.yaml", "--diff").out.count("spec.resources.profile") == 5


@pytest.mark.parametrize("source", ["configMapRef: {name: train, key: p.zip}", "kubeflowRef: {name: train}"])
def test_a_compiled_file_stands_in_for_the_object_that_would_hold_it(pipefit, source):
    result = pipefit("render", write("runs/run.yaml", run_text(SIZE, source=source)), "ir.yaml")
    assert 'resourceCpuRequest: "16"' in result.out
    assert "so ir.yaml is used for it" in result.err


def test_a_config_map_of_another_namespace_is_not_seen(pipefit):
    other = config_map_text(sample("argo-templated"), "name: train, namespace: b")
    result = pipefit("render", write("a.yaml", run_text(name="train, namespace: a"), other))
    assert (result.status, result.out) == (1, "")
    assert "If the cluster has it, add a copy" in result.err


def test_an_export_renders_as_the_clean_file_does(pipefit, kube, namespace):
    write("a.yaml", run_text(f"{SIZE}\nsuspend: true"), PIPELINE)
    kube.kubectl("apply", "-n", namespace, "-f", Path("a.yaml").resolve())
    get = ("get", "-n", namespace, "sizedrun/train", "configmap/train", "--show-managed-fields", "-o")
    (clean,) = pipefit("render", "a.yaml").documents
    clean["metadata"]["namespace"] = namespace
    for output in ("yaml", "json"):
        exported = kube.kubectl(*get, output).stdout.replace("\n", "\r\n").encode("utf-16")
        assert pipefit("render", "-", input=exported).documents == [clean]


def test_a_pipeline_alone_points_to_new(pipefit):
    result = pipefit("render", "argo.yaml")
    assert result.status == 1
    assert "`pipefit new argo.yaml`" in result.err


@pytest.mark.parametrize("pipeline", ["argo.yaml", "ir.yaml"])
def test_the_diff_shows_tolerations(pipefit, pipeline):
    spec = """\
    resources: {tolerations: [{key: spot, operator: Exists}]}
    steps: {"train*": {tolerations: [{key: pool, value: gpu, effect: NoSchedule}]}}
    """
    rows = table(pipefit("render", write("a.yaml", run_text(spec)), pipeline, "--diff"))
    assert [row[1:] for row in rows if "train" in row[0] and row[1].startswith("tolerations")] == [
        ("tolerations.spot", "-", "*:*", "spec.resources.tolerations"),
        ("tolerations.pool", "-", "gpu:NoSchedule", 'spec.steps["train*"].tolerations'),
    ]


def test_a_format_is_not_ignored_beside_diff(pipefit):
    result = pipefit("render", write("a.yaml", run_text(), PIPELINE), "--diff", "-o", "json")
    assert (result.status, result.out, "--diff prints a table" in result.err) == (1, "", True)


def test_auto_takes_a_history_from_the_files_and_says_where_there_is_none(pipefit, tmp_path):
    example = ROOT / "examples/auto"
    (saved := tmp_path / "history.yaml").write_text(json.dumps(history("churn", train="100Mi")))
    result = pipefit("render", example, saved, "--diff")
    rows = [line.split(None, 4) for line in result.out.splitlines()]
    assert [
        "train",
        "requests.memory",
        "1Gi",
        "134Mi",
        "spec.resources.memory (auto: 10 measurements)",
    ] in rows
    assert ["load", "requests.memory", "1Gi", "1Gi", "the pipeline (auto: no history)"] in rows
    assert 'no history for "load" and "featurise"' in result.err
    assert pipefit("validate", "--strict", example, saved).out == "2 objects checked: 0 errors, 0 warnings\n"
