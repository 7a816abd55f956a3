import json

import pytest

from tests.commands.manifests import sample, write
from tests.harness.pipelines import dag, step, task, workflow

SWEEP = ("new", "argo.yaml", "-m", "gpu_limit=1,2")


def test_each_value_of_a_matrix_is_checked_as_validate_does(pipefit):
    result = pipefit("new", write("fixed.yaml", sample("kfp2-fixed")), "-m", "gpu=1,abc")
    assert result.status == 1 and "spec.matrix.parameters.gpu[1]" in result.err


@pytest.mark.parametrize("number", ["NaN", "-Infinity", "1e999"])
def test_a_matrix_takes_only_finite_numbers(pipefit, number):
    result = pipefit("new", "argo.yaml", "-m", f"cpu_request=[1,{number}]", "-o", "json", "--no-check")
    assert (result.status, result.out) == (1, "") and "finite numbers" in result.err


def test_a_position_can_be_typed_as_a_message_spells_it(pipefit):
    def new(fields):
        return pipefit("new", "argo.yaml", "--no-check", "--step", f"train:{fields}")

    dotted = new("byInput.1.match.a=b,byInput.1.memory=4G,fallback.1.cpu=2,fallback.2.cpu=1")
    bracketed = new("byInput[0].match.a=b,byInput[0].memory=4G,fallback[0].cpu=2,fallback[1].cpu=1")
    assert bracketed.documents == dotted.documents
    assert '"fallback[1].cpu" comes too early; give fallback[0] first' in new("fallback[1].cpu=1").err


def test_an_objective_of_an_unknown_step_is_warned_of(pipefit):
    words = 'spec.objective.key: no step has this name; did you mean "train"?'
    for key in ("trian.duration", "trian(0).cost"):
        made = pipefit(*SWEEP, "--minimize", key)
        assert made.status == 0 and made.err == f"warning: {words}\n"
        result = pipefit("validate", "--strict", "-", input=made.out)
        assert result.status == 1 and result.err.endswith(f": warning: {words}\n")


def test_an_objective_with_a_pattern_is_warned_of(pipefit):
    assert '"tr*" is a pattern; name one step' in pipefit(*SWEEP, "--minimize", "tr*.duration").err


@pytest.mark.parametrize(
    "key",
    [
        *("duration", "accuracy", "train.duration", "train(0:a).cost", "group.cost", "group/train.duration"),
        *("approve.duration", "pause.duration", "train.metrics.cost", "metrics.cost", "parameters.duration"),
    ],
)
def test_an_objective_that_may_have_a_value_passes(pipefit, key):
    main = dag("main", task("group"), {"name": "approve", "template": "pause"})
    pipeline = workflow(main, dag("group", task("train")), step("train"), {"name": "pause", "suspend": {}})
    made = pipefit("new", "-", "--size=train:cpu=1", "--minimize", key, input=json.dumps(pipeline))
    assert made.status == 0 and "objective" not in made.err
    assert "objective" not in pipefit("validate", "-", input=made.out).err


def test_it_takes_the_settings_of_submit(pipefit):
    options = ("--capture=rows", "--no-cache", "--experiment=trial")
    spec = pipefit("new", "ir.yaml", "--no-check", *options).documents[1]["spec"]
    assert (spec["capture"], spec["cache"], spec["kubeflow"]) == (["rows"], False, {"experiment": "trial"})


def test_the_order_of_its_fields_is_fixed(pipefit):
    run = pipefit("new", "argo.yaml", "--queue=q", "--entrypoint=main", "--service-account=a").documents[1]
    assert [*run["spec"]] == ["pipeline", "serviceAccountName", "entrypoint", "queue"]


def test_only_a_python_file_has_a_function_after_a_colon(pipefit):
    run = pipefit("new", write("v1:train.yaml", sample("argo-templated"))).documents[1]
    assert run["metadata"]["name"] == "v1-train"
