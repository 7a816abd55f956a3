"""The sources, packages of several documents, exports, and references to WorkflowTemplates."""

import base64
import copy
import gzip
import json

import pytest

from pipefit.api.checks.parsing import parse_spec
from pipefit.api.references import NotFound, Reference, References, Unfetched
from pipefit.pipelines.argo.write.settings.metadata import is_foreign_key
from pipefit.pipelines.render import render
from tests.sizing.workflows import (
    dag,
    library,
    parameters,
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

PIPELINE = workflow(step("train"))
TEXT = json.dumps(PIPELINE)
TWO = {"requests.cpu": "2"}
SHARED = (
    dag("main", "train", "test"),
    step("train", podSpecPatch=patch({"cpu": "{{workflow.parameters.cpu}}"})),
    step("test"),
)
CLUSTER = [
    library("lib", *SHARED, kind=kind, given={"cpu": "1"})
    for kind in ("WorkflowTemplate", "ClusterWorkflowTemplate")
]


def config_map(**fields):
    return [{"kind": "ConfigMap", "metadata": {"name": "files"}} | fields]


def calling(*names, **reference):
    tasks = (task(name, templateRef={"name": "lib", "template": name} | reference) for name in names)
    return workflow(dag("outer", *tasks), given={"cpu": "1"})


@pytest.mark.parametrize(
    ("fields", "key"),
    [
        ({"data": {"any": TEXT}}, {}),
        ({"data": {"notes": "hello", "b": TEXT}}, {"key": "b"}),
        ({"binaryData": {"b.gz": base64.b64encode(gzip.compress(TEXT.encode())).decode()}}, {}),
    ],
)
def test_a_config_map_gives_the_same_as_inline(fields, key):
    assert sized({"configMapRef": {"name": "files"} | key}, config_map(**fields)) == sized(PIPELINE)


@pytest.mark.parametrize(
    ("cluster", "key", "reason", "words"),
    [
        ([], {}, "PipelineNotFound", 'there is no ConfigMap "files"'),
        (config_map(), {}, "PipelineNotFound", "is empty"),
        (config_map(data={"a.yaml": TEXT}), {"key": "a.yml"}, "PipelineNotFound", 'did you mean "a.yaml"?'),
        (config_map(data={"a": TEXT}, binaryData={"b": ""}), {}, "InvalidSpec", 'choose from "a", "b"'),
        (config_map(binaryData={"b": "%"}), {}, "InvalidPipeline", "is not base64"),
    ],
)
def test_what_may_yet_appear_is_a_wait_and_the_rest_a_refusal(cluster, key, reason, words):
    refused = refusal({"configMapRef": {"name": "files"} | key}, cluster)
    assert (refused.reason, isinstance(refused, NotFound)) == (reason, reason == "PipelineNotFound")
    assert words in str(refused)


@pytest.mark.parametrize(
    "text",
    [
        "hunter2",
        "password: hunter2",
        "hunter2: [",
        "kind: hunter2",
        "kind: Workflow\nspec: hunter2",
        "kind: Workflow\nspec: {templates: [hunter2]}",
    ]
    + [
        json.dumps(workflow(step("train", podSpecPatch=written)))
        for written in ("hunter2", "a: [hunter2", "containers: hunter2")
    ],
)
def test_an_error_does_not_repeat_the_text_of_a_config_map(text):
    assert "hunter2" not in str(refusal({"configMapRef": {"name": "files"}}, config_map(data={"a": text})))


def test_an_uploaded_pipeline_goes_through_kubeflow():
    spec = parse_spec({"pipeline": {"kubeflowRef": {"name": "taxi", "version": "v3"}}})
    result = render(spec, References({Reference("KubeflowPipeline", "taxi", "v3"): {"package": TEXT}}))
    assert (result.through_kubeflow, result.documents) == (True, [sized(PIPELINE, measure=False)])
    with pytest.raises(NotFound, match='pipeline "taxi" with a version "v3" is not in'):
        render(spec, References())


def test_rendering_asks_for_what_it_has_not_been_given():
    spec = parse_spec({"pipeline": {"inline": json.dumps(calling("test", clusterScope=True))}})
    with pytest.raises(Unfetched) as raised:
        render(spec, References(complete=False))
    assert raised.value.reference == Reference("ClusterWorkflowTemplate", "lib")
    assert isinstance(refusal(calling("test")), NotFound)
    assert "cannot be the name of a WorkflowTemplate" in str(refusal(calling("test", name="../secrets/a")))


@pytest.mark.parametrize("scope", [{}, {"clusterScope": True}])
def test_a_workflow_template_stays_a_reference_until_a_step_must_change(scope):
    source = {"workflowTemplateRef": {"name": "lib"} | scope}
    run = {"parameters": {"cpu": 2}, "entrypoint": "train", "activeDeadlineSeconds": 60, "cache": False}
    assert sized(source, CLUSTER, **run)["spec"] == source | {
        "entrypoint": "train",
        "activeDeadlineSeconds": 60,
        "arguments": parameters({"cpu": "2"}),
    }
    assert sized(source, CLUSTER, steps={"train": {"cpu": 1}})["spec"] == source
    assert "workflowTemplateRef" not in sized(source, CLUSTER, steps={"test": {"cpu": 2}})["spec"]
    assert sizes(source, CLUSTER, steps={"test": {"cpu": 2}}) == {"train": {"requests.cpu": "1"}, "test": TWO}


def test_an_inlined_workflow_template_is_joined_as_argo_joins_it():
    own = {"nodeSelector": {"a": "own"}, "volumes": [{"name": "own", "emptyDir": {}}], "podSpecPatch": "{}"}
    shared = {"nodeSelector": {"a": "lib", "b": "lib"}, "volumes": [{"name": "lib", "emptyDir": {}}]}
    from_map = {"parameters": [{"name": "x", "valueFrom": {"configMapKeyRef": {"name": "a", "key": "b"}}}]}
    cluster = [
        library("lib", step("train"), given={"x": "1", "y": "2"}, suspend=True, podSpecPatch="a: b", **shared)
    ]
    spec = sized(
        workflow(workflowTemplateRef={"name": "lib"}, arguments=from_map, **own),
        cluster,
        resources={"cpu": 2},
    )["spec"]
    assert (spec["nodeSelector"], spec["podSpecPatch"]) == ({"a": "own", "b": "lib"}, "{}")
    assert spec["volumes"] == shared["volumes"] + own["volumes"]
    assert spec["arguments"]["parameters"] == [*from_map["parameters"], {"name": "y", "value": "2"}]
    assert "suspend" not in spec


@pytest.mark.parametrize("scope", [{}, {"clusterScope": True}])
def test_only_the_template_refs_that_change_are_inlined(scope):
    pipeline = calling("main", "test", **scope)
    assert sized(pipeline, CLUSTER)["spec"] == pipeline["spec"]
    result = sized(pipeline, CLUSTER, steps={"main/test": {"cpu": 2}})
    assert templates(result)["outer"]["dag"]["tasks"] == [
        task("main"),
        templates(pipeline)["outer"]["dag"]["tasks"][1],
    ]
    assert sizes(result, CLUSTER) == {"main/train": {"requests.cpu": "1"}, "main/test": TWO, "test": {}}


def test_a_call_that_was_resized_to_look_like_an_unchanged_one_is_still_inlined():
    calls = task(
        "train", templateRef={"name": "lib", "template": "train"}, given={"x": "{{inputs.parameters.x}}"}
    )
    groups = (task("a", "group", {"x": "2"}), task("b", "group", {"x": "1"}))
    pipeline = workflow(dag("main", *groups), dag("group", calls, inputs=["x"]))
    cluster = [
        library("lib", step("train", inputs=["x"], podSpecPatch=patch({"cpu": "{{inputs.parameters.x}}"})))
    ]
    assert sizes(pipeline, cluster, steps={"b": {"cpu": 2}}) == {"a/train": TWO, "b/train": TWO}


def test_a_library_that_argo_could_not_parse_is_never_left_a_reference():
    cluster = [library("lib", step("test"), step("spare", {"cpu": "{{inputs.parameters.x}}"}, inputs=["x"]))]
    for pipeline in (calling("test"), {"workflowTemplateRef": {"name": "lib"}}):
        result = json.dumps(sized(pipeline, cluster))
        assert "emplateRef" not in result and "{{" not in result


def test_kubeflow_gets_no_references_since_it_cannot_follow_them():
    for pipeline in (calling("main"), {"workflowTemplateRef": {"name": "lib"}}):
        assert "emplateRef" not in json.dumps(sized(pipeline, CLUSTER, kubeflow={"experiment": "a"}))


def test_templates_in_the_package_are_always_inlined_and_win_over_the_clusters():
    packaged = library("lib", step("test", {"cpu": "2"}))
    other = {"kind": "ConfigMap", "metadata": {"name": "settings"}}
    for pipeline in (calling("test"), workflow(workflowTemplateRef={"name": "lib"})):
        result = sized([packaged, other, pipeline], CLUSTER)
        assert "emplateRef" not in json.dumps(result)
        assert sizes(result) == {"test": TWO}


def test_a_template_of_a_library_may_share_its_name_with_the_workflows_own():
    pipeline = workflow(
        dag("main", "test", task("theirs", templateRef={"name": "lib", "template": "test"})),
        step("test", {"cpu": "9"}),
    )
    assert sizes(pipeline, CLUSTER, steps={"theirs": {"cpu": 2}}) == {
        "test": {"requests.cpu": "9"},
        "theirs": TWO,
    }


def test_a_template_chosen_by_a_parameter_is_sized_and_one_chosen_at_run_time_is_warned_of():
    def choosing(name):
        return workflow(
            dag("main", task("any", templateRef={"name": "lib", "template": name})), given={"x": "test"}
        )

    assert sizes(choosing("{{workflow.parameters.x}}"), CLUSTER, resources={"cpu": 2}) == {"any": TWO}
    (warning,) = rendered(choosing("{{item}}"), CLUSTER, resources={"cpu": 2}).warnings
    assert warning == 'step "any": its template is chosen at run time, so pipefit cannot size it'
    assert "chooses its template at run time" in str(refusal([choosing("{{item}}"), CLUSTER[0]]))


def test_a_workflow_template_or_a_cron_workflow_can_be_the_package():
    cron = {
        "kind": "CronWorkflow",
        "metadata": {"name": "demo"},
        "spec": {"schedules": ["@daily"], "workflowSpec": PIPELINE["spec"]},
    }
    assert sized(cron) == sized(PIPELINE | {"kind": "WorkflowTemplate"}) == sized(PIPELINE)
    assert sizes([CLUSTER[0], calling("test") | {"kind": "WorkflowTemplate"}]) == {"test": {}}
    assert "holds 2 pipelines" in str(refusal([PIPELINE, cron]))


def test_an_export_gives_the_same_as_a_clean_file():
    clean = copy.deepcopy(PIPELINE)
    clean["metadata"] = {
        "generateName": "demo-",
        "labels": {"team": "a"},
        "annotations": {"workflows.argoproj.io/title": "A"},
    }
    export = copy.deepcopy(clean) | {"status": {"phase": "Failed", "nodes": {}}}
    export["spec"]["shutdown"] = "Stop"
    export["metadata"] |= {
        "name": "demo-x7",
        "namespace": "other",
        "uid": "1",
        "resourceVersion": "2",
        "finalizers": ["a/b"],
    }
    export["metadata"] |= {"ownerReferences": [{"kind": "Namespace", "name": "other"}], "managedFields": []}
    keys = (
        "workflows.argoproj.io/completed",
        "workflows.argoproj.io/creator",
        "pipeline/runid",
        "pipefit.dev/run-uid",
    )
    export["metadata"]["labels"] |= dict.fromkeys((*keys, "app.kubernetes.io/instance"), "x")
    export["metadata"]["annotations"] |= {"kubectl.kubernetes.io/last-applied-configuration": "{}"}
    assert sized(export, measure=False) == clean


def test_workflow_metadata_cannot_bring_such_keys_back():
    result = sized(
        workflow(step("train"), workflowMetadata={"labels": {"pipefit.dev/run-uid": "x", "team": "a"}})
    )
    assert result["spec"]["workflowMetadata"] == {"labels": {"team": "a"}}


def test_the_labels_of_a_run_that_its_workflow_must_not_have():
    tools = [
        "argocd.argoproj.io/tracking-id",
        "kustomize.toolkit.fluxcd.io/name",
        "helm.sh/chart",
        "meta.helm.sh/release-name",
    ]
    tools += ["applyset.kubernetes.io/part-of", "app.kubernetes.io/managed-by", "workflows.argoproj.io/phase"]
    assert all(map(is_foreign_key, tools))
    assert not any(map(is_foreign_key, ["team", "app.kubernetes.io/name", "nothelm.sh/chart"]))


def test_a_workflow_that_the_kfp_v2_backend_compiled_is_refused():
    refused = refusal(
        workflow(
            dag("entrypoint", "system-container-impl"),
            step("system-container-impl", podSpecPatch="{{inputs.parameters.pod-spec-patch}}"),
        )
    )
    assert refused.reason == "Unsupported"
    assert "give the IR" in str(refused)


def test_kubeflow_is_said_to_lack_a_pipeline_only_if_it_was_asked():
    spec = parse_spec({"pipeline": {"kubeflowRef": {"name": "train"}}})
    with pytest.raises(NotFound, match="is not in these files; put its compiled file beside the run"):
        render(spec, References())
    with pytest.raises(NotFound, match="Kubeflow has no pipeline"):
        render(spec, References({Reference("KubeflowPipeline", "train"): None}, complete=False))
