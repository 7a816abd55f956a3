"""Unedited output of KFP v1 and Hera, and a Workflow with placeholders in its quantities."""

import json

import pytest

from pipefit.pipelines.argo.language.merging import apply_patch, lay_over
from tests.sizing.argo_stand_in import pods_of
from tests.sizing.workflows import (
    GPU,
    INPUTS,
    dag,
    library,
    refusal,
    rendered,
    sized,
    sizes,
    step,
    task,
    templates,
    workflow,
)

GPU_LIMIT = f"limits.{GPU}"
LARGE = {"requests.cpu": "16", "requests.memory": "32G"}
PARAMETERISED = {"requests.cpu": "2", "limits.cpu": "2", GPU_LIMIT: "1"}


def text(name):
    return (INPUTS / f"{name}.yaml").read_text()


@pytest.mark.parametrize(
    ("name", "run", "expected"),
    [
        (
            "argo-templated",
            {"parameters": {"cpu_request": 16, "memory_request": "32G", "gpu_limit": 1}},
            {"prepare": {}, "train": LARGE | {GPU_LIMIT: "1"}},
        ),
        (
            "argo-templated",
            {"resources": {"cpu": 16, "memory": "32G", "gpu": 1}},
            {"prepare": LARGE, "train": LARGE | {GPU_LIMIT: "1"}},
        ),
        ("argo-templated", {}, {"prepare": {}, "train": {"requests.cpu": "1", "requests.memory": "1G"}}),
        (
            "kfp1-parameters",
            {},
            {"train-model": PARAMETERISED | {"requests.memory": "4Gi", "limits.memory": "4Gi"}},
        ),
        (
            "kfp1-parameters",
            {"resources": {"memory": "8Gi"}},
            {"train-model": PARAMETERISED | {"requests.memory": "8Gi", "limits.memory": "8Gi"}},
        ),
        ("kfp1-gpu-vendor-parameter", {"resources": {"gpu": 2}}, {"train-model": {GPU_LIMIT: "2"}}),
        (
            "kfp1-gpu-vendor-parameter",
            {"parameters": {"vendor": "amd"}},
            {"train-model": {"limits.amd.com/gpu": "1"}},
        ),
        (
            "kfp1-patch-and-limits",
            {"resources": {"cpu": 12}},
            {
                "train-model": {
                    "requests.cpu": "12",
                    "limits.cpu": "12",
                    "limits.memory": "16Gi",
                    GPU_LIMIT: "1",
                }
            },
        ),
        (
            "kfp1-display-names",
            {"steps": {"Big training": {"gpu": 1}}},
            # The steps of the loop were compiled with theirs.
            {"train-model": {GPU_LIMIT: "1"}, "train-model-2": {}}
            | {f"for-loop-2({item})/train-model-3": {GPU_LIMIT: "1"} for item in range(3)},
        ),
        (
            "hera-bad-unit-in-patch",
            {"resources": {"limits": {"memory": "4Gi"}}},
            {"train": {"limits.memory": "4Gi"}},
        ),
    ],
)
def test_the_steps_get(name, run, expected):
    assert sizes(text(name), **run) == expected


def test_a_claim_can_be_a_parameter():
    pod = pods_of(sized(text("kfp1-pvc-parameter"), parameters={"s": "pipeline-pvc"}))["train-model"]
    assert pod["volumes"] == [{"name": "d", "persistentVolumeClaim": {"claimName": "pipeline-pvc"}}]


def test_a_size_limit_becomes_concrete_in_the_workflow_itself():
    result = sized(text("kfp1-shm-parameter"), parameters={"mem": "2Gi"})
    assert templates(result)["train-model"]["volumes"][0]["emptyDir"] == {
        "medium": "Memory",
        "sizeLimit": "2Gi",
    }


def test_a_bad_unit_that_the_run_replaces_is_gone():
    """Argo would refuse the patch although a later value wins."""
    result = sized(text("hera-bad-unit-in-patch"), resources={"limits": {"memory": "4Gi"}})
    assert "4GB" not in json.dumps(result)


@pytest.mark.parametrize(
    ("name", "reason", "words"),
    [
        ("kfp1-request-above-limit", "InvalidResources", ['"train-model"', "8Gi", "1Gi"]),
        ("hera-bad-unit-in-patch", "InvalidResources", ['"train"', "4G or 4Gi"]),
        ("hera-wrong-container-in-patch", "InvalidPipeline", ['a container "train" that the pod lacks']),
    ],
)
def test_a_pod_that_could_not_exist_is_refused(name, reason, words):
    refused = refusal(text(name))
    assert refused.reason == reason
    assert all(word in str(refused) for word in words), refused


def test_a_loop_loses_the_parallelism_of_0_that_argo_4_refuses():
    assert "parallelism: 0" in text("kfp1-display-names")
    assert "parallelism" not in templates(sized(text("kfp1-display-names")))["for-loop-2"]


POOLS = [{"key": "pool", "value": "a"}, {"key": "pool", "value": "b"}]


def test_tolerations_that_share_a_key_all_stay():
    own = {"key": "gpu", "operator": "Exists"}
    pipeline = workflow(step("train", tolerations=POOLS), templateDefaults={"timeout": "1h"})
    assert templates(sized(pipeline, resources={"tolerations": [own]}))["train"]["tolerations"] == [
        *POOLS,
        own,
    ]
    pipeline = workflow(workflowTemplateRef={"name": "lib"}, tolerations=POOLS)
    assert (
        sized(pipeline, [library("lib", step("train"))], resources={"cpu": 1})["spec"]["tolerations"] == POOLS
    )


def test_a_merge_edits_the_first_item_of_a_repeated_key_and_deletes_all():
    merged = lay_over({"tolerations": POOLS}, {"tolerations": [{"key": "pool", "value": "c"}]})
    assert [one["value"] for one in merged["tolerations"]] == ["c", "b"]
    twice = {"env": [{"name": "A", "value": "1"}, {"name": "A", "value": "2"}]}
    assert apply_patch(twice, {"env": [{"name": "A", "$patch": "delete"}]}) == {"env": []}


def test_a_resource_that_is_no_mapping_is_refused():
    pipeline = workflow({"name": "launch", "resource": "x"})
    assert "resource is not a mapping" in str(refusal(pipeline, queue={"name": "team"}))


def test_only_exit_handlers_are_exempt_from_the_deadline_whatever_a_task_is_called():
    tasks = (task("notify-onExit", "work"), task("train", "work", hooks={"exit": {"template": "group"}}))
    pipeline = workflow(
        dag("main", *tasks), dag("group", "work"), step("work"), onExit="group", activeDeadlineSeconds=60
    )
    assert {one.name: one.pod.get("activeDeadlineSeconds") for one in rendered(pipeline).steps} == {
        "notify-onExit": 60,
        "train": 60,
        "train.onExit/work": None,
        "onExit/work": None,
    }
