"""Reusing a sized Workflow saves the work and never changes the result."""

import json
import random

import pytest

from pipefit.api.checks.parsing import parse_spec
from pipefit.api.problems import Refusal
from pipefit.api.references import References, Unfetched
from pipefit.pipelines.render import render
from pipefit.sources import cache
from tests.sizing import generated
from tests.sizing.workflows import library, references, step, workflow

TRAIN = workflow(step("train", {"cpu": "{{workflow.parameters.cpu}}"}), given={"cpu": "1", "rate": "1"})


@pytest.fixture
def counted(monkeypatch):
    counted = Counted()
    monkeypatch.setattr(cache, "render", counted.render_afresh)
    monkeypatch.setattr(cache, "_entries", {})
    return counted


class Counted:
    renderings = 0

    def render_afresh(self, *arguments):
        self.renderings += 1
        return render(*arguments)

    def render(self, pipeline, known=None, limits=None, **spec):
        source = {"inline": json.dumps(pipeline)} if "kind" in pipeline else pipeline
        arguments = parse_spec({"pipeline": source} | spec), known or References(), limits or {}
        result = cache.render_cached(*arguments)
        assert result == render(*arguments)
        return result


def test_only_a_parameter_that_reaches_a_size_is_sized_for_again(counted):
    for rate in range(5):
        counted.render(TRAIN, parameters={"cpu": 2, "rate": rate}).documents[0]["spec"].clear()
    assert counted.renderings == 1
    counted.render(TRAIN, parameters={"cpu": 3, "rate": 1})
    counted.render(TRAIN, parameters={"cpu": 3, "rate": 1}, resources={"memory": "1Gi"})
    counted.render(TRAIN, parameters={"cpu": 3, "rate": 1}, limits={"cpu": "1"})
    assert counted.renderings == 4


def test_an_object_that_changed_or_was_not_fetched_is_noticed(counted):
    source = {"workflowTemplateRef": {"name": "lib"}}
    for rate, cpu in enumerate(("1", "1", "2")):
        known = references([library("lib", step("train", {"cpu": cpu}), given={"rate": "0"})])
        counted.render(source, known, parameters={"rate": rate})
    assert counted.renderings == 2
    with pytest.raises(Unfetched):
        counted.render(source, References(complete=False), parameters={"rate": 1})


@pytest.mark.parametrize(
    ("declared", "value"), [({"enum": ["a"]}, "b"), ({}, "b" * 1_500_000)], ids=["enum", "size"]
)
def test_every_run_is_still_checked(counted, declared, value):
    pipeline = workflow(step("train"), arguments={"parameters": [{"name": "x"} | declared]})
    counted.render(pipeline, parameters={"x": "a"})
    with pytest.raises(Refusal):
        counted.render(pipeline, parameters={"x": value})


def test_generated_sweeps_come_out_as_if_each_run_were_the_first(counted):
    for seed in range(15):
        chance = random.Random(seed)
        pipeline, cluster = generated.pipeline_and_cluster(chance)
        pipeline["spec"]["arguments"]["parameters"].append({"name": "rate"})
        size = generated.size(chance)
        for rate, x in enumerate((1, 1, 2, 2)):
            counted.render(pipeline, references(cluster), parameters={"x": x, "rate": rate}, resources=size)
    assert counted.renderings <= 30
