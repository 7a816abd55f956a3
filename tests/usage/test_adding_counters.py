import json

import pytest

from pipefit.backends.amendments import without_counters
from pipefit.pipelines.argo.write.settings.counters import COUNTERS
from tests.sizing.workflows import INPUTS, container, dag, library, sized, step, task, templates, workflow

OWN = {"parameters": [{"name": "score", "valueFrom": {"path": "/score"}}]}
PLAIN = workflow(dag("main", "train"), step("train", outputs=OWN))


def measured(pipeline, cluster=(), **spec):
    found = templates(sized(pipeline, cluster, **spec))
    return {
        name for name, template in found.items() if "/sys/fs/cgroup" in json.dumps(template.get("outputs"))
    }


def test_a_step_reports_the_files_of_both_cgroup_versions_and_may_lack_any():
    own, *added = templates(sized(PLAIN))["train"]["outputs"]["parameters"]
    assert own == OWN["parameters"][0]
    assert [one["valueFrom"] for one in added] == [
        {"path": f"/sys/fs/cgroup/{file}", "default": ""}
        for file in (
            *("memory/memory.max_usage_in_bytes", "memory/memory.usage_in_bytes", "cpuacct/cpuacct.usage"),
            *("memory.peak", "memory.current", "cpu.stat"),
        )
    ]


@pytest.mark.parametrize("name", ["argo-templated", "kfp1-display-names", "kfp1-patch-and-limits"])
def test_counters_are_all_that_measuring_changes(name):
    pipeline = (INPUTS / f"{name}.yaml").read_text()
    with_counters = sized(pipeline)
    assert measured(pipeline)
    for template in with_counters["spec"]["templates"]:
        outputs = template.pop("outputs", {})
        outputs["parameters"] = [one for one in outputs.get("parameters", ()) if one["name"] not in COUNTERS]
        if kept := {kind: found for kind, found in outputs.items() if found}:
            template["outputs"] = kept
    assert with_counters == sized(pipeline, measure=False)


def test_a_workflow_that_was_rendered_before_gets_them_once_or_loses_them():
    once = sized(PLAIN)
    assert sized(once)["spec"] == once["spec"]
    assert sized(once, measure=False)["spec"] == PLAIN["spec"]


@pytest.mark.parametrize(
    ("value", "is_measured"),
    [
        ("{{tasks.each.outputs.parameters}}", False),
        ("{{ tasks.each.outputs.parameters }}", False),
        ("{{=toJson(tasks['each'].outputs.parameters)}}", False),
        ('{{=toJson(tasks["each"]["outputs"])}}', False),
        ("{{=toJson(tasks.each)}}", False),
        ("{{=toJson(tasks)}}", False),
        ("{{=toJson(\n\ttasks.each.outputs.parameters)}}", False),
        ("{{=sprig.dig('each', 'outputs', '', tasks)}}", False),
        ("{{tasks.each.outputs.parameters.score}}", True),
        ("{{=tasks['each'].outputs.parameters['score']}}", True),
        ("{{tasks.each.outputs.result}} of all tasks", True),
        ("{{tasks.each-other.outputs.parameters}}", True),
    ],
)
def test_a_task_whose_outputs_are_read_whole_gets_none(value, is_measured):
    tasks = (task("each", "train", withItems=[1, 2]), task("gather", given={"all": value}))
    pipeline = workflow(dag("main", *tasks), step("train", outputs=OWN), step("gather", inputs=["all"]))
    assert ("train" in measured(pipeline)) == is_measured


def test_nor_does_an_inline_template_among_steps():
    each = task("each", inline=step(None), withItems=[1])
    gather = task("gather", given={"all": "{{steps.each.outputs.parameters}}"})
    result = templates(
        sized(workflow({"name": "main", "steps": [[each], [gather]]}, step("gather", inputs=["all"])))
    )
    assert "outputs" not in result["main"]["steps"][0][0]["inline"]
    assert "outputs" in result["gather"]


@pytest.mark.parametrize(
    "fields",
    [
        {"memoize": {"key": "k", "cache": {"configMap": {"name": "c"}}}},
        {"daemon": True},
        {"container": container(securityContext={"privileged": True})},
        {"container": container(volumeMounts=[{"name": "host", "mountPath": "/sys/fs/cgroup"}])},
        {"podSpecPatch": "containers:\n- name: main\n  securityContext: {privileged: true}"},
        {"nodeSelector": {"kubernetes.io/os": "windows"}},
    ],
)
def test_a_step_gets_none_where_they_would_be_shared_or_not_its_own(fields):
    harmless = step("other", container=container(volumeMounts=[{"name": "data", "mountPath": "/system"}]))
    assert measured(workflow(dag("main", "train", "other"), step("train", **fields), harmless)) == {"other"}


def test_kubeflows_cache_keeps_its_keys_unless_it_is_off_or_auto_needs_the_figures():
    assert measured(PLAIN, kubeflow={}) == set()
    assert measured(PLAIN, kubeflow={}, cache=False) == {"train"}
    assert measured(PLAIN, kubeflow={}, resources={"cpu": "auto"}) == {"train"}


def test_a_plain_reference_stays_one_unless_auto_needs_the_figures():
    cluster, source = [library("shared", step("train"))], {"workflowTemplateRef": {"name": "shared"}}
    assert sized(source, cluster)["spec"] == source
    assert measured(source, cluster, resources={"memory": "auto"}) == {"train"}
    calling = workflow(dag("main", task("train", templateRef={"name": "shared", "template": "train"})))
    assert sized(calling, cluster)["spec"] == calling["spec"]
    assert measured(calling, cluster, resources={"memory": "auto"}) == {"train"}


def test_counters_never_crowd_out_the_status():
    names = [f"step-{number}" for number in range(800)]
    assert measured(workflow(dag("main", *names), *map(step, names))) == set()

    def amended(packed_bytes):
        return without_counters(sized(PLAIN) | {"status": {"compressedNodes": "x" * packed_bytes}})

    assert amended(100_000) == {}
    assert amended(200_000) == {"/spec/templates/1/outputs/parameters": OWN["parameters"]}
