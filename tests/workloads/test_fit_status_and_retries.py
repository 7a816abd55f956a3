"""Parts of a step in the fit check, in status, in the hours and in what a retry keeps."""

import json

import pytest

from pipefit.api.reasons import Reason
from pipefit.results.argo.parts import OOM_KILLED
from pipefit.results.argo.workflow import read_workflow
from pipefit.results.usage.totals import run_usage
from pipefit.results.usage.tries import used_by
from pipefit.revisions.calls import Pipeline
from pipefit.revisions.definitions import Definitions
from pipefit.revisions.resize import resize
from pipefit.revisions.revision import Revision
from pipefit.sizing.fit.verdict import default_limits
from tests.fit.objects import limit_range, node, quota, verdict
from tests.sizing.workflows import GPU, rendered, sized
from tests.workloads.manifests import KINDS, launching, manifest
from tests.workloads.test_sizing_each_kind import every_field
from tests.workloads.test_sizing_other_containers import pipeline

EIGHT_GPUS = [node(f"n{n}", {"pool": "old"}, **{GPU: "8"}) for n in range(2)]


def fit(document, steps, **facts):
    result = rendered(document, (), default_limits(facts.get("limit_ranges")), steps=steps)
    return verdict(*result.steps, **facts)


def test_a_workloads_pods_must_fit_a_quota_together():
    document, quotas = launching(manifest("PyTorchJob")), [quota({f"requests.{GPU}": "16"})]
    assert (
        fit(document, {"launch": {"gpu": 4, "replicas": 3}}, quotas=quotas, nodes=EIGHT_GPUS).problems == []
    )
    (problem,) = fit(document, {"launch": {"gpu": 4, "replicas": 4}}, quotas=quotas).problems
    assert problem.reason is Reason.EXCEEDS_QUOTA
    assert problem.message.startswith(f"launch needs 20 {GPU} for its 5 pods together, quota team allows 16")


@pytest.mark.parametrize(
    ("size", "words"),
    [
        ({"gpu": 8, "replicas": 1}, None),
        ({"gpu": 5, "replicas": 3}, "the nodes hold 2"),
        ({"gpu": 8, "replicas": 2}, f"needs 24 {GPU} for all its pods together, the nodes have 16"),
    ],
)
def test_pods_that_the_nodes_cannot_hold_together_are_a_warning(size, words):
    warnings = fit(launching(manifest("PyTorchJob")), {"launch": size}, nodes=EIGHT_GPUS).warnings
    assert [words in one for one in warnings] == ([True] if words else [])


def test_argo_adds_no_containers_to_a_workloads_pods():
    facts = {"executor_resources": {"requests": {"cpu": "1"}}, "nodes": EIGHT_GPUS}
    assert fit(launching(manifest("Job")), {"launch": {"cpu": 64}}, **facts).warnings == []


@pytest.mark.parametrize("name", ["proxy", "fetch", "init", "wait"])
def test_a_container_that_a_limit_range_refuses_is_blamed_on_its_own_key(name):
    bounds = limit_range({"max": {"memory": "2Gi"}, "default": {"memory": "1Gi"}})
    facts = {"limit_ranges": [bounds], "executor_resources": {"limits": {"memory": "64Mi"}}}
    assert fit(pipeline(), {f"train/{name}": {"memory": "1Gi"}}, **facts).problems == []
    (problem,) = fit(pipeline(), {f"train/{name}": {"memory": "3Gi"}}, **facts).problems
    assert f'lower spec.steps["train/{name}"].memory' in problem.message


def ran(document, task, phase="Succeeded", **fields):
    """The Workflow after that task has run for an hour."""
    times = {"startedAt": "2026-01-01T00:00:00Z", "finishedAt": "2026-01-01T01:00:00Z", "phase": phase}
    root = {
        "id": "w",
        "name": "w",
        "displayName": "w",
        "type": "DAG",
        "templateName": "main",
        "children": ["w-1"],
    }
    pod = {"id": "w-1", "name": f"w.{task}", "displayName": task, "type": "Pod", "templateName": task}
    pod |= {"boundaryID": "w", "hostNodeName": "n", **fields}
    status = times | {"nodes": {"w": root | times, "w-1": pod | times}}
    return document | {"metadata": {"name": "w", "namespace": "n", "uid": "u"}, "status": status}


