"""preemptionRetries and fallback, with the Eviction API and the real scheduler."""

import time

import pytest

from tests.e2e.cluster import GPU, is_argo_3
from tests.e2e.runs import PATIENCE, conditions, resources, steps
from tests.fit.runs import event
from tests.harness.kube import eventually
from tests.harness.pipelines import HOLD, dag, step, task, workflow

GROWING = {"memory": "64Mi", "oomRetry": {"maxMemory": "1Gi"}}


def training(script=HOLD, **fields):
    main = dag("main", task("prepare"), task("train", after=["prepare"]))
    return workflow(main, step("prepare"), step("train", script, **fields))


def evict(runs, kube, namespace, name):
    """Returns once the pod is gone."""
    pod = runs.running_pod(name)["metadata"]
    time.sleep(12)  # Argo quietly makes a pod again that goes missing in its first ten seconds.
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod["name"]}}
    kube.request("POST", kube.path("Pod", pod["name"], namespace, "eviction"), eviction)
    eventually(lambda: all(one["metadata"]["uid"] != pod["uid"] for one in runs.pods().values()), PATIENCE)


def test_an_evicted_step_runs_again_as_often_as_it_may_and_can_then_be_retried(runs, kube, namespace):
    runs.submit(training(), steps={"train": {"preemptionRetries": 1}})
    evict(runs, kube, namespace, "train(0)")
    again = runs.until(lambda status: status["reason"] == "RetryingAfterPreemption")
    assert 'step "train" was preempted' in again["message"]
    assert event(kube, namespace, "RetryingAfterPreemption")
    prepared = runs.pods()["prepare"]["metadata"]["uid"]

    evict(runs, kube, namespace, "train(0)")
    failed = runs.wait("Failed")
    assert (failed["reason"], len(steps(failed)["train"]["preemptions"])) == ("Preempted", 2)
    assert "`pipefit retry run`" in failed["message"]

    runs.edit(retryToken="1")
    runs.release("train(0)")
    assert "preemptions" not in steps(runs.wait())["train"]
    assert runs.pods()["prepare"]["metadata"]["uid"] == prepared


def test_an_eviction_keeps_the_memory_that_was_reached_and_uses_up_no_other_retry(runs, kube, namespace):
    script = f"dd if=/dev/zero of=/dev/null bs=80M count=1 || exit; {HOLD}"
    runs.submit(training(script), steps={"train": GROWING | {"preemptionRetries": 1}})
    evict(runs, kube, namespace, "train(1)")
    assert resources(runs.running_pod("train(1)"))["limits"]["memory"] == "128Mi"
    runs.release("train(1)")
    status = runs.wait()
    train = steps(status)["train"]
    assert (train["oomKills"], len(train["preemptions"]), train["tries"]) == (["64Mi"], 1, 3)
    assert conditions(status)["ResourcesAsRequested"] == "True"


def test_a_bug_gets_its_own_retries_after_an_eviction_and_no_more(runs, kube, namespace):
    script = f"test {{{{retries}}}} != 0 || {{ {HOLD}; }}; exit 1"
    runs.submit(training(script, retryStrategy={"limit": "1"}), steps={"train": {"preemptionRetries": 3}})
    evict(runs, kube, namespace, "train(0)")
    runs.release("train(0)")
    status = runs.wait("Failed")
    assert (status["reason"], runs.pods().keys()) == ("StepFailed", {"prepare", "train(0)", "train(1)"})


def test_a_pod_that_vanishes_as_with_its_node_is_made_again(runs, kube, namespace):
    runs.submit(training(), steps={"train": {"preemptionRetries": 1}})
    lost = runs.running_pod("train(0)")["metadata"]
    time.sleep(12)
    kube.request("DELETE", kube.path("Pod", lost["name"], namespace) + "?gracePeriodSeconds=0")
    assert runs.running_pod("train(0)")["metadata"]["uid"] != lost["uid"]
    runs.release("train(0)")
    train = steps(runs.wait())["train"]
    if is_argo_3() and "preemptions" not in train:
        pytest.xfail("Argo 3.7 forgets the loss before the operator can count it")
    assert train["preemptions"] == ["pod deleted"]


def test_a_cancel_is_no_preemption(runs):
    runs.submit(training(), steps={"train": {"preemptionRetries": 3}})
    runs.running_pod("train(0)")
    runs.edit(cancel=True)
    assert not {"preemptions", "tries"} & steps(runs.wait("Cancelled"))["train"].keys()
    assert runs.pods().keys() == {"prepare", "train(0)"}


def test_a_step_that_finds_no_room_for_4_gpus_falls_back_to_1(runs, kube, namespace, gpus):
    size = {"gpu": 2 * gpus[1], "fallback": [{"gpu": gpus[1] + 1}, {"gpu": 1}], "fallbackAfterSeconds": 5}
    runs.submit(training("true"), steps={"train": size})
    status = runs.wait()
    train = steps(status)["train"]
    assert resources(runs.pods()["train(0)"])["limits"] == train["resources"]["limits"] == {GPU: "1"}
    assert (train["fallback"]["position"], train["fallback"]["reason"]) == (2, "NoRoom")
    assert f"Insufficient {GPU}" in train["fallback"]["message"]
    assert (status["attempt"], conditions(status)["ResourcesAsRequested"]) == (1, "True")
    assert status["largestStep"]["gpu"] == "1"
    assert event(kube, namespace, "FallingBack")


def test_a_step_that_a_quota_holds_back_falls_back_and_one_that_can_never_fit_is_left_out(
    runs, kube, namespace
):
    quota = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "team"}}
    kube.create(quota | {"spec": {"hard": {"requests.ephemeral-storage": "100Mi"}}}, namespace)
    kube.wait_for("ResourceQuota", "team", namespace, lambda found: found["status"]["hard"])

    def disk(amount):
        return {"requests": {"ephemeral-storage": amount}}

    runs.submit(workflow(step("main", HOLD)), "holder", resources=disk("60Mi"))
    runs.running_pod("main", "holder")
    size = disk("200Mi") | {"fallback": [disk("80Mi"), disk("30Mi")], "fallbackAfterSeconds": 5}
    runs.submit(training("true"), steps={"train": size})
    train = steps(runs.wait())["train"]
    assert (train["fallback"]["position"], "team" in train["fallback"]["message"]) == (2, True)
    assert resources(runs.pods()["train(0)"]) == disk("30Mi")


def test_a_step_that_keeps_being_preempted_falls_back(runs, kube, namespace):
    runs.submit(training(), steps={"train": {"cpu": "10m", "fallback": [{"cpu": "20m"}]}})
    evict(runs, kube, namespace, "train(0)")
    assert resources(runs.running_pod("train(0)"))["requests"] == {"cpu": "20m"}
    runs.release("train(0)")
    assert steps(runs.wait())["train"]["fallback"]["reason"] == "Preempted"
