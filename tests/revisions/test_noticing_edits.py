"""Edits that change what a step does, however well they hide, and must cost it its place in a retry."""

import copy
import json

import pytest

from pipefit.revisions.authored import authored_annotation
from pipefit.revisions.retry import carry_on
from tests.recordings.argo import load
from tests.results.readings import node_called
from tests.revisions.recorded import rendered

DAY = "{{workflow.parameters.day}}"
TIME = "{{workflow.creationTimestamp}}"


def submitted(pipeline, scenario="failure", **run):
    """The recorded nodes, under the spec that the operator would have submitted."""
    workflow, first = copy.deepcopy(load(scenario).last), rendered(scenario, pipeline, **run)
    workflow["spec"] = json.loads(json.dumps(first.documents[0]["spec"]))
    workflow["metadata"].setdefault("annotations", {}).update(authored_annotation(first))
    return workflow


def kept(workflow, pipeline, scenario="failure", same_pipeline=False, **run):
    return list(
        carry_on(workflow, 1, rendered(scenario, pipeline, **run), (), same_pipeline=same_pipeline).kept
    )


def in_the_environment(spec, templates):
    spec["arguments"] = {"parameters": [{"name": "day", "value": "x"}]}
    templates["load"]["container"]["env"] = [{"name": "DAY", "value": DAY}]


def from_a_config_map(spec, templates):
    in_the_environment(spec, templates)
    source = {"configMapKeyRef": {"name": "days", "key": "today"}}
    spec["arguments"] = {"parameters": [{"name": "day", "valueFrom": source}]}


def in_an_artifacts_key(spec, templates):
    spec["arguments"] = {"parameters": [{"name": "day", "value": "x"}]}
    table = {"name": "table", "path": "/table", "s3": {"key": "{{inputs.parameters.day}}.csv"}}
    templates["load"]["inputs"] = {"parameters": [{"name": "day"}], "artifacts": [table]}
    templates["main"]["dag"]["tasks"][0]["arguments"] = {"parameters": [{"name": "day", "value": DAY}]}


@pytest.mark.parametrize("same_pipeline", [True, False])
@pytest.mark.parametrize(
    ("pipeline", "before", "after"),
    [
        (in_an_artifacts_key, {"day": "mon"}, {"day": "tue"}),
        (in_the_environment, {"day": "mon"}, {"day": ""}),
        (in_the_environment, {"day": "mon"}, {"day": TIME}),
        (in_the_environment, {"day": f"a/{TIME}"}, {"day": f"b/{TIME}"}),
        (from_a_config_map, {}, {"day": "tue"}),
    ],
)
def test_a_changed_parameter(pipeline, before, after, same_pipeline):
    workflow = submitted(pipeline, parameters=before)
    if TIME in before.get("day", ""):
        workflow["spec"]["arguments"]["parameters"][0]["value"] = "a/2026-01-01T00:00:00Z"
    assert kept(workflow, pipeline, same_pipeline=same_pipeline, parameters=before) == ["load"]
    assert kept(workflow, pipeline, same_pipeline=same_pipeline, parameters=after) == []


def test_a_default_that_the_author_has_removed_but_not_one_that_argo_has_added():
    defaults = {"container": {"env": [{"name": "SAMPLE", "value": "1"}]}}
    assert kept(submitted(lambda spec, _: spec.update(templateDefaults=defaults)), None) == []
    workflow = submitted(None)
    workflow["spec"]["templateDefaults"] = defaults
    assert kept(workflow, None) == ["load"]


@pytest.mark.parametrize("key", ["description", "resources"])
def test_a_loop_items_field_of_any_name(key):
    def with_items(value):
        return lambda _, templates: templates["main"]["dag"]["tasks"][0].update(withItems=[{key: value}])

    workflow = submitted(with_items("cats"), "loop")
    assert kept(workflow, with_items("cats"), "loop")
    assert kept(workflow, with_items("dogs"), "loop") == []


def test_a_step_that_a_cancel_stopped_is_not_excused_by_continue_on():
    def excusing(_, templates):
        templates["inner"]["dag"]["tasks"][0]["continueOn"] = {"failed": True}

    workflow = submitted(excusing, "nested-steps")
    node_called(workflow, "train").update(phase="Failed", message="Error (exit code 1)")
    assert "inner/train" in kept(workflow, excusing, "nested-steps")
    node_called(workflow, "train")["message"] = "Step exceeded its deadline"
    assert "inner/train" not in kept(workflow, excusing, "nested-steps")


def test_retry_from_reaches_a_handler():
    scenario = "inline-and-hooks"
    result = carry_on(load(scenario).last, 1, rendered(scenario), ["train.onExit"], same_pipeline=True)
    assert (list(result.kept), result.dropped["train.onExit"]) == (["load", "train"], "retryFrom names it")
