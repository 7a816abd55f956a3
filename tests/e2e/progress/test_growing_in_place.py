"""A running step's memory is raised before the kernel kills it."""

import pytest

from tests.e2e.runs import conditions, resources, steps
from tests.e2e.usage.pipelines import MEBIBYTE, UNTIL_RELEASED, holding, mebibytes
from tests.fit.runs import event
from tests.harness.pipelines import dag, task, workflow

pytestmark = pytest.mark.usefixtures("metrics_server")
SIZE = {"memory": "256Mi", "oomRetry": {"maxMemory": "1Gi"}}


def training(size, then):
    return workflow(dag("main", task("train")), holding("train", size, then))


def memory_limits(runs):
    return {name: resources(pod)["limits"]["memory"] for name, pod in runs.pods().items()}


def test_a_step_that_climbs_by_2mi_a_second_to_500mi_finishes_in_one_pod(runs, kube, namespace):
    climb = f"held = [(b'x' * (2 * {MEBIBYTE} + n), time.sleep(1)) for n in range(250)]"
    runs.submit(training(0, climb), steps={"train": SIZE})
    runs.until(lambda status: steps(status)["train"]["growths"])
    status = runs.wait()
    train = steps(status)["train"]
    assert not {"oomKills", "tries"} & train.keys()
    assert memory_limits(runs) == {"train(0)": train["growths"][-1]}
    assert train["resources"]["limits"]["memory"] == train["growths"][-1]
    assert 500 < mebibytes(train["usage"]["peakMemory"]) < mebibytes(train["growths"][-1]) <= 1024
    assert conditions(status)["ResourcesAsRequested"] == "True"
    assert "neared its memory limit" in event(kube, namespace, "Grown")["message"]
    (learnt,) = kube.get("SizeHistory", "pipeline", namespace)["status"]["steps"]
    assert learnt["measurements"][-1]["grownTo"] == train["growths"][-1]
    print(train["growths"])


def test_a_step_that_jumps_at_once_is_retried(runs):
    runs.submit(training(400, "pass"), steps={"train": SIZE})
    train = steps(runs.wait())["train"]
    assert (train["oomKills"], "growths" in train) == (["256Mi"], False)
    assert memory_limits(runs) == {"train(0)": "256Mi", "train(1)": "512Mi"}


def test_the_try_after_a_growth_starts_no_lower(runs):
    jump = f"if {{{{retries}}}} == 0:\n {UNTIL_RELEASED}\n b'x' * (400 * {MEBIBYTE})"
    size = {"memory": "256Mi", "oomRetry": {"maxMemory": "1Gi", "factor": 1.1}}
    runs.submit(training(222, jump), steps={"train": size})
    runs.until(lambda status: steps(status)["train"]["growths"])
    runs.release("train(0)")
    status = runs.wait()
    train, limits = steps(status)["train"], memory_limits(runs)
    assert train["oomKills"] == [limits["train(0)"]] == train["growths"][-1:]
    assert mebibytes(limits["train(1)"]) > mebibytes(limits["train(0)"]) > 256
    assert train["resources"]["limits"]["memory"] == limits["train(1)"]
    assert conditions(status)["ResourcesAsRequested"] == "True"


def test_a_quota_that_refuses_the_growth_is_named_and_the_step_goes_on(runs, kube, namespace):
    quota = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "tight"}}
    defaults = {"limits": [{"type": "Container", "defaultRequest": {"memory": "1Mi"}}]}
    kube.create(quota | {"kind": "LimitRange", "spec": defaults}, namespace)
    runs.submit(training(222, UNTIL_RELEASED), steps={"train": SIZE})
    runs.running_pod("train(0)")
    kube.create(quota | {"spec": {"hard": {"requests.memory": "300Mi"}}}, namespace)
    runs.until(lambda status: kube.list("Event", namespace, fields="reason=CannotGrow"))
    assert "exceeded quota: tight" in event(kube, namespace, "CannotGrow")["message"]
    runs.release("train(0)")
    assert "growths" not in steps(runs.wait())["train"]
    assert memory_limits(runs) == {"train(0)": "256Mi"}
