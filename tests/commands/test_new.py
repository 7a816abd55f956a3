import base64
import gzip
import json
import random
from pathlib import Path

import pytest

from tests.commands.manifests import resources_of, sample
from tests.packages.samples import tar, zipped


def test_the_options_become_the_spec(pipefit):
    config_map, run = pipefit(
        *("new", "argo.yaml", "--name", "taxi", "-n", "team", "--cpu", "0.5", "--memory", "1Gi"),
        *("--step", "train:cpu=16,gpu=1", "--step", "train:limits.memory=32G,nodeSelector.a.io/pool=1"),
        *("-p", "gpu_limit=007", "--service-account", "runner"),
    ).documents
    assert config_map["data"] == {"pipeline.yaml": sample("argo-templated")}
    assert config_map["metadata"]["namespace"] == "team"
    assert run["metadata"] == {"name": "taxi", "namespace": "team"}
    assert run["spec"] == {
        "pipeline": {"configMapRef": {"name": config_map["metadata"]["name"]}},
        "parameters": {"gpu_limit": "007"},
        "resources": {"cpu": "0.5", "memory": "1Gi"},
        "steps": {
            "train": {"cpu": 16, "gpu": 1, "limits": {"memory": "32G"}, "nodeSelector": {"a.io/pool": "1"}}
        },
        "serviceAccountName": "runner",
    }


@pytest.mark.parametrize("output", ["yaml", "json"])
def test_it_pipes_into_render(pipefit, output):
    made = pipefit("new", "-", "--cpu", 16, "--gpu", 1, "-o", output, input=sample("argo-templated"))
    (workflow,) = pipefit("render", "-", input=made.out).documents
    assert resources_of(workflow)["train"]["requests"]["cpu"] == "16"


def test_the_bytes_depend_on_the_pipeline_and_not_on_its_packing(pipefit):
    text = sample("argo-templated")
    forms = {
        "My_Run.yaml": text.encode(),
        "My_Run.yml": text.replace("\n", "\r\n").encode("utf-16"),
        "my run.tar.gz": tar({"pipeline.yaml": text.encode()}),
        "my-run.zip": zipped({"pipeline.yaml": text}),
    }
    for name, content in forms.items():
        Path(name).write_bytes(content)
    (printed,) = {pipefit("new", name) for name in forms}
    config_map, run = printed.documents
    assert run["metadata"] == {"name": "my-run"}
    edited, _ = pipefit("new", "-", "--name", "my-run", input=text + "# edited\n").documents
    assert edited["metadata"]["name"] != config_map["metadata"]["name"]


def with_noise(size):
    return f"{sample('argo-templated')}# {base64.b64encode(random.Random(1).randbytes(size)).decode()}\n"


def test_a_large_pipeline_is_compressed_to_what_kubectl_apply_takes(pipefit, kube, namespace):
    text = sample("argo-templated") + "".join(f"# line {number}\n" for number in range(45_000))
    assert len(text) > 564_000
    made = pipefit("new", "-", input=text)
    packed = base64.b64decode(made.documents[0]["binaryData"]["pipeline.yaml.gz"])
    assert gzip.decompress(packed).decode() == text
    assert packed[4:8] == bytes(4), "it holds a time"
    assert made.err == ""
    kube.kubectl("apply", "-n", namespace, "--dry-run=server", "-f", "-", input=made.out)
    assert "train" in resources_of(pipefit("render", "-", input=made.out).documents[0])


def test_beyond_that_it_advises_server_side_apply_and_then_refuses(pipefit):
    large = pipefit("new", "-", input=with_noise(300_000))
    assert (large.status, "--server-side" in large.err) == (0, True)
    huge = pipefit("new", "-", input=with_noise(1_100_000))
    assert (huge.status, huge.out, "a ConfigMap holds 1,048,576" in huge.err) == (1, "", True)


PYTHON = """
from kfp import dsl

@dsl.container_component
def train():
    return dsl.ContainerSpec(image="busybox", command=["true"])

@dsl.pipeline
def nightly(epochs: int = 1):
    train()

print("compiled")
"""


def test_python_source_is_compiled(pipefit):
    Path("my_flow.py").write_text(PYTHON)
    made = pipefit("new", "my_flow.py", "--step", "train:cpu=2", "-p", "epochs=3")
    assert made.documents[1]["metadata"] == {"name": "my-flow"}
    assert pipefit("new", "my_flow.py:nightly", "--step", "train:cpu=2", "-p", "epochs=3").out == made.out
    (ir,) = pipefit("render", "-", input=made.out).documents
    assert ir["deploymentSpec"]["executors"]["exec-train"]["container"]["resources"]["cpuRequest"] == 2


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["argo.yaml", "--memory", "32GB"], "32G or 32Gi"),
        (["argo.yaml", "--step", "trian:cpu=1"], 'did you mean "train"?'),
        (["argo.yaml", "--step", "trian:profile=large"], 'did you mean "train"?'),
        (["argo.yaml", "--step", "train:cpus=1"], 'did you mean "cpu"?'),
        (["argo.yaml", "--step", "train"], "STEP:FIELD=VALUE"),
        (["argo.yaml", "--step", "train:cpu=1,cpu=2"], "keep one"),
        (["argo.yaml", "-p", "gpu_limits=1"], 'did you mean "gpu_limit"?'),
        (["argo.yaml", "-p", "gpu_limit"], "NAME=VALUE"),
        (["argo.yaml", "--name", "My Run"], "did you mean my-run?"),
        (["absent.yaml"], "absent.yaml: No such file"),
        (["."], "is a folder"),
        (["-"], "it is empty"),
    ],
)
def test_a_mistake_prints_nothing_but_the_fix(pipefit, arguments, advice):
    result = pipefit("new", *arguments)
    assert (result.status, result.out) == (1, "")
    assert advice in result.err


def test_what_only_a_cluster_or_an_overlay_has_does_not_stop_it(pipefit):
    with_profile = pipefit("new", "argo.yaml", "--profile", "large")
    assert with_profile.documents[1]["spec"]["resources"] == {"profile": "large"}
    assert "not checked" in with_profile.err
    conflicting = sample("kfp1-request-above-limit")
    assert pipefit("new", "-", input=conflicting).status == 1
    assert pipefit("new", "-", "--no-check", input=conflicting).status == 0


def test_json_cannot_steer_a_terminal(pipefit):
    printed = pipefit("new", "ir.yaml", "-p", "s=é\x9b2J\u202e", "-o", "json").out
    assert '"é\\u009b2J\\u202e"' in printed
    assert json.loads(printed)["items"][1]["spec"]["parameters"] == {"s": "é\x9b2J\u202e"}


def test_a_run_is_not_taken_for_a_pipeline(pipefit):
    result = pipefit("new", "-", input=pipefit("new", "argo.yaml").out)
    assert (result.status, result.out, "holds a SizedRun already" in result.err) == (1, "", True)
