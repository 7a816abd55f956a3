"""retry and resize edit a run so that its finished steps are kept, or refuse before they have changed it."""

import json
import re
import shlex

import pytest

from pipefit import Client, ClusterError, ClusterWarning, Refusal, Run
from pipefit.api.definition import definition_hash
from pipefit.cli.options.sizes import SizesAlone
from pipefit.cli.terminal import Failure
from pipefit.client.attempts.carrying_on import plan, resize_edit, retry_edit
from tests.recordings import argo
from tests.results.pipelines import hungry


def started(kube, client, attempt):
    def has_started(run):
        return run["status"]["attempt"] == attempt and "startTime" in run["status"]

    return Run(kube.wait_for("SizedRun", "a", client.namespace, has_started))


def actions(result):
    return {step: f"{action}: {' '.join(why)}" for step, action, *why in result.rows[1:]}


def test_a_dry_run_lists_what_is_kept_and_a_retry_does_that(pipefit, client, kube, recorded):
    failed = recorded.finished("failure", name="a", spec={"retryFrom": ["load"]})

    assert actions(pipefit("retry", "a", "--dry-run")) == {
        "load": "keep: it is done, from attempt 1",
        "train": "run: it failed",
        "report": 'run: it follows "train"',
    }
    assert client.plan_retry("a", retry_from="load").to_run["load"] == "retryFrom names it"
    assert 'did you mean "load"' in pipefit("retry", "a", "--from", "laod").error
    assert 'did you mean "train"' in pipefit("retry", "a", "--step", "trian:cpu=2").error
    assert client.get("a").spec == failed.spec

    assert pipefit("retry", "a", "--step", "train:cpu=2")[:2] == (0, "a\n")

    run = started(kube, client, 2)
    assert (run.cause, run.workflow_name, run.size) == ("Retry", failed.workflow_name, {"cpu": "2"})
    assert "retryFrom" not in run.spec
    assert "run a has not ended" in pipefit("retry", "a").error
    assert client.get("a").spec == run.spec


def test_a_mended_pipeline_runs_the_steps_that_differ(pipefit, client, kube, recorded, tmp_path):
    failed = recorded.finished("failure", name="a")
    mended = argo.load("failure").workflows[0] | {"metadata": {"generateName": "mended-"}}
    templates = {template["name"]: template for template in mended["spec"]["templates"]}
    templates["load"]["container"]["env"] = [{"name": "MENDED", "value": "yes"}]
    templates["main"]["dag"]["tasks"][-1]["name"] = "publish"
    (path := tmp_path / "mended.json").write_text(json.dumps(mended))

    assert actions(pipefit("retry", "a", "--pipeline", path, "--dry-run")) == {
        "load": "run: it or its inputs have changed",
        "train": 'run: it follows "load"',
        "publish": "run: it has not run yet",
    }
    assert pipefit("retry", "a", "--pipeline", path).status == 0

    run = started(kube, client, 2)
    assert "MENDED" in json.dumps(kube.get("Workflow", failed.workflow_name, client.namespace)["spec"])
    config_map = kube.get("ConfigMap", run.spec["pipeline"]["configMapRef"]["name"], client.namespace)
    assert config_map["metadata"]["ownerReferences"][0]["uid"] == run.uid


@pytest.mark.parametrize(
    ("scenario", "size", "limit"),
    [("oom", "96Mi", None), ("oom-ceiling", "128Mi", "256Mi")],
)
def test_the_advised_command_gives_the_advised_size(pipefit, client, kube, recorded, scenario, size, limit):
    if limit:
        sizes = {key: value for key, value in argo.load(scenario).run.items() if key != "pipeline"}
        client.submit(json.dumps(hungry()).encode(), name="a", **sizes)
        recorded.play("a", scenario)
    failed = client.wait("a", timeout=30) if limit else recorded.finished(scenario, name="a")

    _, *arguments = shlex.split(re.search(r"`(pipefit retry .*)`", failed.message)[1])
    assert pipefit(*arguments).status == 0

    sizes = started(kube, client, 2).status["sizes"]
    train = next(one for one in sizes if "train" in one["steps"])
    assert train["resources"]["requests"]["memory"] == train["resources"]["limits"]["memory"] == size
    assert train.get("maxMemory") == limit


def test_a_succeeded_run_is_retried_only_from_a_step_and_resized_for_later(pipefit, client, kube, recorded):
    run = recorded.finished("success", name="a")
    assert "has succeeded; name the steps to run again with --from" in pipefit("retry", "a").error
    assert client.get(run).spec == run.spec

    assert "has succeeded, so nothing starts" in pipefit("resize", "a", "--cpu", "2").err
    assert client.get(run).succeeded

    assert client.retry(run, retry_from=["train"]).spec["retryFrom"] == ["train"]
    assert started(kube, client, 2).cause == "Retry"


def test_a_deleted_workflow_is_found_here_or_else_by_the_operator(
    pipefit, client, kube, recorded, login_with
):
    run = recorded.finished("failure", name="a")
    kube.delete("Workflow", run.workflow_name, client.namespace)
    assert "Workflow of attempt 1 has been deleted" in pipefit("retry", "a").error
    assert "Workflow of attempt 1 has been deleted" in pipefit("resize", "a", "--cpu", "2").error
    assert client.get(run).spec == run.spec

    kubeconfig = login_with(sizedruns="get list watch patch", configmaps="get")
    with Client(client.namespace, kubeconfig=kubeconfig) as restricted:
        with pytest.raises(ClusterError, match="workflows"):
            restricted.plan_retry(run)
        assert restricted.wait(restricted.retry(run), timeout=30).reason == "CannotRetry"
        with pytest.raises(Refusal, match=r"has been deleted.*The edit stays"):
            restricted.resize(run, cpu=2)