def test_a_workloads_hours_count_every_pod_and_its_use_stays_unknown():
    written = json.dumps(manifest("Job", parallelism="N", completions=9)).replace(
        '"N"', "{{inputs.parameters.n}}"
    )
    given = {"parameters": [{"name": "n", "value": "3"}]}
    outcome = read_workflow(
        ran(sized(launching(written), steps={"launch": {"gpu": 2}}), "launch", inputs=given)
    )
    (role,) = outcome.steps[0]["parts"]
    assert (role["name"], role["replicas"], role["resources"]["limits"]) == ("pod", 3, {GPU: "2"})
    usage = run_usage(used_by(outcome.tries, {}), [], {"gpu": 2.0})
    assert (usage.gpu_hours.manifest(), usage.cpu_hours.manifest()) == ({"requested": 6}, {"requested": 3})
    assert (usage.cost, usage.wasted_cost) == (12, None)


def test_a_step_that_does_not_wait_for_its_workload_has_no_hours_for_it_and_says_so():
    result = rendered(launching(manifest("Job"), successCondition=None), steps={"launch": {}})
    assert "hours stay unknown" in result.warnings[0]
    outcome = read_workflow(ran(result.documents[0], "launch"))
    assert run_usage(used_by(outcome.tries, {}), [], {}).gpu_hours is None


@pytest.mark.parametrize(
    ("message", "killed", "command"),
    [
        ("init: OOMKilled (exit code 137)", None, "train/init:memory=SIZE`"),
        ("wait: OOMKilled (exit code 137)", "wait", "train/wait:memory=128Mi,limits.memory=128Mi`"),
        ("main: Error (exit code 1)", "proxy", "train/proxy:memory=128Mi,limits.memory=128Mi`"),
    ],
)
def test_a_killed_container_advises_its_own_key(message, killed, command):
    def pods(_, container):
        return {killed: {"limits": {"memory": "64Mi"}}} if killed and container == OOM_KILLED else None

    outcome = read_workflow(ran(sized(pipeline()), "train", "Failed", message=message), pods=pods, run="r")
    assert outcome.reason is Reason.OOM_KILLED
    assert outcome.message.endswith(f"`pipefit retry r --step {command}")


def work_of(document, task):
    workflow = ran(document, task)
    running = Pipeline.running_in(workflow)
    return Definitions(running).work(running.call(Revision(workflow).places["w-1"]))


@pytest.mark.parametrize("kind", KINDS)
def test_no_size_makes_a_workload_another(kind):
    document = launching(manifest(kind))
    sizes = ({}, {"launch": every_field(kind)}, {"launch/*": {"gpu": 0}}, {"launch": {"replicas": 1}})
    assert len({work_of(sized(document, steps=steps), "launch") for steps in sizes}) == 1
    assert work_of(document, "launch") != work_of(launching(manifest(kind, suspend=True)), "launch")


def test_more_completions_are_other_work():
    jobs = (launching(manifest("Job", completions=count)) for count in (10, 20))
    assert len({work_of(job, "launch") for job in jobs}) == 2


def test_no_size_of_another_container_makes_a_step_another():
    steps = {f"train/{name}": {"memory": "2Gi", "gpu": 0} for name in ("proxy", "fetch", "init", "wait")}
    steps["train"] = {"inheritPlacement": False}
    assert work_of(sized(pipeline(), steps=steps), "train") == work_of(sized(pipeline()), "train")


@pytest.mark.parametrize(
    ("document", "key"), [(launching(manifest("Job")), "launch/pod"), (pipeline(), "train/wait")]
)
def test_a_resize_reaches_a_part_and_status_keeps_what_a_started_one_has(document, key):
    working = ran(sized(document, steps={key: {"cpu": 5}}), key.partition("/")[0], "Running")
    revision, (warning,) = resize(working, [], rendered(document, steps={key: {"cpu": 77}}), 1.0)
    revised = revision.finish()
    assert "it had started before the edit" in warning
    assert "77" in str(revised["spec"])
    assert read_workflow(revised).steps[0]["parts"][0]["resources"]["requests"]["cpu"] == "5"
