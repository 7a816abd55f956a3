"""Whole runs, after pipelines in public repositories, whose size once missed without a word."""

import json
import time

import pytest

from pipefit.api.timestamps import seconds_of
from tests.harness.programs import ROOT
from tests.sizing.argo_stand_in import gets, main, pods_of
from tests.sizing.workflows import templates

RUNS = ROOT / "tests/inputs/runs"


@pytest.fixture
def workflow_of(pipefit):
    return lambda name: pipefit("render", RUNS / f"{name}.yaml").documents[0]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("cron-scheduled-time", "warning: the CronWorkflow runs once"),
        ("entry-artifact-missing", ':14: error: template "split" needs the artifact "table"'),
        (
            "gpu-by-claim",
            'warning: step "learn": spec.steps.learn.gpu does not change its resource claim "card"',
        ),
        ("miscased-kind", ':9: error: kind: "workflow" is not a kind; did you mean "Workflow"?'),
        ("misplaced-resources", '"resources" sets nothing beside container; move it under'),
        ("size-reaches-nothing", "spec.resources reaches no step: it launches a Job"),
        (
            "wrong-patch-blamed",
            "its podSpecPatch has an entry in containers without a name; add `name: main`",
        ),
    ],
)
def test_validate_says_what_is_wrong(pipefit, name, words):
    result = pipefit("validate", "--strict", RUNS / f"{name}.yaml")
    assert result.status == 1 and words in result.err


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("export-without-kind", {"count": {"requests.cpu": "2"}}),
        ("gpu-by-claim", {"learn": {}}),
        ("several-pipelines", {"report": {"requests.cpu": "2"}}),
        ("supervisor-patch", {"train": {"requests.cpu": "2"}}),
        (
            "other-gpu-names",
            {"learn": {"limits.volcano.sh/vgpu-number": "2", "limits.volcano.sh/vgpu-memory": "4000"}},
        ),
    ],
)
def test_the_steps_get(workflow_of, name, expected):
    assert {step: gets(pod) for step, pod in pods_of(workflow_of(name)).items()} == expected


def test_a_cron_workflow_is_scheduled_for_now(workflow_of):
    annotations = workflow_of("cron-scheduled-time")["metadata"]["annotations"]
    assert abs(seconds_of(annotations["workflows.argoproj.io/scheduled-time"]) - time.time()) < 60


def test_a_gpu_is_not_left_hidden(workflow_of):
    assert main(pods_of(workflow_of("gpu-still-hidden"))["learn"])["env"] == []


def test_a_copied_template_keeps_its_librarys_pod_metadata(workflow_of):
    found = templates(workflow_of("library-pod-metadata"))
    annotations = {"karpenter.sh/do-not-disrupt": "true"}
    assert found["crunch"]["metadata"] == {"labels": {"billing": "research"}, "annotations": annotations}
    assert "metadata" not in found["note"]


def test_a_second_pod_of_one_try_gets_that_tries_size(workflow_of):
    assert "lastRetry.status == 'Pending'" in templates(workflow_of("oom-own-retry"))["train"]["podSpecPatch"]


def test_a_pod_level_limit_rises_with_the_container(pipefit, workflow_of):
    assert pods_of(workflow_of("pod-level-limit"))["sort"]["resources"] == {"limits": {"memory": "9Gi"}}
    rows = pipefit("render", "--diff", RUNS / "pod-level-limit.yaml").out.splitlines()
    assert rows[-1].split() == ["sort", "pod.limits.memory", "1Gi", "9Gi", "spec.steps.sort.memory"]


def test_shared_memory_leaves_a_disk_that_is_mounted_elsewhere_alone(workflow_of):
    pod = pods_of(workflow_of("shm-shared-volume"))["load"]
    volumes = {volume["name"]: volume["emptyDir"] for volume in pod["volumes"]}
    mounted = {mount["mountPath"]: volumes[mount["name"]] for mount in main(pod)["volumeMounts"]}
    assert mounted == {"/dev/shm": {"medium": "Memory", "sizeLimit": "1Gi"}, "/data": {}}


def test_an_accelerator_that_the_run_replaces_may_have_any_type(pipefit):
    result = pipefit("render", RUNS / "v2-accelerator-type.yaml")
    resources = result.documents[0]["deploymentSpec"]["executors"]["exec-learn"]["container"]["resources"]
    assert (resources["accelerator"]["type"], resources["accelerator"]["count"]) == ("nvidia.com/gpu", "1")
    assert result.err == ""


def test_a_patch_for_wait_is_kept_off_a_resource_step(workflow_of):
    workflow = workflow_of("wait-patch-on-resource")
    assert gets(pods_of(workflow)["work"], "wait") == {"limits.memory": "96Mi"}
    assert "wait" not in json.dumps([workflow["spec"]["podSpecPatch"], templates(workflow)["mark"]])


def test_the_diff_has_every_step_and_says_why_one_is_left_alone(pipefit):
    rows = pipefit("render", "--diff", RUNS / "wait-patch-on-resource.yaml").out.splitlines()[1:]
    assert [row.split()[0] for row in rows] == ["work", "mark"]
    assert rows[1].endswith("left alone: a resource step has no container of yours to size")
