"""Which output files become values. tests/e2e shows that Argo then reports them."""

import pytest

from pipefit import Refusal
from pipefit.pipelines.argo.write.settings.capture import NOT_WRITTEN, add_captures
from tests.harness.pipelines import dag, step, task, workflow
from tests.results.pipelines import kfp1_outputs


def score_file():
    return {"artifacts": [{"name": "score", "path": "/tmp/score"}]}


def captured(pipeline, *names):
    add_captures(pipeline, names)
    outputs = [
        (t["name"], p)
        for t in pipeline["spec"]["templates"]
        for p in t.get("outputs", {}).get("parameters", ())
    ]
    return {
        (template, output["name"].removeprefix(f"{template}-"))
        for template, output in outputs
        if output["valueFrom"].get("default") == NOT_WRITTEN
    }


def test_metrics_numbers_and_booleans_need_no_asking():
    assert captured(kfp1_outputs()) == {
        *(("data-load-features", name) for name in ("rows", "complete", "never_written")),
        *((template, "mlpipeline-metrics") for template in ("train", "train-2")),
    }


@pytest.mark.parametrize("name", ["note", "data-load-features-note", "data-load-features/note"])
def test_an_output_is_named_in_any_spelling(name):
    assert captured(kfp1_outputs(), name) - captured(kfp1_outputs()) == {("data-load-features", "note")}


def test_an_output_that_is_already_a_value_is_left_alone():
    assert captured(kfp1_outputs(), "DATA_SET_PATH") == captured(kfp1_outputs())


def test_an_unknown_name_is_refused_with_the_nearest():
    with pytest.raises(Refusal, match=r'spec.capture\[1\]: .* "reprot"; did you mean "report"'):
        add_captures(kfp1_outputs(), ["note", "reprot"])


@pytest.mark.parametrize(("consumed", "optional"), [(False, True), (True, None)])
def test_a_file_stays_required_only_where_a_later_step_reads_it(consumed, optional):
    given = {"arguments": {"artifacts": [{"name": "in", "from": "{{tasks.train.outputs.artifacts.score}}"}]}}
    train = step("train", outputs=score_file())
    add_captures(
        workflow(dag("main", task("train"), task("report") | (given if consumed else {})), train), ["score"]
    )
    assert train["outputs"]["artifacts"][0].get("optional") is optional


def test_an_inline_template_is_reached():
    inline = {"container": step("train")["container"], "outputs": score_file()}
    add_captures(workflow(dag("main", {"name": "train", "inline": inline})), ["score"])
    assert inline["outputs"]["parameters"][0]["valueFrom"]["path"] == "/tmp/score"


def test_gathering_a_loops_outputs_gets_a_warning():
    gather = task("report", all="{{tasks.train.outputs.parameters}}")
    train = step("train", outputs=score_file())
    (warning,) = add_captures(workflow(dag("main", task("train"), gather), train), ["score"])
    assert "gathers all of a loop's outputs" in warning
