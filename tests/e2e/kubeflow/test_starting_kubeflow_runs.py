"""Schedules and sweeps of a KFP v2 pipeline."""

import random

import pytest

from pipefit.api.names import API_VERSION
from tests.e2e.kubeflow import packages
from tests.e2e.runs import PATIENCE, steps
from tests.harness.kube import eventually


@pytest.fixture
def start(kube, single_user, serve):
    runs, made = serve(single_user), []

    def create(kind, pipeline, run, **spec):
        template = {"spec": {"pipeline": {"inline": packages.v2(pipeline)}, **run}}
        header = {"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": "starter"}}
        kube.create(header | {"spec": spec | {"template": template}}, single_user.namespace)
        made.append(kind)
        return runs

    yield create
    for kind in made:
        kube.delete(kind, "starter", single_user.namespace)


def test_a_backfilled_run_reads_its_own_time(kube, single_user, start):
    day = {"from": "2026-01-01T00:00:00Z", "to": "2026-01-01T12:00:00Z"}
    runs = start("SizedRunSchedule", "dated", {}, schedule="0 3 1 1 *", timeZone="UTC", backfill=day)
    [run] = eventually(lambda: kube.list("SizedRun", single_user.namespace))
    status = runs.wait(name=run["metadata"]["name"])
    assert steps(status)["echo"]["outputs"]["Output"] == "2026-01-01T03:00:00Z"
    assert single_user.run(status)["scheduled_at"] == "2026-01-01T03:00:00Z"


def test_a_sweep_is_retried_and_then_has_a_new_best(kube, single_user, start, pipefit_command):
    run = {
        "parameters": {"rows": random.randrange(10**5)},
        "steps": {"hold": {"limits": {"memory": "200Mi"}}},
    }
    objective = {"key": "hold.accuracy", "goal": "Maximize"}
    runs = start(
        "SizedRunSweep", "short", run, matrix={"parameters": {"mebibytes": [10, 300]}}, objective=objective
    )

    def ended(phase):
        def holds(sweep):
            return sweep["status"]["phase"] == phase

        return kube.wait_for("SizedRunSweep", "starter", single_user.namespace, holds, PATIENCE)["status"]

    first = ended("Failed")["best"]
    pipefit_command("retry", "starter", "--step", "hold:limits.memory=500Mi")
    best = ended("Succeeded")["best"]
    assert (first["value"], best["value"]) == (0.9, pytest.approx(1 - 1 / 300))
    assert steps(runs.status(best["run"]))["prepare"]["keptFrom"] == 1
