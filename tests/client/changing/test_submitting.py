"""Submitting creates a run and its ConfigMap, or nothing at all."""

import io
import json
import re
import sys
from pathlib import Path

import pytest
import yaml

from pipefit import Client, ClusterError, ClusterWarning, Refusal
from pipefit.client.submitting.manifests import build_manifests
from tests.fit.objects import admit_quota, quota
from tests.harness.kube import eventually
from tests.harness.proxy import Proxy


def left_behind(kube, namespace):
    return [
        each["metadata"]["name"] for kind in ("SizedRun", "ConfigMap") for each in kube.list(kind, namespace)
    ]


def submitted_spec(kube, run):
    status = kube.wait_for_phase(run.name, run.namespace, "Submitted")["status"]
    return kube.get("Workflow", status["workflowName"], run.namespace)["spec"]


def test_parameters_and_sizes_reach_the_workflow(client, kube, pipeline):
    run = client.submit(pipeline, {"epochs": 7}, cpu=2, steps={"train": {"cpu": 16, "memory": "32G"}})

    spec = submitted_spec(kube, run)
    sizes = {
        t["name"]: t["container"]["resources"]["requests"] for t in spec["templates"] if "container" in t
    }
    assert sizes == {"load": {"cpu": "2"}, "train": {"cpu": "16", "memory": "32G"}}
    assert {"name": "epochs", "value": "7"} in spec["arguments"]["parameters"]
    assert re.fullmatch(r"my-pipeline-\w{7}", run.name)


def test_the_run_owns_its_config_map(client, kube, pipeline):
    run = client.submit(pipeline)

    (config_map,) = kube.list("ConfigMap", client.namespace)
    assert [owner["uid"] for owner in config_map["metadata"]["ownerReferences"]] == [run.uid]
    client.delete(run)
    kube.wait_gone("SizedRun", run.name, client.namespace)


def test_numpy_values_and_paths_are_parameters(client, pipeline):
    numpy = pytest.importorskip("numpy", reason="numpy comes with the pandas extra")
    run = client.submit(pipeline, {"epochs": numpy.int64(3), "rate": Path("/data")})
    assert run.parameters == {"epochs": 3, "rate": "/data"}


def test_a_pipeline_function_is_compiled_and_sized(client, kube):
    dsl = pytest.importorskip("kfp.dsl", reason="needs the kfp extra")

    @dsl.container_component
    def train(epochs: int):
        return dsl.ContainerSpec(image="busybox:1.37", command=["echo"], args=[epochs])

    @dsl.pipeline
    def my_training(epochs: int = 1):
        train(epochs=epochs)

    run = client.submit(my_training, parameters={"epochs": 3}, steps={"train": {"gpu": 1}}, experiment="a")

    assert run.name.startswith("my-training-") and run.spec["kubeflow"] == {"experiment": "a"}
    assert "comp-train" in kube.list("ConfigMap", client.namespace)[0]["data"]["pipeline.yaml"]
    with pytest.raises(Refusal, match='did you mean "train"'):
        client.submit(my_training, steps={"trian": {"gpu": 1}})


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"steps": {"trian": {"cpu": 1}}}, 'did you mean "train"'),
        ({"parameters": {"epoch": 1}}, 'did you mean "epochs"'),
        ({"memory": "32GB"}, "spec.resources.memory"),
        ({"parameters": {"rate": float("nan")}}, "JSON cannot carry"),
        ({"name": "My Run"}, "did you mean my-run"),
        ({"capture": "nothing"}, "no step has an output file"),
        ({"labels": {"sweep": "a b"}}, "metadata.labels"),
    ],
)
def test_a_mistake_creates_nothing(client, kube, pipeline, options, words):
    with pytest.raises((Refusal, ClusterError), match=words):
        client.submit(pipeline, **options)
    assert left_behind(kube, client.namespace) == []


def test_a_taken_name_leaves_no_second_config_map(client, kube, pipeline):
    client.submit(pipeline, name="taken")
    with pytest.raises(ClusterError, match="run taken already exists"):
        client.submit(pipeline, name="taken")
    assert len(left_behind(kube, client.namespace)) == 2


def test_what_is_missing_is_a_warning_and_a_wait(client, kube):
    with pytest.warns(ClusterWarning, match="the run will wait.*later"):
        run = client.submit({"workflowTemplateRef": {"name": "later"}})
    assert (
        kube.wait_for_phase(run.name, client.namespace, "Pending")["status"]["reason"] == "PipelineNotFound"
    )


def test_oom_retry_may_start_from_a_limit_ranges_default(client, kube, pipeline):
    limits = {"limits": [{"type": "Container", "default": {"memory": "64Mi"}}]}
    kube.create(
        {"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "a"}, "spec": limits},
        client.namespace,
    )
    assert client.submit(pipeline, steps={"train": {"oomRetry": {"maxMemory": "1Gi"}}}).uid


def test_a_lost_answer_leaves_no_orphan(control_plane, kube, namespace, pipeline, login_with):
    login_with(sizedruns="create get", configmaps="create delete")
    with Proxy(control_plane) as proxy:
        fault = proxy.inject("POST", "configmaps$", "reset", delivered=True)
        login = control_plane.account_kubeconfig("default", namespace, proxy.server)
        with Client(kubeconfig=login) as client, pytest.raises(ClusterError, match="cannot reach"):
            client.submit(pipeline)
    assert fault.hits == 1 and left_behind(kube, namespace) == []


def test_the_command_prints_only_the_name(pipefit, client, pipeline):
    flags = "-p epochs=007 --cpu 500m --step train:gpu=1 -l sweep=a,team=b --entrypoint main"
    result = pipefit("submit", pipeline, *flags.split())

    run = client.get(result.out.strip())
    assert result.status == 0 and run.labels == {"sweep": "a", "team": "b"}
    assert {key: run.spec[key] for key in ("parameters", "resources", "steps", "entrypoint")} == {
        "parameters": {"epochs": "007"},
        "resources": {"cpu": "500m"},
        "steps": {"train": {"gpu": 1}},
        "entrypoint": "main",
    }


def test_the_command_reads_standard_input(pipefit, pipeline, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(pipeline.read_bytes())))
    assert pipefit("submit", "-", "--name", "piped").out == "piped\n"


