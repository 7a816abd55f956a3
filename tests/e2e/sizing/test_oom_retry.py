"""oomRetry, with steps that the kernel really kills."""

import time

import yaml

from tests.e2e.runs import PATIENCE, conditions, resources, steps
from tests.fit.runs import event
from tests.harness.kube import eventually
from tests.harness.pipelines import HOLD, IMAGES, dag, step, task, workflow
from tests.harness.programs import ROOT


def needing(mebibytes):
    return f"dd if=/dev/zero of=/dev/null bs={mebibytes}M count=1"


def growing(most="1Gi"):
    return {"memory": "64Mi", "oomRetry": {"maxMemory": most}}


def limits(runs, name="run"):
    """The memory limit of each pod that the run has had."""
    return {task: resources(pod).get("limits", {}).get("memory") for task, pod in runs.pods(name).items()}


def train_alone(script, **fields):
    return workflow(dag("main", task("train")), step("train", script, **fields))


def test_a_step_that_needs_200mi_grows_from_64mi_to_256mi_and_the_one_before_runs_once(kube, namespace, runs):
    chain = dag("main", task("prepare"), task("train", after=["prepare"]))
    runs.submit(workflow(chain, step("prepare"), step("train", needing(200))), steps={"train": growing()})
    status = runs.wait("Succeeded")

    assert limits(runs) == {"prepare": None, "train(0)": "64Mi", "train(1)": "128Mi", "train(2)": "256Mi"}
    assert resources(runs.pods()["train(2)"])["requests"]["memory"] == "256Mi"
    train = steps(status)["train"]
    assert (train["oomKills"], train["resources"]["limits"]["memory"]) == (["64Mi", "128Mi"], "256Mi")
    assert "ran out of memory at 64Mi and 128Mi and succeeded with 256Mi" in status["message"]
    assert (status["attempt"], conditions(status)["ResourcesAsRequested"]) == (1, "True")
    assert "ran out of memory at 64Mi" in event(kube, namespace, "RetryingAfterOOM")["message"]


def test_the_ceiling_is_tried_and_then_the_run_fails_with_the_sizes(runs):
    runs.submit(train_alone(needing(200)), steps={"train": growing("100Mi")})
    status = runs.wait("Failed")
    assert limits(runs) == {"train(0)": "64Mi", "train(1)": "100Mi"}
    assert (status["reason"], status["message"]) == (
        "OOMKilled",
        'step "train" ran out of memory at 64Mi and 100Mi; raise oomRetry.maxMemory above 100Mi. '
        "To carry on from there: "
        "`pipefit retry run --step train:memory=200Mi,limits.memory=200Mi,oomRetry.maxMemory=400Mi`",
    )


def test_a_bug_with_the_exit_code_of_a_kill_causes_no_growth(runs):
    runs.submit(train_alone("exit 137"), steps={"train": growing()})
    status = runs.wait("Failed")
    assert (status["reason"], limits(runs)) == ("StepFailed", {"train(0)": "64Mi"})
    assert "oomKills" not in steps(status)["train"]


def test_an_eviction_causes_no_growth(kube, namespace, runs):
    runs.submit(train_alone(HOLD), steps={"train": growing()})
    name = runs.running_pod("train(0)")["metadata"]["name"]
    time.sleep(12)  # Argo quietly makes a pod again that goes missing in its first ten seconds.
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
    kube.request("POST", kube.path("Pod", name, namespace, "eviction"), eviction)
    status = runs.wait("Failed")
    assert status["reason"] == "Preempted"
    assert not {"oomKills", "tries"} & steps(status)["train"].keys()


def test_a_steps_own_retries_keep_the_size_and_a_kill_grows_it_beyond_their_limit(runs):
    script = "test {{retries}} != 0 && " + needing(100)
    runs.submit(train_alone(script, retryStrategy={"limit": "1"}), steps={"train": growing()})
    train = steps(runs.wait("Succeeded"))["train"]
    assert limits(runs) == {"train(0)": "64Mi", "train(1)": "64Mi", "train(2)": "256Mi"}
    assert (train["oomKills"], train["resources"]["limits"]["memory"]) == (["64Mi"], "256Mi")


def test_a_bug_gets_no_more_retries_than_the_steps_own_limit(runs):
    runs.submit(train_alone("exit 1", retryStrategy={"limit": "1"}), steps={"train": growing()})
    assert runs.wait("Failed")["reason"] == "StepFailed"
    assert limits(runs) == {"train(0)": "64Mi", "train(1)": "64Mi"}


def test_a_kfp_v1_step_grows_from_the_memory_that_a_parameter_gives_it(runs):
    pipeline = yaml.safe_load((ROOT / "tests/inputs/kfp1-parameters.yaml").read_text())
    command = ["python", "-c", "b'x' * 80 * 2**20"]
    pipeline["spec"]["templates"][1]["container"] |= {"image": IMAGES.python, "command": command}
    runs.submit(
        pipeline,
        parameters={"cpu": "200m", "mem": "64Mi", "gpu": 0},
        resources={"cpu": "20m", "oomRetry": {"maxMemory": "1Gi", "factor": 3}},
    )
    assert steps(runs.wait("Succeeded"))["train-model"]["oomKills"] == ["64Mi"]
    assert limits(runs) == {"train-model(0)": "64Mi", "train-model(1)": "192Mi"}


def test_a_try_whose_pod_is_created_twice_keeps_its_size(kube, namespace, runs):
    script = f"test {{{{retries}}}} = 0 || {{ {HOLD}; }}; {needing(80)}"
    runs.submit(train_alone(script, retryStrategy={"retryPolicy": "OnError"}), steps={"train": growing()})
    first = eventually(lambda: runs.pods().get("train(1)"), PATIENCE)["metadata"]
    kube.request("DELETE", kube.path("Pod", first["name"], namespace) + "?gracePeriodSeconds=0")
    assert runs.running_pod("train(1)")["metadata"]["uid"] != first["uid"]
    runs.release("train(1)")
    assert "ran out of memory at 64Mi and succeeded with 128Mi" in runs.wait("Succeeded")["message"]
    assert limits(runs) == {"train(0)": "64Mi", "train(1)": "128Mi"}
