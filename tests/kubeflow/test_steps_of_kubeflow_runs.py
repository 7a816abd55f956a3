"""status.steps from what the real Kubeflow, Argo and ML Metadata left behind."""

from functools import cache

import pytest
import yaml

from pipefit.api.status.run import SizedRunStatus
from pipefit.api.status.step import StepStatus
from pipefit.pipelines.argo.language.merging import named
from pipefit.results.kubeflow.executions import MetadataUnavailable
from pipefit.results.kubeflow.run import Records, read_run
from pipefit.results.kubeflow.stored_run import read_metrics
from pipefit.results.kubeflow.task_records import executions_of
from pipefit.results.kubeflow.tasks import is_uncached
from pipefit.results.step_names import size_key
from pipefit.results.stored.run import Run
from tests.ir.sized_ir import render_text
from tests.kubeflow.metadata_server import metadata_server, read_executions
from tests.recordings.kubeflow import load, reply

DOWN = MetadataUnavailable("it is down")


@cache
def executions(scenario):
    recording = load(scenario)
    if recording.tasks:
        return executions_of(recording.tasks)
    with metadata_server(lambda method, request: recording.metadata[method, request]) as address:
        return read_executions(address, recording.workflow("last"))


def outcome_of(scenario, moment="last", recorded=None, **status):
    recording = load(scenario)
    pipeline = yaml.safe_load(recording.spec["pipeline"]["inline"]) if recording.tasks else {}
    records = Records(executions(scenario) if recorded is None else recorded, {}, pipeline)
    return read_run(records, SizedRunStatus(**status), "run", recording.workflow(moment))


def on_both_servers(scenario):
    """One with ML Metadata, and one with its own records of tasks."""
    return pytest.mark.parametrize("scenario", [scenario, f"{scenario}-tasks"])


def steps_of(outcome):
    return {step["name"]: step for step in outcome.steps}


@on_both_servers("tour")
def test_only_the_authors_tasks_are_steps(scenario):
    outcome = outcome_of(scenario)
    assert {step["name"]: step["phase"] for step in outcome.steps} == {
        "exit-handler-1/prepare": "Succeeded",
        "exit-handler-1/fitting/train": "Succeeded",
        "square": "Succeeded",
        "for-loop-3(0)/square-2": "Succeeded",
        "for-loop-3(1)/square-2": "Succeeded",
        "importer": "Succeeded",
        "condition-4": "Skipped",
    }
    assert (outcome.progress, outcome.missing_results) == ("6/6", None)


@pytest.mark.parametrize("scenario", ["tour", "oddities", "tour-tasks", "oddities-tasks"])
def test_a_steps_name_is_a_key_that_sizes_it(scenario):
    spec = load(scenario).spec
    for step in outcome_of(scenario).steps:
        assert StepStatus.model_validate(step).model_dump(by_alias=True, exclude_defaults=True) == step
        if "system-container-impl" in step.get("podName", ""):
            key = size_key(step["name"], step["template"])
            rendered = render_text(spec["pipeline"]["inline"], steps={key: {"cpu": 7}})
            assert [one.name for one in rendered.steps if one.sized.requests.get("cpu") == "7"] == [key]


@on_both_servers("tour")
def test_python_gives_what_kubeflow_has_recorded(scenario):
    status = {"phase": "Succeeded", "steps": outcome_of(scenario).steps}
    run = Run(
        {
            "metadata": {"name": "run", "namespace": "team", "uid": "1", "generation": 1},
            "spec": {},
            "status": status,
        }
    )
    train = run.step("Big training")
    assert train.properties == {
        "framework": "toy",
        "layers": "[8, 4]",
        "options": '{"rate": 0.5}',
        "accuracy": "0.75",
    }
    assert train.metrics == {"accuracy": 0.75}
    assert train.outputs == {"Output": "trained", "exitCode": "0"}
    assert train.inputs == {"data": run.step("prepare").artifacts["data"], "layers": "[8, 4]", "rate": "0.5"}
    assert train.after == ["exit-handler-1/prepare"]
    assert train.resources.limits == {"memory": "300Mi", "nvidia.com/gpu": "1"}
    assert [step.outputs["Output"] for step in run.find_steps("square-2")] == ["4", "9"]
    assert run.step("importer").properties == {"origin": "outside"}
    assert run.step("condition-4").properties == {}


@on_both_servers("oddities")
def test_names_like_the_compilers_own_and_nested_loops(scenario):
    outcome = outcome_of(scenario)
    inner = "for-loop-2(0)/for-loop-4(0)/iteration"
    assert {step["name"]: (step["phase"], step.get("after")) for step in outcome.steps} == {
        "for-loop-5": ("Skipped", None),
        "judge": ("Succeeded", None),
        inner: ("Succeeded", ["judge"]),
        "misbehave": ("Failed", [inner]),
        "taxi-driver": ("Skipped", ["misbehave"]),
    }
    assert steps_of(outcome)[inner]["inputs"] == {"number": "5"}
    # Under the Argo defaults that KFP ships, set_retry inherits OnError, and so leaves a failure alone.
    assert outcome.message.startswith('step "misbehave" failed: main: Error')


def test_a_key_that_two_artifacts_share_is_told_apart():
    assert steps_of(outcome_of("oddities-tasks"))["judge"]["metrics"] == {"before.loss": 2, "after.loss": 0.5}
    judge = steps_of(outcome_of("oddities"))["judge"]
    assert judge["properties"] == {"before.loss": "2", "after.loss": "0.5", "note": "naïve", "passed": "1"}
    assert judge["metrics"] == {"before.loss": 2, "after.loss": 0.5, "passed": 1}
    assert judge["outputs"]["Output"] == '{"best": [1, 2.5, null]}'


