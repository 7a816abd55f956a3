import json

import pytest

from tests.sizing.argo_stand_in import main, pods_of
from tests.sizing.workflows import dag, parameters, patch, refusal, sized, step, task, workflow

X = "{{inputs.parameters.x}}"
AWKWARD = [
    'a "b" c',
    "it's",
    "a\nhostNetwork: true",
    "a: b",
    "a, b # c",
    "\\",
    "- a",
    "*a",
    'x"}]}], "hostPID": true',
    "é\u2028",
]
STYLES = {
    "json": json.dumps({"containers": [{"name": "main", "env": [{"name": "A", "value": X}]}]}),
    **{
        name: f"containers:\n- name: main\n  env:\n  - name: A\n    value: {value}"
        for name, value in {
            "bare": X,
            "single": f"'{X}'",
            "double": f'"{X}"',
            "block": f"|-\n      {X}",
        }.items()
    },
}


def patched(written):
    return workflow(step("train", inputs=["x"], podSpecPatch=written), given={"x": "1", "y": "1"})


def at_fault(refused):
    return [(problem.reason, problem.field[-1]) for problem in refused.problems]


def test_any_json_value_becomes_an_arguments_text():
    given = {"a": 10, "b": 0.5, "c": True, "e": {"z": [1], "a": "é"}, "f": "010", "g": ""}
    result = sized(workflow(step("train"), given=dict.fromkeys(given)), parameters=given)
    texts = {"a": "10", "b": "0.5", "c": "true", "e": '{"a":"é","z":[1]}', "f": "010", "g": ""}
    assert result["spec"]["arguments"] == parameters(texts)


def test_unknown_and_missing_parameters_are_reported_together_with_a_suggestion():
    refused = refusal(workflow(step("train"), given={"epochs": None, "rate": "1"}), parameters={"epoch": 3})
    assert at_fault(refused) == [("UnknownParameter", "epoch"), ("MissingParameter", "epochs")]
    assert 'did you mean "epochs"?' in str(refused)


def test_the_entrypoints_inputs_and_parameters_that_are_only_used_count_as_declared():
    labels = {"a": "{{workflow.parameters.used}}", "b": "{{=workflow.parameters['may-be'] ?? ''}}"}
    pipeline = workflow(step("train", inputs=["x"], metadata={"labels": labels}))
    assert at_fault(refusal(pipeline)) == [("MissingParameter", "used"), ("MissingParameter", "x")]
    given = {"may-be": "1", "used": "2", "x": "3"}
    assert sized(pipeline, parameters=given)["spec"]["arguments"] == parameters(given)


def test_a_parameter_that_only_an_uncalled_template_uses_is_needed_since_argo_checks_that_too():
    labels = {"a": "{{ workflow.parameters.x }}", "b": "{{workflow.parameters.size-{{item}}}}"}
    pipeline = workflow(step("train"), step("spare", metadata={"labels": labels}))
    assert at_fault(refusal(pipeline)) == [("MissingParameter", "x")]


def test_a_default_serves_as_a_value_and_an_enum_is_held_to():
    pipeline = workflow(
        step("train"), arguments={"parameters": [{"name": "x", "default": "slow", "enum": ["slow", "fast"]}]}
    )
    assert sized(pipeline)["spec"]["arguments"]["parameters"][0]["value"] == "slow"
    assert 'did you mean "fast"?' in str(refusal(pipeline, parameters={"x": "fats"}))


@pytest.mark.parametrize("style", STYLES)
def test_a_value_arrives_in_a_patch_as_the_text_that_it_is(style):
    plain = pods_of(sized(patched(STYLES[style]), parameters={"x": "a"}))["train"]
    for value in AWKWARD:
        pod = pods_of(sized(patched(STYLES[style]), parameters={"x": value}))["train"]
        assert main(pod)["env"] == [{"name": "A", "value": value}]
        assert pod | {"containers": [main(pod) | {"env": main(plain)["env"]}]} == plain


def test_the_workflows_own_names_in_a_value_are_still_filled():
    result = sized(patched(STYLES["json"]), parameters={"x": 'runs/{{workflow.uid}}/"a"'})
    assert main(pods_of(result, variables={"workflow.uid": "7"})["train"])["env"][0]["value"] == 'runs/7/"a"'


@pytest.mark.parametrize(
    ("written", "value"),
    [
        (X, patch(hostNetwork=True)),
        (f"tolerations: {X}", '[{"operator": "Exists"}]'),
        (f"securityContext: {X}", '{"runAsUser": 0}'),
        (f"hostPID: false\n{X}\n", "hostNetwork: true"),
        (STYLES["json"], "{{workflow.parameters.y}}"),
        (patch({"cpu": X}), '1", "nvidia.com/gpu": "8'),
        (patch({"cpu": X}), "{{workflow.parameters.y}}"),
        (patch({X: "1"}), 'cpu": "1", "memory'),
        (STYLES["json"].replace(X, "{{=sprig.trim(inputs.parameters.x)}}"), 'a"}]}], "hostPID": true'),
    ],
)
def test_a_value_that_cannot_be_kept_as_text_is_refused(written, value):
    assert at_fault(refusal(patched(written), parameters={"x": value})) == [("InvalidParameter", "x")]


@pytest.mark.parametrize(
    "train",
    [
        step("train", {"memory": X}, inputs=["x"]),
        step("train", inputs=["x"], podSpecPatch=patch({"memory": X})),
    ],
)
def test_a_value_cannot_get_into_a_patch_as_a_loops_item(train):
    loop = task("train", given={"x": "{{item.memory}}"}, withParam="{{workflow.parameters.items}}")
    pipeline = workflow(dag("main", loop), train, given={"items": None})
    result = sized(pipeline, parameters={"items": [{"memory": "1Gi", "note": 'any "text"'}]})
    assert main(pods_of(result)["train(0)"])["resources"] == {"requests": {"memory": "1Gi"}}
    refused = refusal(pipeline, parameters={"items": [{"memory": '1Gi", "cpu": "64'}]})
    assert at_fault(refused) == [("InvalidParameter", "items")]


@pytest.mark.parametrize(
    ("value", "words"),
    [("32", "did you mean 32Gi or 32Mi?"), ("4GB", "4G or 4Gi"), ("", "not a Kubernetes quantity")],
)
def test_a_bad_quantity_is_laid_at_the_parameter_that_gave_it(value, words):
    for pipeline in (patched(patch({"memory": X})), workflow(step("train", {"memory": X}, inputs=["x"]))):
        refused = refusal(pipeline, parameters={"x": value})
        assert at_fault(refused) == [("InvalidParameter", "x")]
        assert words in str(refused)
