"""The real operator on a real API server. Recordings stand in for Argo."""

import json
from datetime import date

import pytest

from pipefit import Refusal
from tests.controller.runs import conditions
from tests.harness.kube import eventually
from tests.harness.pipelines import arguments, dag, step, task, workflow
from tests.recordings.argo import load
from tests.starting.objects import PIPELINE, schedule, sweep


def working(client, owner, count):
    return eventually(
        lambda: len(found := [r for r in client.runs_of(owner) if not r.finished]) == count and found
    )


def test_a_sweep_from_start_to_its_best_run(pipefit, client, recorded, kube, tmp_path):
    pipeline = load("success").workflows[0] | {"metadata": {"generateName": "Churn-"}}
    (tmp_path / "pipeline.yaml").write_text(json.dumps(pipeline))
    sizes = [f"--size=train:cpu={n}" for n in (1, 2, 3)]
    result = pipefit("sweep", tmp_path / "pipeline.yaml", *sizes, "--maximize=rows", "--parallelism=2")
    name = result.out.strip()
    assert name.startswith("churn-"), result
    (config_map,) = kube.list("ConfigMap", client.namespace)
    assert config_map["metadata"]["ownerReferences"][0]["kind"] == "SizedRunSweep"

    first, second = sorted(working(client, name, 2), key=lambda run: run.spec["steps"]["train"]["cpu"])
    assert pipefit("suspend", name).out == f"sweep {name} suspended\n"
    kube.wait_for("SizedRunSweep", name, client.namespace, lambda one: one["status"]["reason"] == "Suspended")
    recorded.play(first, "success", swap={"42": "0.5"})
    recorded.play(second, "success", swap={"42": "0.9"})
    eventually(lambda: client.find(name).status.succeeded == 2)
    assert len(client.list()) == 2
    pipefit("resume", f"szw/{name}")
    (third,) = working(client, name, 1)
    assert pipefit("cancel", name, "--wait").out.endswith(f"sweep {name} has ended: Cancelled\n")

    assert "the matrix sets this" in pipefit("retry", name, "--step=train:cpu=9").error
    assert pipefit("retry", name, "--step=train:memory=2Gi").status == 0
    kube.wait_for("SizedRun", third.name, client.namespace, lambda run: run["status"]["attempt"] == 2)
    assert client.get(third).spec["steps"] == {"train": {"cpu": 3, "memory": "2Gi"}}
    recorded.play(third, "success", swap={"42": "0.7"})
    done = client.wait(client.find(name), timeout=30)
    assert (done.succeeded, done.best.run, done.best.steps) == (True, second.name, {"train": {"cpu": 2}})
    assert "has no failed run" in pipefit("retry", name).error

    header, *rows = pipefit("get", name).rows[4:]
    assert header == ["RUN", "PHASE", "steps.train", "rows", "DURATION", "COST"]
    assert [row[2:4] for row in rows] == [["cpu=2", "0.9"], ["cpu=3", "0.7"], ["cpu=1", "0.5"]]
    assert [row[0] for row in pipefit("outputs", name, "--sort=rows").rows[1:]] == [
        first.name,
        third.name,
        second.name,
    ]
    assert pipefit("outputs", name, "--sort=-rows").rows[1][0] == second.name
    assert 'did you mean "load.rows"' in pipefit("outputs", name, "--sort=load.row").error
    assert kube.kubectl("get", "szw", "-n", client.namespace).stdout.split()[9:15] == [
        *("Succeeded", "Completed", "3/3", "0", second.name, "0.9")
    ]
    assert pipefit("delete", name).out == f"sweep {name} deleted\n"


def test_a_mistake_in_a_sweep_makes_no_run_until_it_is_mended(apply, client):
    made = apply(sweep(run={"steps": {"trian": {"cpu": 1}}}))
    status = made.wait(phase="Rejected")
    assert status["message"].startswith("spec.template.spec.steps.trian: ") and client.list() == []
    assert conditions(status)["Stalled"] == "True"
    made.edit(template={"spec": {"steps": None}})
    made.wait(phase="Running", active=3)
    with pytest.raises(Refusal, match=r"spec\.matrix\.parameters\.rat: the pipeline has no such"):
        client.sweep(PIPELINE, {"rat": range(2)})


def test_rejected_runs_wait_for_a_retry_which_keeps_to_the_parallelism_and_to_a_runs_own_token(
    apply, client, kube, namespace
):
    limits = {"limits": [{"type": "Container", "max": {"memory": "1Gi"}}]}
    kube.create({"kind": "LimitRange", "metadata": {"name": "small"}, "spec": limits}, namespace)
    client.wait(client.submit(PIPELINE, name="marker", spec={"resources": {"memory": "4Gi"}}), timeout=30)
    made = apply(sweep(run={"resources": {"memory": "4Gi"}}, parallelism=1))
    made.wait(phase="Failed", failed=3)
    kube.delete("LimitRange", "small", namespace)
    eventually(lambda: [run.reason for run in client.runs_of("grid")] == ["Suspended"] * 3)
    first = client.rerun(client.runs_of("grid")[0])
    client.retry("szw/grid")
    made.wait(active=1, failed=0)
    retried = kube.wait_for_phase(first.name, namespace, "Submitted")
    assert retried["spec"]["rerunToken"] == first.spec["rerunToken"]
    assert len(kube.list("Workflow", namespace, "pipefit.dev/sweep=grid")) == 1


