"""What lies around a step's container: pod-level resources, libraries, resource steps and slips."""

import pytest

from tests.sizing.argo_stand_in import pods_of
from tests.sizing.workflows import (
    GPU,
    container,
    dag,
    library,
    patch,
    refusal,
    rendered,
    sized,
    sizes,
    step,
    task,
    templates,
    workflow,
)


def memory(request=None, limit=None):
    return {side: {"memory": value} for side, value in (("requests", request), ("limits", limit)) if value}


@pytest.mark.parametrize("where", ["patch", "template", "workflow"])
@pytest.mark.parametrize(
    ("compiled", "size", "expected", "warns"),
    [
        (memory(limit="2Gi"), {"memory": "8Gi"}, memory(limit="9Gi"), False),
        (memory(limit="2Gi"), {"memory": "1500Mi"}, memory(limit="2Gi"), False),
        (memory(limit="2Gi"), {"cpu": 8}, memory(limit="2Gi"), False),
        (memory("2Gi", "2Gi"), {"memory": "4Gi"}, memory(limit="5Gi"), False),
        (memory("2Gi", "2Gi"), {"oomRetry": {"maxMemory": "4Gi"}}, memory(limit="5Gi"), False),
        (memory("2Gi"), {"memory": "512Mi"}, memory("2Gi"), True),
    ],
)
def test_pod_level_resources_make_room(where, compiled, size, expected, warns):
    own = {"patch": {"podSpecPatch": patch(resources=compiled)}, "template": {"podResources": compiled}}
    shared = {"podResources": compiled} if where == "workflow" else {}
    pipeline = workflow(step("train", limits={"memory": "1Gi"}, **own.get(where, {})), **shared)
    result = rendered(pipeline, resources=size)
    assert {side: held for side, held in result.steps[0].pod["resources"].items() if held} == expected
    assert any("still reserves 2Gi of memory at pod level" in text for text in result.warnings) == warns
    assert sized(result.documents[0], resources=size) == result.documents[0]


def launcher(kind, action="create"):
    return {"name": "launch", "resource": {"action": action, "manifest": f"apiVersion: x/v1\nkind: {kind}\n"}}


@pytest.mark.parametrize("kind", ["Job", "PyTorchJob", "SparkApplication", "RayCluster", "Workflow"])
def test_a_gpu_does_not_land_beside_the_step_that_launches_the_work(kind):
    pipeline = workflow(dag("main", "launch", "echo"), launcher(kind), step("echo"))
    assert sizes(pipeline, resources={"gpu": 1, "cpu": 2}) == {"echo": {"requests.cpu": "2"}}
    missed, withheld = rendered(pipeline, resources={"gpu": 1}).warnings
    assert f"does not reach it: it launches a {kind}" in missed and "gives none to the others" in withheld


@pytest.mark.parametrize("other", [launcher("PersistentVolumeClaim"), launcher("Job", "delete")])
def test_a_resource_step_that_launches_nothing_takes_no_gpu_away(other):
    pipeline = workflow(dag("main", "launch", "train"), other, step("train"))
    assert sizes(pipeline, resources={"gpu": 1}) == {"train": {f"limits.{GPU}": "1"}}
    assert rendered(pipeline, resources={"gpu": 1}).warnings == []


@pytest.mark.parametrize("kind", ["http", "suspend", "plugin", "data"])
def test_a_size_that_reaches_no_step_is_warned_of(kind):
    pipeline = workflow({"name": "only", kind: {}})
    assert rendered(pipeline).warnings == []
    assert rendered(pipeline, resources={"cpu": 1}).warnings == [
        f'step "only": spec.resources reaches no step: a {kind} step has no container of yours to size'
    ]


def test_a_patch_for_wait_that_cannot_move_is_warned_of():
    waiting = patch(limits={"memory": "96Mi"}, name="wait")
    own = workflow(launcher("ConfigMap") | {"podSpecPatch": waiting})
    for pipeline in (own, workflow(launcher("ConfigMap"), podSpecPatch=waiting)):
        assert 'step "launch": a podSpecPatch names the container wait' in rendered(pipeline).warnings[0]
    assert rendered(workflow(launcher("ConfigMap"), podSpecPatch=waiting, archiveLogs=True)).warnings == []