@on_both_servers("cached")
def test_a_cached_step_has_values_and_no_pod(scenario):
    [step] = outcome_of(scenario).steps
    assert (step["phase"], step["cached"], step["outputs"]) == ("Succeeded", True, {"Output": "64"})
    assert "podName" not in step


def test_a_failed_driver_is_shown_as_its_task():
    outcome = outcome_of("unprepared")
    assert outcome.message.startswith("""step "square" failed: Kubeflow's driver could not prepare it""")
    assert "system-container-driver" in steps_of(outcome)["square"]["podName"]


def test_a_driver_that_waits_for_quota_is_a_wait_for_room():
    workflow = load("single").workflow("last")
    nodes = {key: node for key, node in workflow["status"]["nodes"].items() if ".root." not in node["name"]}
    for node in nodes.values():
        node["phase"] = "Running"
        if node["type"] == "Pod":
            node.update(
                phase="Pending", message='pods "x" is forbidden: exceeded quota: team, requested: pods=1'
            )
    workflow["status"].update(phase="Running", nodes=nodes)
    outcome = read_run(Records(), SizedRunStatus(), "run", workflow)
    assert (outcome.reason, outcome.waiting_for_room) == ("WaitingForQuota", True)


def test_running_out_of_memory_advises_the_retry():
    outcome = outcome_of("oom")
    assert outcome.reason == "OOMKilled"
    assert outcome.message.endswith("`pipefit retry run --step misbehave:memory=400Mi,limits.memory=400Mi`")


def test_a_terminated_step_did_not_miss_a_deadline():
    assert outcome_of("terminated").steps[0]["message"] == "stopped when the run was terminated"


def test_an_outage_of_the_store_keeps_what_was_read_before():
    before = outcome_of("tour", "working")
    after = outcome_of("tour", recorded=DOWN, steps=before.steps)
    assert after.phase == "Succeeded"
    assert steps_of(after)["exit-handler-1/prepare"]["outputs"] == {"Output": "4", "exitCode": "0"}
    assert steps_of(after)["square"]["outputs"] == {"exitCode": "0"}
    assert after.missing_results.endswith("which are in ML Metadata: it is down")


def test_a_store_that_knows_nothing_of_the_run_is_pointed_out():
    assert 'no record of step "square"' in outcome_of("single", recorded=[]).missing_results


def test_a_v1_step_has_its_metrics_and_properties():
    [step] = outcome_of("v1").steps
    assert step["metrics"] == {"accuracy": 0.25, "loss": 0}
    assert step["properties"] == {"input:rate": "0.25"}


def test_v1_run_metrics_join_those_of_the_steps_own_file():
    [node] = [
        key for key, node in load("v1").workflow("last")["status"]["nodes"].items() if node["type"] == "Pod"
    ]
    reported = [metric | {"node_id": node} for metric in reply("run-with-metrics")[1]["run"]["metrics"]]
    records = Records(metrics=read_metrics({"run": {"metrics": reported}}))
    [step] = read_run(records, SizedRunStatus(), "run", load("v1").workflow("last")).steps
    assert step["metrics"] == {"accuracy": 0.25, "loss": 0, "recall": 0.5, "errors": 0}


@on_both_servers("tour")
def test_a_false_condition_is_shown_as_its_author_wrote_it(scenario):
    assert steps_of(outcome_of(scenario))["condition-4"]["message"] == "its condition is false: rows > 1000"


def test_the_items_of_a_loop_are_listed_by_number_whichever_starts_first():
    workflow = load("tour").workflow("last")
    for node in workflow["status"]["nodes"].values():
        if "iteration-iterations(1" in node["name"]:
            node["startedAt"] = workflow["status"]["startedAt"]
    names = list(steps_of(read_run(Records(), SizedRunStatus(), "run", workflow)))
    assert [name for name in names if "loop" in name] == ["for-loop-3(0)/square-2", "for-loop-3(1)/square-2"]


def test_a_task_that_has_grown_shows_each_size_that_its_pods_had():
    outcome = outcome_of("grown")
    hold = steps_of(outcome)["hold"]
    assert (hold["tries"], hold["oomKills"], hold["resources"]["limits"]) == (
        2,
        ["200Mi"],
        {"memory": "400Mi"},
    )
    assert [(one.step, one.state) for one in outcome.tries[1:]] == [("hold", "Killed"), ("hold", "Succeeded")]


@pytest.mark.parametrize(("cause", "kept_from"), [("Retry", 1), ("Edit", None)])
def test_a_cache_hit_is_a_kept_step_only_in_a_retry(cause, kept_from):
    earlier = {"previous_results": {"steps": outcome_of("single").steps}, "history": [{"attempt": 1}]}
    [step] = outcome_of("cached", cause=cause, **earlier).steps
    assert (step.get("keptFrom"), "resources" in step) == (kept_from, bool(kept_from))


@pytest.mark.parametrize(
    ("scenario", "flag"), [("tour", "--cache_disabled"), ("tour-tasks", "--cache_disabled=true")]
)
def test_a_server_whose_cache_is_off_is_known_by_its_drivers(scenario, flag):
    workflow = load(scenario).workflow("created")
    assert not is_uncached(workflow)
    named(workflow["spec"]["templates"], "system-dag-driver")["container"]["args"].append(flag)
    assert is_uncached(workflow)
