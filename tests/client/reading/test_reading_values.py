"""Steps and values from Python: found by any name people know them by, and a miss lists what there is."""

import json
import math
import sys

import pytest

from pipefit import Run, UnknownName, to_dataframe
from tests.results.readings import run_of


def test_a_step_is_found_by_task_display_or_template_name():
    run = run_of("kfp1-outputs")
    assert run.step("Train the model").name == "train"
    assert run.step("train").metrics["accuracy"] == 0.75 and math.isnan(run.step("train").metrics["loss"])
    assert (
        run_of("nested-steps").step("train").name == run_of("nested-steps").step("echo").name == "inner/train"
    )


def test_a_kfp_v1_output_has_its_short_and_its_long_name():
    outputs = run_of("kfp1-outputs").step("data-load-features").outputs
    assert outputs["DATA_SET_PATH"] == outputs["data-load-features-DATA_SET_PATH"] == "/data/trips.csv"
    assert "data-load-features-rows" in outputs and outputs.get("nothing", 1) == 1


def test_loop_items_are_told_apart():
    run = run_of("loop")
    assert [step.outputs["said"] for step in run.find_steps("each")] == ["small", "large"]
    assert run.step("each(1)").inputs["word"] == "large"
    with pytest.raises(UnknownName, match=r'fits several steps.*"each\(0:small\)", "each\(1:large\)"'):
        run.step("each")


def test_a_miss_lists_what_exists():
    with pytest.raises(KeyError, match=r'no step "trian"; did you mean "train"\? There are "load", "train"'):
        run_of("success").step("trian")
    with pytest.raises(UnknownName, match=r'no "path" in its outputs; there are "exitCode", "rows"'):
        run_of("success").step("load").outputs["path"]
    with pytest.raises(UnknownName, match=r"it is an artifact, so name it in spec\.capture"):
        run_of("success").step("train").outputs["model"]
    with pytest.raises(UnknownName, match="there are none; the step is Failed"):
        run_of("failure").step("train").properties["x"]


def test_as_dict_is_plain_data():
    data = json.loads(json.dumps(run_of("success", parameters={"a": [1]}).as_dict()))
    assert (data["phase"], data["parameters"]) == ("Succeeded", {"a": [1]})
    assert data["steps"]["load"]["outputs"]["rows"] == "42" and data["steps"]["load"]["metrics"] == {}


def test_runs_become_a_dataframe_with_numbers_where_nothing_is_lost():
    pytest.importorskip("pandas", reason="needs the pandas extra")
    runs = [
        run_of(name, parameters={"epochs": "3", "version": "1.10"}) for name in ("kfp1-outputs", "failure")
    ]

    frame = to_dataframe(runs, ["accuracy", "rows", "train.inputs.epochs"])

    assert frame.loc["kfp1-outputs"].dropna().to_dict() == {
        "phase": "Succeeded",
        "reason": "Completed",
        "parameters.epochs": 3,
        "parameters.version": "1.10",
        "train.accuracy": 0.75,
        "data-load-features.rows": 42,
        "train.inputs.epochs": 3,
    }
    assert frame.loc["failure", "phase"] == "Failed" and frame["train.accuracy"].isna()["failure"]
    assert "data-load-features.DATA_SET_PATH" in to_dataframe(runs) and to_dataframe([]).empty
    assert list(to_dataframe(runs[0]).index) == ["kfp1-outputs"]
    with pytest.raises(UnknownName, match="none of the 2 runs has a value"):
        to_dataframe(runs, ["acuracy"])


def test_without_pandas_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match=r"pipefit\[pandas\]"):
        to_dataframe([])


def test_an_edited_runs_old_values_do_not_pass_for_its_result():
    manifest = run_of("success").manifest
    manifest["metadata"]["generation"] = 2
    assert Run(manifest).superseded and not Run(manifest).succeeded


_RETRY = {"oomRetry": {"maxMemory": "512Mi"}}
_GROWN = {"memory": "128Mi", "limits": {"memory": "128Mi"}}


@pytest.mark.parametrize(
    ("steps", "grown"),
    [
        ({"train": {"memory": "32Mi", "cpu": 1, **_RETRY}}, {"train": {"cpu": 1, **_GROWN, **_RETRY}}),
        ({"tr*": {"memory": "32Mi", **_RETRY}}, {"train": _GROWN}),
        (
            {"train": {"requests": {"memory": "32Mi"}}},
            {"train": {"requests": {"memory": "128Mi"}, "limits": {"memory": "128Mi"}}},
        ),
    ],
)
def test_grown_sizes_keep_the_manifests_own_spelling(steps, grown):
    assert run_of("oom-grown", steps=steps).grown_sizes() == grown


def test_grown_sizes_edit_the_key_that_already_decides():
    run = run_of("oom-grown", steps={"inner": {"memory": "32Mi"}, "other": {"memory": "1Gi"}})
    run.status["steps"][1]["name"] = "inner/train"
    assert run.grown_sizes() == {"inner": _GROWN}
    assert run_of("oom-ceiling").grown_sizes() == run_of("retries").grown_sizes() == {}
