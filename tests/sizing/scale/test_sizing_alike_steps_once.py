"""Steps that are compiled alike share one decision, and still answer for themselves."""

import pytest

from pipefit.api.problems import Refusal
from tests.sizing.workflows import dag, rendered, step, task, workflow


def pipeline(given=None, **requests):
    steps = (step(name, amounts) for name, amounts in requests.items())
    return workflow(dag("main", *map(task, requests)), *steps, given=given or {})


def test_each_keeps_its_name_and_its_own_key():
    alike = pipeline(a={"cpu": "1"}, b={"cpu": "1"}, c={"cpu": "1"})
    steps = rendered(alike, resources={"cpu": 2}, steps={"b": {"cpu": 3}}).steps
    assert {each.name: each.sized.requests["cpu"] for each in steps} == {"a": "2", "b": "3", "c": "2"}


def test_each_is_named_in_a_warning_and_in_a_refusal():
    (warning,) = rendered(pipeline(a={"memory": "32"}, b={"memory": "32"})).warnings
    assert warning.startswith('steps "a" and "b": ')
    with pytest.raises(Refusal) as refusal:
        rendered(pipeline(a={"memory": "32GB"}, b={"memory": "32GB"}))
    assert [problem.template for problem in refusal.value.problems] == ["a", "b"]


def test_an_equal_amount_from_a_parameter_is_not_alike():
    mixed = pipeline({"cpu": "2"}, a={"cpu": "1"}, b={"cpu": "{{workflow.parameters.cpu}}"})
    steps = rendered(mixed, parameters={"cpu": 1}).steps
    assert [each.decided_by for each in steps] == [{}, {"requests.cpu": "spec.parameters.cpu"}]
