"""status.steps from what the real Kubeflow, Argo and ML Metadata left behind."""

from functools import cache

import pytest

from pipefit.api.step_status import StepStatus
from pipefit.results.kubeflow.executions import MetadataUnavailable
from pipefit.results.kubeflow.run import read_run
from pipefit.results.kubeflow.stored_run import read_stored_run
from pipefit.results.step_names import size_key
from pipefit.results.stored.run import Run
from tests.ir.sized_ir import render_text
from tests.kubeflow.metadata_front import metadata_front, read_executions
from tests.recordings.kubeflow import load, reply

DOWN = MetadataUnavailable("it is down")


@cache
def executions(scenario):
    recording = load(scenario)
    with metadata_front(lambda method, request: recording.metadata[method, request]) as address:
        return read_executions(address, recording.stored("last"))


def outcome_of(scenario, moment="last", recorded=None, earlier=()):
    stored = load(scenario).stored(moment)
    recorded = executions(scenario) if recorded is None else recorded
    return read_run(stored.workflow, stored.metrics, recorded, list(earlier))


def steps_of(outcome):
    return {step["name"]: step for step in outcome.steps}


def test_only_the_authors_tasks_are_steps():
    outcome = outcome_of("tour")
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


@pytest.mark.parametrize("scenario", ["tour", "oddities"])
def test_a_steps_name_is_a_key_that_sizes_it(scenario):
    spec = load(scenario).spec
    for step in outcome_of(scenario).steps:
        assert StepStatus.model_validate(step).model_dump(by_alias=True, exclude_defaults=True) == step
        if "system-container-impl" in step.get("podName", ""):
            key = size_key(step["name"], step["template"])
            rendered = render_text(spec["pipeline"]["inline"], steps={key: {"cpu": 7}})
            assert [one.name for one in rendered.steps if one.sized.requests.get("cpu") == "7"] == [key]


def test_python_gives_what_ml_metadata_holds():
    status = {"phase": "Succeeded", "steps": outcome_of("tour").steps}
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


def test_names_like_the_compilers_own_nested_loops_and_retries():
    outcome = outcome_of("oddities")
    inner = "for-loop-2(0)/for-loop-4(0)/iteration"
    assert {step["name"]: (step["phase"], step.get("after")) for step in outcome.steps} == {
        "for-loop-5": ("Skipped", None),
        "judge": ("Succeeded", None),
        inner: ("Succeeded", ["judge"]),
        "misbehave": ("Failed", [inner]),
        "taxi-driver": ("Skipped", ["misbehave"]),
    }
    assert steps_of(outcome)[inner]["inputs"] == {"number": "5"}
    assert outcome.message.startswith('step "misbehave" failed after 2 tries')


def test_a_key_that_two_artifacts_share_is_told_apart():
    judge = steps_of(outcome_of("oddities"))["judge"]
    assert judge["properties"] == {"before.loss": "2", "after.loss": "0.5", "note": "naïve", "passed": "1"}
    assert judge["metrics"] == {"before.loss": 2, "after.loss": 0.5, "passed": 1}
    assert judge["outputs"]["Output"] == '{"best": [1, 2.5, null]}'


def test_a_cached_step_has_values_and_no_pod():
    [step] = outcome_of("cached").steps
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
    outcome = read_run(workflow, {}, [], [])
    assert (outcome.reason, outcome.waiting_for_room) == ("WaitingForQuota", True)


def test_running_out_of_memory_does_not_advise_what_v2_refuses():
    outcome = outcome_of("oom")
    assert outcome.reason == "OOMKilled"
    assert outcome.message.endswith("at 200Mi; raise spec.steps.misbehave.memory and its limits.memory")


def test_a_terminated_step_did_not_miss_a_deadline():
    assert outcome_of("terminated").steps[0]["message"] == "stopped when the run was terminated"


def test_an_outage_of_the_store_keeps_what_was_read_before():
    before = outcome_of("tour", "working")
    after = outcome_of("tour", recorded=DOWN, earlier=before.steps)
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
    answer = load("v1").answers["last"]
    [node] = [
        key for key, node in load("v1").workflow("last")["status"]["nodes"].items() if node["type"] == "Pod"
    ]
    reported = [metric | {"node_id": node} for metric in reply("run-with-metrics")[1]["run"]["metrics"]]
    stored = read_stored_run(answer | {"run": answer["run"] | {"metrics": reported}})
    [step] = read_run(stored.workflow, stored.metrics, [], []).steps
    assert step["metrics"] == {"accuracy": 0.25, "loss": 0, "recall": 0.5, "errors": 0}
