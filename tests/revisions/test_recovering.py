"""Preempted steps and fallback sizes, from where the real Argo had got with no operator to help it."""

import pytest

from pipefit.pipelines.argo.language.floors import floors_in
from pipefit.results.argo.workflow import read_workflow
from pipefit.revisions.growth import note_growths
from pipefit.revisions.recovery import Recovery
from pipefit.revisions.revision import Revision
from tests.recordings.argo import load
from tests.results.readings import node_called
from tests.revisions.recorded import moment, started, steps


def recover(workflow, pods, after):
    recovery = Recovery(Revision(workflow), pods.get, lambda question: False, started(workflow) + after)
    return recovery, recovery.revision.finish()


def fail_again(workflow, **fields):
    node_called(workflow, "train(0)").update(
        node_called(moment("evicted", "train(0)", "Error")[0], "train(0)") | fields,
        inputs=node_called(workflow, "train(0)").get("inputs"),
    )
    return workflow


def test_a_preempted_try_is_set_back_until_none_are_left():
    recovery, workflow = recover(*moment("evicted", "train(0)", "Error"), after=60)
    train = steps(workflow)["train"]
    assert (train["phase"], train["preemptions"], train["tries"]) == ("Pending", ["pod deleted"], 2)
    assert recovery.results_to_delete == [node_called(workflow, "train(0)")["id"]]
    assert read_workflow(workflow).reason == "RetryingAfterPreemption"
    assert not recover(workflow, {}, after=61)[0].revision.is_changed

    _, workflow = recover(fail_again(workflow), {}, after=120)
    assert node_called(workflow, "train(0)")["message"] == "preempted: pod deleted"
    assert not recover(workflow, {}, after=121)[0].revision.is_changed


def test_the_next_pod_starts_at_the_memory_that_the_lost_one_had_grown_to():
    workflow, pods = moment("evicted", "train(0)", "Running")
    (pod,) = pods
    grown = note_growths(workflow, [], {pod: "48Mi"}).finish()
    _, workflow = recover(fail_again(grown), {}, after=60)
    train = steps(workflow)["train"]
    assert (train["growths"], train["resources"]["limits"]) == (["48Mi"], {"memory": "48Mi"})
    floors = floors_in(workflow["spec"]["templates"][1]["podSpecPatch"])
    assert floors[pod] == "48Mi"
    assert set(floors.values()) == {"48Mi", "64Mi", "128Mi"}


@pytest.mark.parametrize("disrupted", [True, False])
def test_only_the_pod_tells_a_step_that_was_asked_to_stop_from_a_bug(disrupted):
    workflow, pods = moment("evicted", "train(0)", "Running")
    if disrupted:
        pods = next(one.pods for one in load("evicted").states if "DisruptionTarget" in str(one.pods))
    fail_again(workflow, phase="Failed", message="main: Error (exit code 1)")
    _, workflow = recover(workflow, pods, after=40)
    assert ("Eviction API" in str(steps(workflow)["train"].get("preemptions"))) == disrupted
    # Argo would take the old pod for the new one, so the try waits until that has gone.
    assert node_called(workflow, "train(0)")["phase"] == "Failed"


def test_a_step_with_no_room_falls_back_when_its_time_is_up_and_its_old_pod_is_deleted():
    workflow, pods = moment("no-room", "train(0)", "Pending", "Unschedulable")
    early, _ = recover(workflow, pods, after=590)
    assert not early.revision.is_changed
    assert early.again_at == pytest.approx(started(workflow) + 600, abs=3)

    due, workflow = recover(workflow, pods, after=610)
    train = steps(workflow)["train"]
    assert (train["fallback"]["reason"], train["resources"]["requests"]) == ("NoRoom", {"cpu": "10m"})
    assert [size.resources.requests for size in due.new_sizes] == [{"cpu": "10m"}]
    assert recover(workflow, pods, after=611)[0].pods_to_delete == list(pods.values())


def test_it_looks_again_while_argo_has_yet_to_replace_a_deleted_pod():
    workflow, pods = moment("no-room", "train(0)", "Pending", "Unschedulable")
    stale = node_called(workflow, "train(0)")["message"]
    _, workflow = recover(workflow, pods, after=610)
    node_called(workflow, "train(0)")["message"] = stale
    assert recover(workflow, {}, after=612)[0].again_at < started(workflow) + 620


def test_a_pod_that_finds_a_node_at_the_last_moment_keeps_it_and_its_size():
    workflow, pods = moment("no-room", "train(0)", "Pending", "Unschedulable")
    _, fallen = recover(workflow, pods, after=610)
    next(iter(pods.values()))["spec"]["nodeName"] = "new"
    assert not recover(workflow, pods, after=610)[0].revision.is_changed

    late, workflow = recover(fallen, pods, after=611)
    train = steps(workflow)["train"]
    assert (late.pods_to_delete, "fallback" in train, train["resources"]["requests"]) == (
        [],
        False,
        {"cpu": "4k"},
    )
