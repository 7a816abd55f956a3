"""examples/taxi, from the files that it ships."""

import os
from pathlib import Path

import pytest
import yaml

from tests.e2e.runs import resources, steps
from tests.e2e.taxi import FOLDER, PARAMETERS

STEPS = ("validate", "preprocess", "train", "evaluate", "predict")


def run_example(runs, size, **parameters):
    spec = yaml.safe_load((FOLDER / f"run-{size}.yaml").read_text())["spec"]
    spec["parameters"] |= {"image": PARAMETERS["image"], **parameters}
    runs.submit(**spec)
    return steps(runs.wait("Succeeded"))


def assert_it_learned(results):
    metrics = results["evaluate"]["metrics"]
    assert metrics["baseline-accuracy"] + 0.03 < metrics["accuracy"] < 1


@pytest.mark.parametrize(
    ("size", "every_step", "train"),
    [
        ("small", {"cpu": "100m", "memory": "128Mi"}, {"cpu": "100m", "memory": "128Mi"}),
        ("large", {"cpu": "250m", "memory": "256Mi"}, {"cpu": "1", "memory": "1Gi"}),
    ],
    ids=["small", "large"],
)
def test_it_learns_from_generated_trips_at_either_size(runs, taxi, size, every_step, train):
    results, pods = run_example(runs, size), runs.pods()
    requests = {name: resources(pod)["requests"] for name, pod in pods.items()}
    assert requests == dict.fromkeys(STEPS, every_step) | {"train": train}
    for pod in pods.values():
        claims = [
            each["persistentVolumeClaim"] for each in pod["spec"]["volumes"] if each["name"] == "volume"
        ]
        assert claims == [{"claimName": "taxi-data"}]
    assert results["validate"]["outputs"]["rows"] == "3000"
    assert results["preprocess"]["outputs"]["data_path"].endswith(
        f"/{runs.status()['workflowName']}/examples"
    )
    assert_it_learned(results)


@pytest.mark.skipif(not os.environ.get("PIPEFIT_TAXI_DATA"), reason="PIPEFIT_TAXI_DATA is not set")
def test_it_learns_from_chicagos_trips(runs, kube, taxi):
    folder = Path(os.environ["PIPEFIT_TAXI_DATA"])
    kube.kubectl("cp", "--container=main", folder, f"{taxi}/taxi-data:/mnt/volume/chicago")
    results = run_example(runs, "small", data_folder="chicago")
    rows = sum(len((folder / name).read_text().splitlines()) for name in ("train.csv", "eval.csv"))
    assert results["validate"]["outputs"]["rows"] == str(rows)
    assert_it_learned(results)
