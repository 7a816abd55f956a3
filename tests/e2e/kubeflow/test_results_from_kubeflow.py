import random
import socket

import pytest

import pipefit
from pipefit.backends.kubeflow.api import V2
from tests.e2e.kubeflow import packages
from tests.e2e.kubeflow.installs import METADATA_ADDRESS, unique
from tests.e2e.runs import PATIENCE, conditions, resources, steps


def test_a_python_pipeline_gets_its_sizes_and_gives_its_values(kube, single_user, serve):
    from tests.e2e.kubeflow.pipelines import tour

    runs, experiment = serve(single_user), unique("tour + 100%")
    big = {"cpu": "70m", "memory": "200Mi", "limits": {"memory": "300Mi"}, "gpu": 1, "sharedMemory": "16Mi"}
    with pipefit.Client(single_user.namespace, kubeconfig=kube.kubeconfig) as client:
        options = {"steps": {"Big training": big}, "experiment": experiment, "cache": False}
        run = client.wait(client.submit(tour, {"rows": 4}, name="run", cpu="20m", **options), 2 * PATIENCE)
    assert run.succeeded, run.message
    assert {step.name: step.phase for step in run.steps} == {
        "exit-handler-1/prepare": "Succeeded",
        "exit-handler-1/fitting/train": "Succeeded",
        "square": "Succeeded",
        "for-loop-3(0)/square-2": "Succeeded",
        "for-loop-3(1)/square-2": "Succeeded",
        "importer": "Succeeded",
        "condition-4": "Skipped",
    }
    train = run.step("train")
    assert (train.properties["framework"], train.properties["layers"]) == ("toy", "[8, 4]")
    assert (train.metrics["accuracy"], train.outputs["Output"]) == (0.75, "trained")
    assert train.inputs["data"] == run.step("prepare").artifacts["data"]
    assert run.step("for-loop-3(1)/square-2").outputs["Output"] == "9"

    pod = kube.get("Pod", train.pod_name, single_user.namespace)
    assert resources(pod)["limits"] == {"memory": "300Mi", "nvidia.com/gpu": "1"}
    assert resources(pod)["requests"] == {"cpu": "70m", "memory": "200Mi", "nvidia.com/gpu": "1"}
    assert {"medium": "Memory", "sizeLimit": "16Mi"} in [
        one.get("emptyDir") for one in pod["spec"]["volumes"]
    ]
    other = kube.get("Pod", run.step("prepare").pod_name, single_user.namespace)
    assert resources(other) == {"requests": {"cpu": "20m"}}

    status = runs.status()
    assert conditions(status)["ResourcesAsRequested"] == "True"
    assert "missingResults" not in status
    shown = single_user.run(status)
    assert (shown["display_name"], shown["state"]) == ("run", "SUCCEEDED")
    assert single_user.call("GET", f"{V2}/experiments/{shown['experiment_id']}")["display_name"] == experiment


def test_a_cached_step_keeps_its_values_until_the_cache_is_turned_off(single_user, serve):
    runs, number = serve(single_user), random.randrange(10**6)
    runs.submit(packages.v2("single"), parameters={"number": number})
    first = steps(runs.wait())["square"]
    runs.edit(rerunToken="2")
    second = steps(runs.wait())["square"]
    runs.edit(cache=False)
    third = steps(runs.wait())["square"]
    assert [step.get("cached", False) for step in (first, second, third)] == [False, True, False]
    assert ["podName" in step for step in (first, second, third)] == [True, False, True]
    assert second["outputs"]["Output"] == str(number * number)


@pytest.mark.skipif(not METADATA_ADDRESS, reason="PIPEFIT_E2E_KUBEFLOW_METADATA_ADDRESS is not set")
@pytest.mark.parametrize("store", ["unset", "down"])
def test_without_the_metadata_store_the_run_completes(single_user, serve, store):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}" if store == "down" else None
        runs = serve(single_user, kubeflow_metadata_address=address)
        runs.submit(packages.v2("single"))
        status = runs.wait()
    assert steps(status)["square"]["phase"] == "Succeeded"
    assert "--kubeflow-metadata-address" in status["missingResults"]


def test_a_v1_pipeline_gets_its_size_and_gives_its_metrics(single_user, serve):
    runs = serve(single_user)
    runs.submit(packages.v1(), kubeflow={}, parameters={"rate": 0.25}, resources={"cpu": "30m"})
    status = runs.wait()
    assert steps(status)["score"]["metrics"] == {"accuracy": 0.25, "loss": 0}
    assert resources(runs.pods()["score"]) == {"requests": {"cpu": "30m"}}
    assert single_user.run(status)["state"] == "SUCCEEDED"
    if METADATA_ADDRESS:
        assert steps(status)["score"]["properties"]["input:rate"] == "0.25"


def test_a_step_over_its_memory_limit_is_named(single_user, serve):
    runs = serve(single_user)
    runs.submit(packages.v2("trouble"), parameters={"how": "eat"}, resources={"limits": {"memory": "200Mi"}})
    status = runs.wait("Failed")
    assert status["reason"] == "OOMKilled"
    assert "at 200Mi; raise spec.steps.misbehave.memory and its limits.memory" in status["message"]


def test_a_v2_task_is_sampled_and_its_drivers_are_not_counted(kube, single_user, serve):
    if not kube.get("APIService", "v1beta1.metrics.k8s.io"):
        pytest.skip("the cluster does not serve metrics.k8s.io")
    runs, key = serve(single_user), unique("sampled")
    runs.submit(packages.v2("trouble"), parameters={"how": "sleep"}, resources={"cpu": "auto"}, usageKey=key)
    status = runs.until(lambda status: steps(status)["misbehave"]["usage"])
    assert steps(status)["misbehave"]["usage"]["memoryBasis"] == "Sampled"
    runs.edit(cancel=True)
    (task,) = runs.wait("Cancelled")["usage"]["steps"]
    assert (task["name"], task["tries"], task["memoryBasis"]) == ("misbehave", 1, "Sampled")


def test_a_v1_step_has_counters_where_kubeflows_cache_is_off(single_user, serve):
    runs = serve(single_user)
    runs.submit(packages.v1(), kubeflow={}, cache=False)
    assert steps(runs.wait())["score"]["usage"]["memoryBasis"] == "Exact"