def test_a_librarys_labels_still_beat_the_workflows_in_a_copy():
    def labelled(team):
        return {"podMetadata": {"labels": {"team": team, f"of-{team}": "yes"}}}

    calls = (task(name, templateRef={"name": "lib", "template": name}) for name in ("sized", "other"))
    pipeline = workflow(dag("main", *calls, "own"), step("own"), **labelled("web"))
    cluster = [library("lib", step("sized"), step("other"), **labelled("ml"))]
    assert sized(pipeline, cluster, measure=False)["spec"] == pipeline["spec"]
    result = sized(pipeline, cluster, steps={"sized": {"cpu": 2}}, measure=False)
    assert result["spec"]["podMetadata"] == {"labels": {"of-web": "yes"}}
    teams = {
        name: one["metadata"]["labels"]["team"] for name, one in templates(result).items() if name != "main"
    }
    assert teams == {"sized": "ml", "other": "ml", "own": "web"}


@pytest.mark.parametrize(
    ("pipeline", "words"),
    [
        (workflow(step("a") | {"container": container(cpu="1")}), '"cpu" sets nothing in a container'),
        (workflow(step("a") | {"container": container(nodeSelector={})}), "move it to the template"),
        (workflow(step("a", memory="1Gi")), "move it under the template's container.resources"),
        (workflow(dag("main", task("a", resources={})), step("a")), '"resources" sets nothing in a task'),
        (workflow(step("a"), resources={}), '"resources" sets nothing in the Workflow'),
    ],
)
def test_a_misplaced_field_is_warned_of(pipeline, words):
    (warning,) = rendered(pipeline).warnings
    assert words in warning


def test_an_input_artifact_needs_a_source():
    def needing(**artifact):
        return step("a") | {"inputs": {"artifacts": [{"name": "table", "path": "/in"} | artifact]}}

    given = {"artifacts": [{"name": "table", "raw": {"data": "1"}}]}
    assert 'add it to "a" under arguments.artifacts' in str(refusal(workflow(dag("main", "a"), needing())))
    for pipeline in (
        workflow(needing(optional=True)),
        workflow(needing(s3={"key": "table"})),
        workflow(needing(), arguments=given),
        workflow(dag("main", task("a", arguments=given)), needing()),
    ):
        assert list(pods_of(sized(pipeline))) == ["a"]


def test_several_pipelines_are_listed_and_a_misspelt_kind_is_named():
    several = [workflow(step("a"), name="one"), workflow(step("a"), name="two")]
    assert 'Workflow "one" and Workflow "two"; set spec.entrypoint' in str(refusal(several, entrypoint="a"))
    assert 'did you mean "Workflow"?' in str(refusal(workflow(step("a"), kind="Worklow")))
    calling = workflow(dag("main", task("a", templateRef={"name": "lib", "template": "a"})))
    misspelt = library("lib", step("a"), kind="workflowtemplate")
    assert 'did you mean "WorkflowTemplate"?' in str(refusal([calling, misspelt]))


def test_any_pipeline_that_uses_the_scheduled_time_gets_one():
    pipeline = workflow(step("a") | {"container": container(args=["{{workflow.scheduledTime}}"])})
    annotations = rendered(pipeline).workflow(86400)["metadata"]["annotations"]
    assert annotations == {"workflows.argoproj.io/scheduled-time": "1970-01-02T00:00:00Z"}
    assert "annotations" not in rendered(workflow(step("a"))).workflow(0)["metadata"]


@pytest.mark.parametrize("innocent", ["plain", "a, b", '{"a": 1}'])
@pytest.mark.parametrize("apart", [True, False])
def test_only_the_parameter_with_a_placeholder_is_blamed(innocent, apart):
    a, b = "{{workflow.parameters.a}}", "{{workflow.parameters.b}}"
    values = [a, b] if apart else ["{{inputs.parameters.both}}"]
    env = [{"name": f"V{n}", "value": value} for n, value in enumerate(values)]
    train = step("train", inputs=["both"], podSpecPatch=patch(containers=[{"name": "main", "env": env}]))
    pipeline = workflow(
        dag("main", task("train", given={"both": f"{a} {b}"})), train, given={"a": "", "b": ""}
    )
    refused = refusal(pipeline, parameters={"a": innocent, "b": "hello {{ name }}"})
    assert [problem.field[-1] for problem in refused.problems] == ["b"]


def test_the_size_check_counts_markup_as_etcd_stores_it():
    def holding(text):
        return workflow(step("a") | {"container": container(args=[text * 300_000])})

    assert rendered(holding("x")).warnings == []
    assert "etcd holds" in str(refusal(holding("<")))


def test_the_defaults_that_a_run_leaves_alone_are_known():
    entry = step("a") | {"inputs": {"parameters": [{"name": "depth", "default": 3}]}}
    given = {"rate": "0.1", "epochs": "1", "path": "runs/{{workflow.parameters.epochs}}"}
    result = rendered(workflow(entry, given=given), parameters={"epochs": 5})
    assert result.default_parameters == {"depth": "3", "rate": "0.1", "path": "runs/5"}