def test_a_dry_run_gives_the_operators_verdict(pipefit, client, kube, pipeline):
    quota = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "team"}}
    kube.create(quota | {"spec": {"hard": {"requests.cpu": "16"}}}, client.namespace)

    fits = pipefit("submit", pipeline, "--dry-run", "--cpu", "1")
    too_big = pipefit("submit", pipeline, "--dry-run", "--cpu", "1", "--step", "train:cpu=17")

    assert fits.status == 0 and ["train", "requests.cpu", "-", "1", "spec.resources.cpu"] in fits.rows
    assert too_big.status == 1 and left_behind(kube, client.namespace) == []
    run = client.wait(client.submit(pipeline, cpu=1, steps={"train": {"cpu": 17}}), timeout=30)
    assert run.reason == "ExceedsQuota" and f"error: {run.message}\n" in too_big.err


def test_a_manifest_can_be_dry_run_but_is_left_to_kubectl(pipefit, client, kube, pipeline, tmp_path):
    manifests = build_manifests(pipeline.read_bytes(), name="a", spec={"steps": {"train": {"cpu": 3}}})
    (file := tmp_path / "run.yaml").write_text(yaml.safe_dump_all(manifests))

    result = pipefit("submit", file, "--dry-run", "--step", "load:cpu=2")

    assert result.status == 0 and [row[3] for row in result.rows[1:]] == ["2", "3"]
    assert "create it with `kubectl apply`" in pipefit("submit", file).error
    assert left_behind(kube, client.namespace) == []


def test_a_dry_run_counts_the_executor_it_is_told_of(pipefit, client, kube, pipeline):
    quota = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "team"}}
    kube.create(quota | {"spec": {"hard": {"requests.cpu": "16"}}}, client.namespace)
    executor = json.dumps({"requests": {"cpu": "100m"}})
    result = pipefit("submit", pipeline, "--dry-run", "--cpu", "16", "--executor-resources", executor)
    assert result.status == 1 and "needs 16.1 CPUs, quota team allows 16" in result.err


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("-l sweep", "is not NAME=VALUE"),
        ("-l a=1,b=1 -l a=2", '"a" is both "1" and "2"'),
        ("--dry-run --wait", "nothing to wait for"),
        ("--gpu 0.5", "gpu"),
    ],
)
def test_wrong_flags_get_one_line(pipefit, pipeline, flags, words):
    assert words in pipefit("submit", pipeline, *flags.split()).error


@pytest.mark.parametrize("form", [str, json.loads, lambda text: yaml.safe_dump(json.loads(text))])
def test_a_pipeline_may_be_given_as_text_or_as_a_dict(client, kube, pipeline, form):
    run = client.submit(form(pipeline.read_text()), {"epochs": 7})
    assert {"name": "epochs", "value": "7"} in submitted_spec(kube, run)["arguments"]["parameters"]


@pytest.mark.parametrize("argument", ["parameters", "resources", "steps", "labels", "spec"])
def test_an_argument_that_is_no_dict_is_refused_by_name(client, pipeline, argument):
    with pytest.raises(Refusal, match=f"^{argument}: .* pass a dict"):
        client.submit(pipeline, **{argument: ["a=b"]})


def test_one_name_is_not_taken_for_a_list_of_letters(client, pipeline):
    client.submit(pipeline, name="ended", spec={"cancel": True})
    assert [run.name for run in client.wait_all("ended", timeout=60)] == ["ended"]


def test_a_run_that_the_quota_rejects_is_created_and_the_reason_is_told(kube, client, pipefit, pipeline):
    admit_quota(kube, client.namespace, quota({"requests.cpu": "1"}))
    first = client.submit(pipeline, cpu=2)  # The operator may see the quota after a run that follows it.
    eventually(lambda: client.get(first).status.get("attempt"))
    result = pipefit("submit", pipeline, "--name", "large", "--cpu", "2")
    assert (result.status, result.out) == (0, "large\n")
    assert "run large has not started: Rejected (ExceedsQuota): load (like 1 more step) needs 2" in result.err


def test_a_comparison_has_the_defaults_that_each_run_was_submitted_with(pipefit, pipeline):
    for name, flags in (("plain", []), ("longer", ["-p", "epochs=9"])):
        pipefit("submit", pipeline, "--name", name, *flags)
    for form in ([], ["--long"]):
        rows = json.loads(pipefit("outputs", "plain", "longer", "-o", "json", *form).out)
        assert [(row["parameters.epochs"], row["parameters.rate"]) for row in rows] == [
            ("1", "0.1"),
            ("9", "0.1"),
        ]


def test_a_sweep_warns_of_an_objective_whose_step_is_unknown(pipefit, pipeline):
    result = pipefit("sweep", pipeline, "-m", "rate=1", "--minimize=trian.duration")
    assert result.status == 0 and "warning: spec.objective.key: no step has this name" in result.err