def test_a_run_of_the_same_name_that_is_not_its_own_is_left_alone(apply, client, kube, namespace):
    theirs = client.submit(PIPELINE, name="nightly-20260301-0230")
    made = apply(schedule(scheduledTimeParameter="day", backfill={"from": "2026-03-01", "to": "2026-03-01"}))
    assert "is not its own" in made.wait(reason="NameTaken")["message"]
    made.edit(backfill=None, failedRunsHistoryLimit=0)
    client.wait(client.cancel(theirs), timeout=30)
    made.edit(successfulRunsHistoryLimit=0)
    made.wait(reason="Scheduled")
    assert [run.uid for run in client.list()] == [theirs.uid]


def test_a_backfill_gives_each_run_its_time_and_the_history_limit_holds_after_it(
    apply, pipefit, client, kube
):
    pipeline = workflow(step("main", "echo {{workflow.scheduledTime}}"))
    made = apply(schedule(run={"pipeline": {"inline": json.dumps(pipeline)}}, timeZone="Asia/Tokyo"))
    assert conditions(made.wait(reason="Scheduled")) == {"Ready": "True"}
    assert "is not a time" in pipefit("backfill", "nightly", "--from=yesterday").error
    assert (
        pipefit("backfill", "nightly", "--from=2026-03-01", "--to=2026-03-03", "--parallelism=2").status == 0
    )
    first, second = working(client, "nightly", 2)
    with pytest.raises(Refusal, match="has not started all of its runs"):
        client.backfill("nightly", date(2026, 1, 1), date(2026, 1, 2))
    submitted = kube.wait_for_phase(first.name, client.namespace, "Submitted")["status"]["workflowName"]
    metadata = kube.get("Workflow", submitted, client.namespace)["metadata"]
    assert metadata["annotations"]["workflows.argoproj.io/scheduled-time"] == "2026-02-28T17:30:00Z"
    assert metadata["labels"]["pipefit.dev/schedule"] == "nightly"

    client.wait_all(map(client.cancel, (first, second)), timeout=30)
    client.cancel(working(client, "nightly", 1)[0])
    assert client.wait(client.find("szs/nightly"), timeout=30).status.backfill.failed == 3
    assert len(pipefit("get", "nightly").rows) == 4 + 2 + 3
    assert "has had its runs" in pipefit("backfill", "nightly", "--from=2026-03-01", "--to=2026-03-03").error
    made.edit(backfill=None)
    eventually(lambda: [run.name for run in client.list()] == ["nightly-20260302-1730"])
    assert "has no cancel" in pipefit("cancel", "nightly").error


def test_submit_from_a_template_and_list_by_age(pipefit, client, recorded, kube, namespace, apply):
    kube.create(PIPELINE | {"kind": "WorkflowTemplate", "metadata": {"name": "churn"}}, namespace)
    name = pipefit("submit", "--from=workflowtemplate/churn", "--cpu=2", "-p", "rate=3").out.strip()
    assert name.startswith("churn-")
    submitted = kube.wait_for_phase(name, namespace, "Submitted")["status"]["workflowName"]
    labels = kube.get("Workflow", submitted, namespace)["metadata"]["labels"]
    assert labels["workflows.argoproj.io/workflow-template"] == "churn"
    assert "is no kind that will do" in pipefit("submit", "--from=pod/churn").error
    assert pipefit("submit").status == 2

    apply(schedule(scheduledTimeParameter="day", run={"resources": {"cpu": 1}}))
    now = client.submit(from_="szs/nightly", memory="1Gi")
    assert (now.spec["resources"], now.parameters["day"][:2]) == ({"cpu": 1, "memory": "1Gi"}, "20")
    assert (
        pipefit("suspend", now.name).out == f"run {now.name} suspended\n" and client.get(now).spec["suspend"]
    )
    pipefit("delete", now.name)

    old = recorded.finished("success", name="old")
    assert [row[0] for row in pipefit("list", f"--since={old.completion_time.date()}").rows[1:]] != [name]
    assert [(row[0], row[-1]) for row in pipefit("list", "--since=2999-01-01").rows[1:]] == [(name, "churn")]


def test_a_sweep_says_how_many_warnings_it_leaves_out(apply):
    steps = [
        step(f"s{number}", container={"resources": {f"example.com/device-{number}": 1}})
        for number in range(12)
    ]
    pipeline = workflow(
        dag("main", *(task(one["name"]) for one in steps)), *steps, arguments=arguments(rate="1")
    )
    made = apply(sweep(run={"pipeline": {"inline": json.dumps(pipeline)}}, suspend=True))
    assert made.wait(reason="Suspended")["warnings"][10:] == [
        "and 2 more; `pipefit submit --dry-run` shows all"
    ]
