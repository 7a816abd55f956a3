"""Rule 6: a placeholder in a quantity becomes concrete, or moves to where Argo can fill it."""

import json

import pytest

from pipefit.pipelines.argo.language.expressions import evaluate
from tests.sizing.argo_stand_in import gets, pods_of
from tests.sizing.expressions import EXPRESSIONS, VARIABLES
from tests.sizing.workflows import (
    container,
    dag,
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

X, GLOBAL = "{{inputs.parameters.x}}", "{{workflow.parameters.x}}"
TRAIN = step("train", {"memory": X}, inputs=["x"])


def typed(document, name="train"):
    return templates(document)[name]["container"].get("resources")


def test_a_value_is_traced_through_groups_and_made_concrete():
    pipeline = workflow(
        dag("main", task("inner", given={"y": X}), inputs=["x"]),
        dag("inner", task("train", given={"x": "{{ inputs.parameters.y }}Gi"}), inputs=["y"]),
        TRAIN,
        given={"x": "1"},
    )
    result = rendered(pipeline, parameters={"x": 4})
    assert typed(result.documents[0]) == {"requests": {"memory": "4Gi"}}
    assert result.steps[0].decided_by == {"requests.memory": "spec.parameters.x"}


@pytest.mark.parametrize(
    "declared", [{"value": "2Gi"}, {"default": "2Gi"}, {"value": "2Gi", "default": "1Gi"}, {"value": GLOBAL}]
)
def test_an_input_that_gets_no_argument_has_its_own_value(declared):
    train = TRAIN | {"inputs": {"parameters": [{"name": "x"} | declared]}}
    pipeline = workflow(dag("main", "train"), train, given={"y": "2", "x": "{{workflow.parameters.y}}Gi"})
    assert typed(sized(pipeline)) == {"requests": {"memory": "2Gi"}}


def test_exit_handlers_get_the_workflows_arguments_and_hooks_their_own():
    hook = {"template": "train", "expression": "true", "arguments": parameters({"x": "2Gi"})}
    pipeline = workflow(step("main"), TRAIN, given={"x": "1Gi"}, onExit="train", hooks={"running": hook})
    assert sizes(pipeline) == {
        "main": {},
        "onExit": {"requests.memory": "1Gi"},
        "hooks.running": {"requests.memory": "2Gi"},
    }


@pytest.mark.parametrize("source", ["tasks.measure.outputs.result", "workflow.outputs.parameters.size"])
def test_what_only_the_running_workflow_knows_moves_into_the_patch(source):
    result = sized(
        workflow(dag("main", task("train", given={"x": "{{" + source + "}}"})), TRAIN), resources={"cpu": 2}
    )
    assert typed(result) == {"requests": {"cpu": "2"}}
    assert gets(pods_of(result, variables={source: "7Gi"})["train"])["requests.memory"] == "7Gi"


def test_a_value_from_a_config_map_is_left_to_argo_unless_the_run_gives_it():
    pipeline = workflow(
        TRAIN,
        arguments={
            "parameters": [{"name": "x", "valueFrom": {"configMapKeyRef": {"name": "a", "key": "b"}}}]
        },
    )
    assert typed(sized(pipeline)) is None and X in templates(sized(pipeline))["train"]["podSpecPatch"]
    assert sized(pipeline, parameters={"x": "1Gi"})["spec"]["arguments"] == parameters({"x": "1Gi"})


def test_the_runs_size_replaces_a_run_time_value_and_a_limit_that_was_tied_to_it():
    loop = dag("main", task("train", given={"x": "{{item}}"}, withItems=["1Gi"]))
    found = sizes(
        workflow(loop, step("train", {"memory": X}, {"memory": X}, inputs=["x"])), resources={"memory": "2Gi"}
    )
    assert found == {"train(0)": {"requests.memory": "2Gi", "limits.memory": "2Gi"}}
    result = rendered(
        workflow(loop, step("train", None, {"memory": X}, inputs=["x"])), resources={"memory": "2Gi"}
    )
    assert "the other is known only at run time" in result.warnings[0]


def test_an_input_that_would_mean_two_things_in_one_pod_is_refused():
    inline = task("train", given={"x": "2Gi"}, inline=step(None, inputs=["x"]))
    pipeline = workflow(
        dag("main", inline, inputs=["x"]),
        given={"x": "1Gi"},
        templateDefaults={"container": TRAIN["container"]},
    )
    assert 'both have an input "x"; rename one' in str(refusal(pipeline))


def recursion(again):
    loop = dag("loop", task("train", given={"x": X}), task("again", "loop", {"x": again}), inputs=["x"])
    return workflow(
        dag("main", task("a", "loop", {"x": "1Gi"}), task("b", "loop", {"x": "1Gi"})), loop, TRAIN
    )


@pytest.mark.parametrize("again", [X, "1Gi"])
def test_a_value_that_recursion_hands_back_unchanged_is_concrete(again):
    result = sized(recursion(again))
    assert typed(result) == {"requests": {"memory": "1Gi"}}
    assert list(templates(result)) == ["main", "loop", "train"]


def test_a_value_that_recursion_changes_is_left_to_argo_and_each_copy_calls_itself():
    pods = pods_of(sized(recursion("2Gi"), steps={"b": {"cpu": 2}}), rounds=2)
    assert {name: gets(pod) for name, pod in pods.items()} == {
        "a/train": {"requests.memory": "1Gi"},
        "a/again/train": {"requests.memory": "2Gi"},
        "b/train": {"requests.memory": "1Gi", "requests.cpu": "2"},
        "b/again/train": {"requests.memory": "2Gi", "requests.cpu": "2"},
    }


def other_quantities(size):
    claim = {"spec": {"resources": {"requests": {"storage": size}}}}
    divisor = [
        {"name": "A", "valueFrom": {"resourceFieldRef": {"resource": "limits.memory", "divisor": size}}}
    ]
    volumes = [
        {"name": "a", "emptyDir": {"sizeLimit": size}},
        {"name": "b", "ephemeral": {"volumeClaimTemplate": claim}},
    ]
    others = {
        kind: [container({"memory": size}, name=kind.lower())] for kind in ("sidecars", "initContainers")
    }
    train = {"name": "train", "container": container(env=divisor), "volumes": volumes} | others
    return workflow(train, given={"x": "1Gi"}, volumes=volumes, volumeClaimTemplates=[claim])


def test_every_other_quantity_is_made_concrete_and_checked():
    assert sized(other_quantities(GLOBAL), measure=False)["spec"] == other_quantities("1Gi")["spec"]
    (problem,) = refusal(other_quantities(GLOBAL), parameters={"x": "2GB"}).problems
    assert (problem.reason, problem.field) == ("InvalidParameter", ("spec", "parameters", "x"))
    assert "did you mean 2G or 2Gi?" in problem.message


def test_a_claim_template_cannot_wait_for_run_time():
    refused = refusal(other_quantities("{{workflow.outputs.parameters.size}}"))
    assert "volumeClaimTemplates[0].spec.resources.requests.storage" in str(refused)


def test_no_placeholder_stays_in_a_template_that_nothing_calls():
    assert list(templates(sized(workflow(step("main"), dag("spare", "train"), TRAIN)))) == ["main"]


def test_numbers_that_the_crd_takes_only_in_quotes_get_them():
    pipeline = workflow(
        step("train", {"cpu": 0.5, "memory": 10**9}, inputs=["x"]), given={"x": 0.1, "y": True}
    )
    assert typed(sized(pipeline)) == {"requests": {"cpu": "0.5", "memory": 10**9}}
    assert sized(pipeline)["spec"]["arguments"] == parameters({"x": "0.1", "y": "true"})


def test_an_expression_is_computed_if_it_can_be_and_moved_if_not():
    known, unknown = "{{=asInt(inputs.parameters.x) * 2}}", "{{=sprig.trunc(1, inputs.parameters.x)}}"
    result = sized(
        workflow(step("train", {"cpu": known, "memory": unknown + "Gi"}, inputs=["x"]), given={"x": "3"})
    )
    assert typed(result) == {"requests": {"cpu": "6"}}
    assert json.loads(templates(result)["train"]["podSpecPatch"])["containers"][0]["resources"] == {
        "requests": {"memory": unknown + "Gi"}
    }


def test_an_expression_may_write_lines_of_a_patch():
    line = "{{=inputs.parameters.x != '0' ? 'nvidia.com/gpu: ' + inputs.parameters.x : ''}}"
    written = f"containers:\n- name: main\n  resources:\n    limits:\n      cpu: 1\n      {line}\n"
    pipeline = workflow(step("train", inputs=["x"], podSpecPatch=written), given={"x": "0"})
    assert sizes(pipeline, resources={"cpu": 2})["train"] == {"requests.cpu": "2", "limits.cpu": "2"}
    assert sizes(pipeline, parameters={"x": 4}, resources={"cpu": 2})["train"]["limits.nvidia.com/gpu"] == "4"


@pytest.mark.parametrize(("expression", "value"), EXPRESSIONS.items())
def test_expressions_have_the_values_that_argo_gives_them(expression, value):
    assert evaluate(expression, VARIABLES.get) == value


@pytest.mark.parametrize(
    "expression",
    [
        "retries",
        "1 +",
        "1 + 'a'",
        "1 / 0",
        "sprig.int('010')",
        "9 ** 9 ** 9",
        "[1][5]",
        "now()",
        "(" * 1500,
        "'",
        "",
        "1 2",
    ],
    ids=lambda expression: expression[:20],
)
def test_a_doubtful_expression_has_no_value(expression):
    assert evaluate(expression, VARIABLES.get) is None


MISSPELT = "{{ inputs.parameters.mem }}"


@pytest.mark.parametrize(
    "fields",
    [
        {"requests": {"memory": MISSPELT}},
        {"podSpecPatch": patch(limits={"memory": MISSPELT})},
        {"sidecars": [container({"memory": MISSPELT}, name="proxy")]},
    ],
)
def test_an_input_that_is_not_declared_is_not_left_to_run_time(fields):
    pipeline = workflow(step("train", inputs=["memory"], **fields), given={"memory": "1Gi"})
    (problem,) = refusal(pipeline).problems
    assert problem.reason == "InvalidPipeline"
    assert 'the input "mem", which it does not declare; did you mean "memory"?' in problem.message


def test_the_run_may_replace_an_input_that_is_not_declared():
    pipeline = workflow(step("train", {"memory": MISSPELT}))
    assert sizes(pipeline, resources={"memory": "1Gi"}) == {"train": {"requests.memory": "1Gi"}}


@pytest.mark.parametrize("resources", [{"request": {"cpu": "1"}}, {"cpu": "1"}])
def test_an_amount_outside_requests_and_limits_gives_a_warning(resources):
    (warning,) = rendered(workflow(step("train", container=container(resources=resources)))).warnings
    assert f'no field "{next(iter(resources))}", so it sets nothing' in warning