def test_resize_reaches_a_working_run_and_reports_a_refusal(pipefit, client, kube, recorded):
    quota = {"metadata": {"name": "team"}, "spec": {"hard": {"requests.nvidia.com/gpu": "2"}}}
    kube.create({"apiVersion": "v1", "kind": "ResourceQuota", **quota}, client.namespace)
    recorded.submit("failure", name="a")
    started(kube, client, 1)

    result = pipefit("resize", "a", "--step", "train:gpu=1")
    assert result.status == 0 and "steps that have not started" in result.err
    run = client.get("a")
    assert (run.attempt, run.size, run.spec["updatePolicy"]) == (1, {"gpu": "1"}, "KeepProgress")

    assert "attempt 1 goes on at its old sizes" in pipefit("resize", "a", "--step", "train:gpu=4").error
    assert "no size was given" in pipefit("resize", "a").error


def test_resize_carries_a_failed_run_on_and_rerun_still_starts_over(pipefit, client, kube, recorded):
    failed = recorded.finished("failure", name="a", spec={"retryFrom": ["load"]})
    kube.patch("SizedRun", "a", client.namespace, {"spec": {"cancel": True}})
    client.wait("a", timeout=30)

    assert "attempt 2 carries on" in pipefit("resize", "a", "--memory", "1Gi").err
    assert started(kube, client, 2).spec.keys().isdisjoint({"retryFrom", "cancel"})

    recorded.play("a", "failure")
    client.wait("a", timeout=30)
    client.rerun("a", memory="2Gi")
    run = started(kube, client, 3)
    assert run.cause == "Edit" and run.workflow_name != failed.workflow_name


def stored(spec=(), **status):
    metadata = {"name": "a", "namespace": "team", "uid": "1", "generation": 1}
    spec = {"pipeline": {"inline": "{}"}, **dict(spec)}
    return Run({"metadata": metadata, "spec": spec, "status": {"observedGeneration": 1, **status}})


FAILED = {"attempt": 1, "phase": "Failed", "startTime": "2026-01-01T00:00:00Z", "partHashes": {"work": "0"}}
FAILED["completionTime"] = FAILED["startTime"]


def test_a_working_run_through_kubeflow_is_not_resized():
    run = stored(attempt=1, phase="Running", startTime=FAILED["startTime"], kubeflow={"runId": "1"})
    with pytest.raises(Refusal, match="fixes a run's sizes when it creates the run"):
        resize_edit(run, {"resources": {"cpu": 1}})


def test_what_would_lose_finished_steps_is_refused_without_a_request():
    run, words = stored({"rerunToken": "2", "cancel": True}, **FAILED), "would start from the beginning"
    with pytest.raises(Refusal, match=words):
        plan(None, retry_edit(run, None))
    with pytest.raises(Refusal, match=words):
        resize_edit(run, {"resources": {"cpu": 1}})


def test_a_run_of_the_first_release_is_resized_only_where_that_cannot_start_it_over():
    spec = stored({"resources": {"cpu": "1"}}).spec
    run = stored(spec, attempt=1, phase="Running", startTime=FAILED["startTime"])
    run.status["definitionHash"] = definition_hash(spec)
    assert resize_edit(run, {"steps": {"train": {"cpu": 2}}}).spec["updatePolicy"] == "KeepProgress"
    with pytest.raises(Refusal, match=r"first set spec\.updatePolicy to KeepProgress"):
        resize_edit(run, {"resources": {"cpu": 2}})


def test_a_size_for_a_task_replaces_the_one_for_its_template_unless_that_is_shared():
    def sizes_after_retry(*tasks):
        steps = [{"name": name, "template": "work"} for name in tasks]
        run = stored({"steps": {"work": {"memory": "1Gi"}}}, **FAILED, steps=steps)
        return retry_edit(run, None, steps={"train": {"memory": "2Gi"}}).spec["steps"]

    with pytest.warns(ClusterWarning, match='by the key "work"'):
        assert sizes_after_retry("train") == {"work": {"memory": "2Gi"}}
    assert sizes_after_retry("load", "train")["work"] == {"memory": "1Gi"}


def test_a_run_that_was_rejected_has_nothing_to_carry_on():
    with pytest.raises(Refusal, match="has not started; correct it"):
        retry_edit(stored(attempt=1, phase="Rejected"), None)


def test_step_takes_the_fields_for_interruptions():
    option = "train:preemptionRetries=3,fallbackAfterSeconds=0,oomRetry.inPlace=false,"
    option += "fallback.1.gpu=1,fallback.2.profile=small,fallback.1.limits.memory=1Gi"
    assert json.dumps(SizesAlone(steps=[option]).spec()["steps"]["train"]) == json.dumps(
        {
            "preemptionRetries": 3,
            "fallbackAfterSeconds": 0,
            "oomRetry": {"inPlace": False},
            "fallback": [{"gpu": 1, "limits": {"memory": "1Gi"}}, {"profile": "small"}],
        }
    )
    with pytest.raises(Failure, match=r"give fallback\.1 first"):
        SizesAlone(steps=["train:fallback.2.gpu=1"]).spec()
