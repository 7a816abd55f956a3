"""spec.queue, with the real Kueue."""

import time

import pytest

from tests.e2e.cluster import GPU
from tests.e2e.queues.objects import KUEUE, add_local_queue, launching, queue_of_one_gpu, training
from tests.e2e.runs import conditions, resources, steps
from tests.harness.pipelines import HOLD

ONE_GPU = {"train": {"gpu": 1}}


@pytest.fixture
def queue(kube, namespace, gpus):
    if not any(group["name"] == KUEUE.partition("/")[0] for group in kube.request("GET", "/apis")["groups"]):
        pytest.skip("the cluster has no Kueue")
    # The last test's is gone only once its pods are.
    for kind in ("ClusterQueue", "ResourceFlavor"):
        kube.wait_gone(kind, namespace, timeout=120)
    with queue_of_one_gpu(kube, namespace) as made:
        yield made


@pytest.fixture
def holder(runs, queue):
    runs.submit(training(HOLD), "holder", queue=queue, steps=ONE_GPU)
    runs.running_pod("train", "holder")


def test_two_runs_that_share_one_gpu_take_turns_and_the_waiting_one_says_why(runs, queue, holder):
    runs.submit(training(), queue=queue, steps=ONE_GPU)
    waiting = runs.until(lambda status: f"insufficient unused quota for {GPU}" in status["message"])
    assert (waiting["reason"], steps(waiting)["train"]["phase"]) == ("Queued", "Pending")
    assert runs.pods()["train"]["spec"]["schedulingGates"]

    runs.release("train", "holder")
    first, second = runs.wait(name="holder"), runs.wait()
    ended = runs.pods("holder")["train"]["status"]["containerStatuses"][0]["state"]["terminated"][
        "finishedAt"
    ]
    assert ended <= runs.pods()["train"]["status"]["startTime"]
    assert [conditions(one)["ResourcesAsRequested"] for one in (first, second)] == ["True", "True"]


def test_a_step_that_can_never_fit_says_so_and_can_be_resized(runs, queue):
    runs.submit(training(), queue=queue, steps={"train": {"gpu": 2}}, updatePolicy="KeepProgress")
    never = runs.until(lambda status: status["reason"] == "ExceedsQueue")
    assert "maximum capacity (1)" in never["message"]
    runs.edit(steps=ONE_GPU)
    assert runs.wait()["attempt"] == 1
    assert resources(runs.pods()["train"])["limits"] == {GPU: "1"}


def test_a_queued_step_falls_back(runs, queue, holder):
    runs.submit(
        training(),
        queue=queue,
        steps={"train": {"gpu": 1, "fallback": [{"gpu": 0}], "fallbackAfterSeconds": 8}},
    )
    assert "insufficient unused quota" in steps(runs.wait())["train"]["fallback"]["message"]


def test_a_missing_queue_or_priority_is_named_before_the_first_step(runs, kube, namespace, queue):
    runs.submit(training(), queue={"name": "late", "priorityClass": "absent"})
    waiting = runs.wait("Pending")
    assert (waiting["reason"], 'no LocalQueue "late"' in waiting["message"]) == ("QueueNotFound", True)
    add_local_queue(kube, namespace, "late")
    runs.until(lambda status: 'no WorkloadPriorityClass "absent"' in status["message"])
    assert runs.workflows() == []
    runs.edit(queue={"priorityClass": None})
    assert runs.wait()["attempt"] == 1


def test_a_preemption_by_kueue_counts_under_preemption_retries(runs, namespace, queue):
    runs.submit(training(HOLD), queue=queue, steps={"train": {"gpu": 1, "preemptionRetries": 1}})
    runs.running_pod("train(0)")
    time.sleep(12)  # Argo quietly makes a pod again that goes missing in its first ten seconds.
    runs.submit(training(HOLD), "urgent", queue=queue | {"priorityClass": namespace}, steps=ONE_GPU)
    runs.until(lambda status: steps(status)["train"]["preemptions"] and status["reason"] == "Queued")
    runs.release("train", "urgent")
    runs.release("train(0)")
    train = steps(runs.wait())["train"]
    assert (len(train["preemptions"]), train["tries"]) == (1, 2)
    print(train["preemptions"])


def test_a_job_that_a_step_creates_waits_in_the_queue_and_its_launcher_does_not(
    runs, kube, namespace, queue, holder
):
    runs.submit(launching(kube, namespace), queue=queue, steps=ONE_GPU)
    waiting = runs.until(lambda status: f"insufficient unused quota for {GPU}" in status["message"])
    assert waiting["reason"] == "Queued"
    assert [job["spec"]["suspend"] for job in kube.list("Job", namespace)] == [True]
    runs.release("train", "holder")
    runs.wait()
