"""From a run's oomRetry, preemptionRetries and fallback, through the IR, to a task's own templates."""

import pytest

from pipefit.api.checks.parsing import parse_spec
from pipefit.api.names import SCHEDULED_TIME_ANNOTATION
from pipefit.api.status.run import SizedRunStatus
from pipefit.backends.kubeflow.creation import run_request
from pipefit.backends.protocol import Attempt, Submission
from pipefit.lifecycle.run import StoredSizedRun
from pipefit.pipelines.argo.language.effective import pod_resources
from pipefit.pipelines.argo.language.fallback import read_fallbacks
from pipefit.pipelines.argo.language.retries import without_pause
from pipefit.pipelines.kubeflow.later_sizes import ANNOTATION
from pipefit.revisions.task_templates import missed_tasks, with_task_templates
from tests.ir.sized_ir import one_step, platform, refused, resources, settings, sized
from tests.recordings.kubeflow import load

GROWING = {"memory": "1Gi", "oomRetry": {"maxMemory": "4Gi"}}
DRIVERS = '{"containers": [{"name": "main", "resources": {"limits": {"cpu": "3", "nvidia.com/gpu": "1"}}}]}'
KILLED = {"lastRetry.status": "Failed", "lastRetry.message": "main: OOMKilled (exit code 137)"}


def compiled(size):
    """What the real server made of a task with set_retry(1), with the annotation for this size."""
    text = settings(sized(one_step(), steps={"train": size}))["exec-train"]["podMetadata"]["annotations"]
    workflow = load("grown").workflow("created")
    [root] = [one for one in workflow["spec"]["templates"] if one["name"] == "root"]
    [task] = [one for one in root["dag"]["tasks"] if one["name"] == "hold"]
    [value] = [one for one in task["arguments"]["parameters"] if one["name"] == "pod-metadata-annotation-val"]
    value["value"] = text[ANNOTATION]
    return workflow


def limits(template, retries=0):
    variables = {"inputs.parameters.pod-spec-patch": DRIVERS, "retries": str(retries), **KILLED}
    return pod_resources({}, template, "main", variables).limits


def test_the_ir_has_the_first_size_and_each_try_lays_its_own_over_the_drivers():
    assert resources(sized(one_step(), resources=GROWING))["train"]["resourceMemoryLimit"] == "1Gi"
    template = with_task_templates(compiled(GROWING))[-1]
    assert [limits(template, n) for n in range(3)] == [
        {"cpu": "3", "nvidia.com/gpu": "1", "memory": memory} for memory in ("1Gi", "2Gi", "4Gi")
    ]
    # Two for the kills, and the task's own one.
    assert template["retryStrategy"]["limit"] == "3"


def test_other_tasks_stay_as_compiled_and_a_second_look_changes_nothing():
    workflow = compiled(GROWING)
    before, after = workflow["spec"]["templates"], with_task_templates(workflow)
    assert [one["name"] for one in before if one not in after] == ["root"]
    workflow["spec"]["templates"] = after
    assert (with_task_templates(workflow), missed_tasks(workflow)) == (None, [])


def test_a_task_that_has_started_is_left_alone_and_named():
    workflow = load("grown").workflow("last") | {"spec": compiled(GROWING)["spec"]}
    assert (with_task_templates(workflow), missed_tasks(workflow)) == (None, ["hold"])


def test_a_task_with_retries_of_its_own_still_pauses_after_a_preemption():
    strategy = with_task_templates(compiled({"preemptionRetries": 2}))[-1]["retryStrategy"]
    own, preemptions = without_pause(strategy)
    assert (strategy["backoff"], own["limit"], preemptions) == ({"duration": "30s"}, "1", 2)


def test_a_fallback_takes_away_the_gpu_that_the_driver_has_written():
    size = {"gpu": 1, "fallback": [{"gpu": 0, "nodeSelector": {"pool": "cpu"}}]}
    first, second = read_fallbacks(with_task_templates(compiled(size))[-1]).alternatives
    assert [limits(one.fields) for one in (first, second)] == [
        {"cpu": "3", "nvidia.com/gpu": "1"},
        {"cpu": "3"},
    ]
    assert second.fields["podSpecPatch"].endswith('"nodeSelector": {"pool": "cpu"}}')
    assert "NVIDIA_VISIBLE_DEVICES" in second.fields["podSpecPatch"]


def test_a_pipeline_cannot_bring_later_sizes_of_its_own():
    own = platform(podMetadata={"annotations": {ANNOTATION: "{}", "team": "a"}})
    assert settings(sized(one_step(), own))["exec-train"] == {"podMetadata": {"annotations": {"team": "a"}}}
    respelt = platform(pod_metadata={"annotations": {ANNOTATION: "{}"}})
    assert "only pipefit may write" in str(refused(one_step(), respelt))


def test_a_task_that_passes_its_size_on_cannot_grow():
    ir = one_step()
    ir["components"]["comp-train"]["taskConfigPassthroughs"] = [{"field": "RESOURCES"}]
    assert "passes its size on" in str(refused(ir, steps={"train": GROWING}))


@pytest.mark.parametrize(("text", "is_scheduled"), [("schedule", True), ("create", False)])
def test_a_pipeline_that_reads_its_scheduled_time_is_known_and_is_sent_that_time(text, is_scheduled):
    time = {"runtimeValue": {"constant": f"{{{{$.pipeline_job_{text}_time_utc}}}}"}}
    rendered, due = sized(one_step(inputs={"day": time})), "2026-01-01T03:00:00Z"
    assert rendered.uses_scheduled_time == is_scheduled
    metadata = {"namespace": "a", "name": "b", "uid": "1", "generation": 1}
    run = StoredSizedRun({"metadata": metadata | {"annotations": {SCHEDULED_TIME_ANNOTATION: due}}})
    attempt = Attempt(run, SizedRunStatus(attempt=1, kubeflow={"runId": "1"}))
    body = run_request(attempt, Submission(parse_spec({"pipeline": {"inline": "x"}}), rendered, None))
    sent = body["pipeline_spec"]["root"]["dag"]["tasks"]["train"]["inputs"]["parameters"]["day"]
    assert (body["scheduled_at"], sent) == (
        due,
        {"runtimeValue": {"constant": due}} if is_scheduled else time,
    )
