"""What a run says while Kueue holds it back, from what the real Kueue wrote."""

import json
from functools import partial

import pytest

from pipefit.results.argo.kueue import read_admission, with_waits
from pipefit.results.argo.workflow import read_workflow
from pipefit.results.pod_check import bypassed_queue
from pipefit.revisions.recovery import Recovery
from pipefit.revisions.revision import Revision
from tests.controller.runs import Runs
from tests.queues.kueue_stand_in import KueueStandIn
from tests.recordings.kueue import load
from tests.revisions.recorded import started
from tests.sizing.workflows import step, workflow

BUSY = "insufficient unused quota for nvidia.com/gpu in flavor recorded"


def waits_of(workload):
    admission = read_admission(workload)
    return {admission.pod: admission.wait} if admission.wait else {}


@pytest.mark.parametrize(
    ("situation", "reason", "words"),
    [
        ("admitted", "Running", 'running step "train"'),
        ("busy", "Queued", f'step "train" waits in its queue: {BUSY}; it starts once'),
        ("busy-job", "Queued", f'step "train" waits in its queue: {BUSY}; it starts once'),
        ("no-queue", "Queued", "LocalQueue absent doesn't exist"),
        ("too-large", "ExceedsQueue", "(2) > maximum capacity (1); ask for less in spec.steps.train"),
        ("not-covered", "ExceedsQueue", "resource ephemeral-storage unavailable in ClusterQueue"),
    ],
)
def test_busy_is_told_from_can_never_fit(situation, reason, words):
    held, workload = load(situation)
    outcome = read_workflow(held, partial(with_waits, waits_of(workload)))
    assert (outcome.reason, words in outcome.message) == (reason, True)
    assert outcome.waiting_for_room == (reason != "Running")


@pytest.mark.parametrize(("flavor", "never"), [("recorded", True), ("larger", False)])
def test_it_can_fit_as_long_as_one_flavor_is_only_busy(flavor, never):
    _, workload = load("too-large")
    (reserved,) = (one for one in workload["status"]["conditions"] if one["type"] == "QuotaReserved")
    reserved["message"] += f", insufficient unused quota for cpu in flavor {flavor}, 1 more needed"
    assert read_admission(workload).wait.startswith("too large") == never


def test_time_in_the_queue_counts_towards_a_fallback():
    held, workload = load("busy")
    for waits, falls_back in ((waits_of(workload), True), ({}, False)):
        recovery = Recovery(Revision(held), lambda _: None, lambda _: False, started(held) + 610, waits)
        assert bool(recovery.new_sizes) == falls_back


def test_a_pod_that_kueue_has_not_taken_up_is_reported():
    pod = {"metadata": {"name": "a", "labels": {"kueue.x-k8s.io/queue-name": "team"}}}
    assert "enable Kueue's pod integration" in bypassed_queue({"name": "train"}, pod)
    pod["metadata"]["labels"]["kueue.x-k8s.io/managed"] = "true"
    assert bypassed_queue({"name": "train"}, pod) is None


def test_the_operator_waits_for_the_queue_and_then_follows_kueue(control_plane, namespace, operator):
    runs = Runs(control_plane.kube, namespace)
    runs.create(pipeline={"inline": json.dumps(workflow(step("train")))}, queue={"name": "team"})
    assert "install Kueue" in runs.wait("Pending", reason="QueueNotFound")["message"]
    kueue = KueueStandIn(control_plane, namespace)
    kueue.add("LocalQueue", "team")
    kueue.hold(runs.wait("Submitted"), "busy")
    assert BUSY in runs.wait("Running", reason="Queued")["message"]
    kueue.hold(runs.wait(), "admitted")
    runs.wait("Running", reason="Running")
