"""status.steps, from what the real Argo reported."""

import pytest

from pipefit.api.quantity import parse_quantity
from pipefit.api.status.step import StepStatus
from pipefit.results.argo.workflow import read_workflow
from tests.recordings import argo
from tests.results.readings import node_called, outcome_of, steps_of


@pytest.mark.parametrize("scenario", argo.names())
def test_every_recorded_state_agrees_with_the_real_pods(scenario):
    recording = argo.load(scenario)
    for workflow in recording.workflows:
        outcome = read_workflow(workflow)
        assert outcome.message and outcome.missing_results is None
        assert len({step["name"] for step in outcome.steps}) == len(outcome.steps)
        assert all(StepStatus.model_validate(step).manifest() == step for step in outcome.steps)

    pods = {name: pod for state in recording.states for name, pod in state.pods.items()}
    container_sets = {step["name"].rpartition("/")[0] for step in outcome.steps if "container" in step}
    for step in outcome.steps:
        if step["phase"] == "Succeeded" and "podName" in step and step["name"] not in container_sets:
            containers = {each["name"]: each for each in pods[step["podName"]]["spec"]["containers"]}
            real = containers[step.get("container", "main")]["resources"].get("limits", {})
            told = step.get("resources", {}).get("limits", {})
            assert amounts(told) == amounts(real), step["name"]


def amounts(side):
    return {name: parse_quantity(text) for name, text in side.items()}


def test_a_step_has_its_values_size_and_times():
    load, train = outcome_of("success").steps
    assert load["outputs"] == {"rows": "42", "exitCode": "0"}
    assert (train["inputs"], train["after"]) == ({"rows": "42"}, ["load"])
    assert train["resources"] == {"requests": {"cpu": "50m", "memory": "32Mi"}, "limits": {"memory": "64Mi"}}
    assert train["artifacts"] == {"model": f"s3://artifacts/rec-success/{train['podName']}/model.tgz"}
    assert load["completionTime"] <= train["startTime"] < train["completionTime"]


@pytest.mark.parametrize(
    ("scenario", "names"),
    [
        ("single", ["train"]),
        ("loop", ["each(0:small)", "each(1:large)", "report"]),
        ("nested-steps", ["load", "check", "inner/train", "last"]),
        ("container-set", ["pair", "pair/fetch", "pair/main"]),
        ("template-ref", ["train"]),
        ("retried-group", ["inner/train"]),
        ("awkward-items", ["each(0:a/b.c 1)/train", f"each(1:[red]{'x' * 35}...)/train"]),
        ("inline-and-hooks", ["load", "train", "train.onExit", "onExit"]),
    ],
)
def test_steps_are_named_by_path_in_execution_order(scenario, names):
    assert list(steps_of(scenario)) == names


def test_a_step_after_a_group_follows_its_members():
    assert steps_of("loop")["report"]["after"] == ["each(0:small)", "each(1:large)"]
    assert steps_of("nested-steps")["last"]["after"] == ["check", "inner/train"]


@pytest.mark.parametrize(
    ("scenario", "name", "tries"), [("retries", "train", 3), ("retried-group", "inner/train", 2)]
)
def test_tries_fold_into_one_step(scenario, name, tries):
    step = steps_of(scenario)[name]
    assert (step["phase"], step["tries"], outcome_of(scenario).progress) == ("Succeeded", tries, "1/1")


def test_a_step_that_will_be_tried_again_never_shows_as_failed():
    phases = {
        step["phase"] for state in argo.load("retries").workflows for step in read_workflow(state).steps
    }
    assert "Succeeded" in phases and "Failed" not in phases


def test_tasks_that_were_sized_apart_keep_their_templates_name():
    sizes = {
        name: (s["template"], s["resources"]["limits"]) for name, s in steps_of("shared-template").items()
    }
    assert sizes == {"small": ("train", {"memory": "32Mi"}), "big": ("train", {"memory": "64Mi"})}


def test_skipped_and_cached_steps_say_so():
    skipped, cached = steps_of("skip")["train"], steps_of("memoized")["train"]
    assert skipped["phase"] == "Skipped" and "evaluated false" in skipped["message"]
    assert cached["cached"] and cached["outputs"]["score"] == "7" and "podName" not in cached
    assert steps_of("failure")["report"]["phase"] == "Skipped"


def test_a_kfp_v1_step_whose_artifacts_are_another_pods_came_from_the_cache():
    workflow = argo.load("kfp1-outputs").last
    (metrics,) = node_called(workflow, "train")["outputs"]["artifacts"]
    metrics["s3"]["key"] = "earlier/earlier-train-123/mlpipeline-metrics.tgz"
    assert [step.get("cached") for step in read_workflow(workflow).steps] == [None, True, None]


def test_a_scripts_result_and_a_failures_exit_code_are_outputs():
    assert steps_of("script-outputs")["decide"]["outputs"]["result"] == "heads"
    assert steps_of("failure")["train"]["outputs"]["exitCode"] == "3"


def test_kfp_v1_values_have_the_names_their_author_used():
    load, train, silent = outcome_of("kfp1-outputs").steps
    assert load["outputs"] == {
        "DATA_SET_PATH": "/data/trips.csv",
        "rows": "42",
        "complete": "True",
        "note": "looks fine",
        "exitCode": "0",
    }
    assert "report" in load["artifacts"] and "never_written" not in load["artifacts"]
    assert (train["displayName"], train["inputs"]["epochs"]) == ("Train the model", "3")
    assert train["inputs"]["path"] == "/data/trips.csv"
    assert (train["metrics"], train["nonFiniteMetrics"]) == ({"accuracy": 0.75}, {"loss": "nan"})
    assert silent["phase"] == "Succeeded" and silent["outputs"] == {"exitCode": "0"}
    assert not any(step.get("cached") for step in (load, train, silent))


@pytest.mark.parametrize(
    "text", ["not JSON", '{"accuracy": 1}', '{"metrics": [7, {"name": "a"}]}', "[" * 3000]
)
def test_a_metrics_file_in_another_format_stays_an_output(text):
    workflow = argo.load("kfp1-outputs").last
    node_called(workflow, "train")["outputs"]["parameters"][0]["value"] = text
    train = read_workflow(workflow).steps[1]
    assert "metrics" not in train and train["outputs"]["mlpipeline-metrics"] == text


@pytest.mark.parametrize(
    ("place", "shown"),
    [
        ({"gcs": {"bucket": "b", "key": "k"}}, "gs://b/k"),
        ({"http": {"url": "https://me:secret@store.example/k?signature=secret"}}, "https://store.example/k"),
        ({"hdfs": {"addresses": ["node:8020"], "path": "/k"}}, "hdfs://node:8020/k"),
    ],
)
def test_an_artifacts_location_holds_no_secret(place, shown):
    workflow = argo.load("success").last
    node_called(workflow, "train")["outputs"]["artifacts"] = [{"name": "model", **place}]
    assert read_workflow(workflow).steps[1]["artifacts"] == {"model": shown}
