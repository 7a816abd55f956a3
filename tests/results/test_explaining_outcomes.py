"""A run's reason and message name the step, the cause and the way out, on what the real Argo reported."""

import pytest

from pipefit.results.argo.workflow import read_workflow
from tests.recordings import argo
from tests.results.readings import node_called, outcome_of, steps_of


@pytest.mark.parametrize(
    ("scenario", "phase", "reason", "words"),
    [
        ("success", "Succeeded", "Completed", "2 steps succeeded"),
        ("continue-on-failure", "Succeeded", "Completed", "1 step succeeded, 1 step failed"),
        ("failure", "Failed", "StepFailed", 'step "train" failed: main: Error (exit code 3); `pipefit logs`'),
        ("retries-exhausted", "Failed", "StepFailed", 'step "train" failed after 2 tries'),
        ("missing-output", "Failed", "StepFailed", "/tmp/score"),
        ("capture-too-large", "Failed", "StepFailed", "drop it from spec.capture"),
        ("pod-deleted", "Failed", "StepFailed", "which a pod gets when it is deleted"),
        ("invalid-spec", "Failed", "WorkflowRefused", "Argo refused the Workflow: invalid spec"),
        ("strict", "Failed", "WorkflowRefused", "templateReferencing is Strict or Secure"),
        (
            "deadline",
            "Failed",
            "DeadlineExceeded",
            'of 20s passed while step "train" was running; raise spec.',
        ),
        ("deadline-unschedulable", "Failed", "DeadlineExceeded", "was still waiting for a node or for quota"),
        ("step-deadline", "Failed", "DeadlineExceeded", "activeDeadlineSeconds of its template"),
        (
            "oom",
            "Failed",
            "OOMKilled",
            "at 48Mi; raise spec.steps.train.memory and its limits.memory, or let",
        ),
        ("sigkill", "Failed", "StepFailed", "maybe an out-of-memory kill that went unreported: raise spec."),
        ("pending-timeout", "Failed", "DeadlineExceeded", "or raise the pendingTimeout of its template"),
        ("oom-ceiling", "Failed", "OOMKilled", "at 32Mi and 64Mi; raise oomRetry.maxMemory above 64Mi"),
        (
            "oom-grown",
            "Succeeded",
            "Completed",
            "ran out of memory at 32Mi and 64Mi and succeeded with 128Mi",
        ),
    ],
)
def test_the_end_is_explained(scenario, phase, reason, words):
    outcome = outcome_of(scenario)
    assert (outcome.phase, outcome.reason) == (phase, reason)
    assert words in outcome.message and outcome.completion_time


@pytest.mark.parametrize(
    ("scenario", "reason", "words", "for_room"),
    [
        ("unschedulable", "Unschedulable", "1 Insufficient cpu; ask for less in spec.steps.train", True),
        ("over-quota", "WaitingForQuota", 'step "train" waits for quota: given, requested: pods=1', True),
        ("image-pull", "ImagePullBlocked", 'step "train" cannot pull its image', False),
    ],
)
def test_a_wait_has_one_steady_message(scenario, reason, words, for_room):
    outcomes = [read_workflow(state) for state in argo.load(scenario).workflows]
    waits = {(outcome.message, outcome.waiting_for_room) for outcome in outcomes if outcome.reason == reason}
    ((message, waits_for_room),) = waits
    assert words in message and waits_for_room == for_room


def test_ordinary_starting_is_no_wait():
    outcomes = [read_workflow(state) for state in argo.load("success").workflows]
    assert list(dict.fromkeys(outcome.reason for outcome in outcomes)) == [
        "WaitingForArgo",
        "Running",
        "Completed",
    ]
    assert not any(outcome.waiting_for_room or "is waiting" in outcome.message for outcome in outcomes)


def test_a_retry_after_a_kill_shows_its_size():
    messages = [read_workflow(state).message for state in argo.load("oom-grown").workflows]
    assert 'step "train" ran out of memory at 32Mi and is trying again with 64Mi' in messages
    steps = steps_of("oom-grown")
    assert steps["train"]["oomKills"] == ["32Mi", "64Mi"] and "tries" not in steps["load"]


def test_other_failures_are_not_kills():
    assert "oomKills" not in steps_of("retries-exhausted")["train"]


def test_an_eviction_for_memory_advises_a_larger_request():
    workflow = argo.load("failure").last
    # The kubelet's words, which Argo copies.
    node_called(workflow, "train")["message"] = (
        "The node was low on resource: memory. Threshold quantity: 100Mi"
    )
    assert read_workflow(workflow).message.endswith("than they request: raise spec.steps.train.memory")


def test_a_try_that_may_have_been_created_twice_gets_its_size_from_its_pod_or_none():
    recording = argo.load("oom-after-a-bug")

    def real(pod, container):
        containers = recording.states[-1].pods[pod]["spec"]["containers"]
        return next(one["resources"] for one in containers if one["name"] == container)

    # The second try followed a bug, so it would have had 32Mi. Its pod was deleted, and made again.
    (train,) = read_workflow(recording.last, pods=real).steps
    assert (train["oomKills"], train["resources"]["limits"]) == (["64Mi"], {"memory": "128Mi"})
    assert read_workflow(recording.last).steps[0]["oomKills"] == ["an unknown size"]


def test_steps_keep_their_order_when_every_group_has_a_retry():
    after = {name: step.get("after", []) for name, step in steps_of("default-retries").items()}
    items = ["each(0:a)/work", "each(1:b)/work"]
    assert after == {"first": [], **{item: ["first"] for item in items}, "fails": items, "omitted": ["fails"]}
    assert not any("tries" in step for step in steps_of("default-retries").values())


def test_a_try_that_is_added_after_the_stop_and_gets_no_pod_is_none():
    workflow = argo.load("retries-exhausted").last
    # Not recorded, since it takes a race. The words are those of the recording `deadline`.
    for name in ("train(0)", "train(1)"):
        node_called(workflow, name)["message"] = "Step exceeded its deadline"
    assert read_workflow(workflow).steps[0]["tries"] == 2
    del node_called(workflow, "train(1)")["hostNodeName"]
    assert "tries" not in read_workflow(workflow).steps[0]
