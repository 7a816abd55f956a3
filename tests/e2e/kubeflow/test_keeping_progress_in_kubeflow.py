"""A wrong size costs a KFP v2 run no finished work."""

import random

import pytest

from pipefit.api.problems import Refusal
from tests.e2e.kubeflow import packages
from tests.e2e.kubeflow.installs import unique
from tests.e2e.runs import PATIENCE, conditions, resources, steps
from tests.e2e.usage.pipelines import mebibytes
from tests.harness.kube import eventually

EARLIER = ["prepare", "for-loop-2(0)/square", "for-loop-2(1)/square"]
LARGER = {"hold": {"memory": "500Mi", "limits": {"memory": "500Mi"}}}


def fresh(**parameters):
    return {"rows": random.randrange(10**5), **parameters}


def limits_of_task_pods(runs, name="run"):
    pods = [pod for pod in runs.every_pod(name) if "system-container-impl" in pod["metadata"]["name"]]
    pods.sort(key=lambda pod: pod["metadata"]["creationTimestamp"])
    return [resources(pod).get("limits", {}).get("memory") for pod in pods]


def test_a_killed_last_task_grows_and_the_next_run_with_auto_starts_there(single_user, serve, client):
    runs, key = serve(single_user), unique("hungry")
    auto = {"steps": {"hold": {"memory": "auto"}}, "usageKey": key, "cache": False}
    runs.submit(packages.v2("hungry"), parameters=fresh(seconds=45), **auto)
    status = runs.wait()
    assert limits_of_task_pods(runs) == [None, None, None, "200Mi", "400Mi"]
    assert [step["name"] for step in status["steps"]] == [*EARLIER, "hold"]
    assert conditions(status)["ResourcesAsRequested"] == "True"
    hold = client.get("run").step("hold")
    assert (hold.oom_kills, hold.properties["framework"], hold.properties["held"]) == (
        ["200Mi"],
        "toy",
        "300",
    )
    peak = mebibytes(steps(status)["hold"]["usage"]["peakMemory"])
    assert 300 < peak < 400

    runs.submit(packages.v2("hungry"), "next", parameters=fresh(), **auto)
    status = runs.wait(name="next")
    *_, chosen = limits = limits_of_task_pods(runs, "next")
    assert len(limits) == 4 and mebibytes(chosen) > peak
    assert "oomKills" not in steps(status)["hold"]
    print(f"peak {peak}Mi, then {chosen}")


def test_suggest_has_a_size_for_a_v2_task(kube, single_user, serve, metrics_server, pipefit_command):
    runs = serve(single_user)
    runs.submit(packages.v2("short"), parameters=fresh(seconds=45), usageKey=unique("suggested"))
    assert 300 < mebibytes(steps(runs.wait())["hold"]["usage"]["peakMemory"]) < 400
    assert "hold" in pipefit_command("usage", "run")
    assert "hold:\n" in pipefit_command("suggest", "run", "-o", "yaml")


def test_a_retry_at_a_new_size_runs_only_the_killed_task(single_user, serve, client):
    runs = serve(single_user)
    runs.submit(packages.v2("hungry"), parameters=fresh())
    failed = runs.wait("Failed")
    assert "`pipefit retry run --step hold:memory=400Mi,limits.memory=400Mi`" in failed["message"]
    plan = client.plan_retry("run", steps=LARGER)
    assert (plan.kept, list(plan.to_run)) == (dict.fromkeys(EARLIER, 1), ["hold"])

    run = client.wait(client.retry("run", steps=LARGER), PATIENCE)
    assert (run.phase, run.cause, run.warnings) == ("Succeeded", "Retry", [])
    assert limits_of_task_pods(runs) == ["500Mi"]
    assert {step.name: step.kept_from for step in run.steps} == dict.fromkeys(EARLIER, 1) | {"hold": None}
    assert (run.step("prepare").properties["rows"], run.step("hold").properties["framework"]) == (
        str(run.parameters["rows"]),
        "toy",
    )

    run = client.wait(client.retry("run", retry_from="square"), PATIENCE)
    assert [step.kept_from for step in run.steps] == [1, None, None, None]


def test_a_retry_that_would_repeat_finished_work_says_so_first(single_user, serve, client):
    runs = serve(single_user)
    runs.submit(
        packages.v2("short"), parameters=fresh(), cache=False, steps={"hold": {"limits": {"memory": "200Mi"}}}
    )
    first = runs.wait("Failed")
    with pytest.raises(Refusal, match=r'would repeat step "prepare" \(its caching is off\)'):
        client.retry("run", steps=LARGER)
    runs.edit(retryToken="1", steps=LARGER)
    assert runs.wait("Rejected")["reason"] == "CannotRetry"
    assert [one["metadata"]["name"] for one in runs.workflows()] == [first["workflowName"]]
    runs.edit(retryFrom=["prepare"])
    assert runs.wait()["progress"] == "2/2"


def test_a_task_with_retries_of_its_own_grows_too(single_user, serve):
    runs = serve(single_user)
    runs.submit(
        packages.v2("short"),
        parameters=fresh(),
        steps={"hold": {"memory": "128Mi", "oomRetry": {"maxMemory": "1Gi"}}},
    )
    assert steps(runs.wait())["hold"]["oomKills"] == ["128Mi", "256Mi"]
    assert limits_of_task_pods(runs) == [None, "128Mi", "256Mi", "512Mi"]


def test_a_task_that_climbs_is_raised_in_its_one_pod(single_user, serve, metrics_server):
    runs, size = serve(single_user), {"memory": "256Mi", "oomRetry": {"maxMemory": "1Gi"}}
    runs.submit(packages.v2("climbing"), parameters={"mebibytes": 260}, steps={"climb": size})
    climb = steps(runs.wait())["climb"]
    assert not {"oomKills", "tries"} & climb.keys()
    assert limits_of_task_pods(runs) == climb["growths"][-1:]
    print(climb["growths"])


def test_a_rerun_that_the_cache_answers_says_so(single_user, serve, pipefit_command):
    runs = serve(single_user)
    runs.submit(packages.v2("single"), parameters={"number": fresh()["rows"]})
    runs.wait()
    assert "add --no-cache" in pipefit_command("rerun", "run", "--memory", "333Mi")
    status = runs.wait()
    assert status["warnings"][0].startswith('no pod ran for "square"')
    assert "333Mi" not in pipefit_command("list")
    pipefit_command("rerun", "run", "--no-cache")
    eventually(lambda: runs.status()["attempt"] == 3)
    status = runs.wait()
    assert (steps(status)["square"]["resources"]["requests"], status.get("warnings")) == (
        {"memory": "333Mi"},
        None,
    )
