import time

from pipefit.backends.kubeflow.api import V1, V2
from tests.e2e.kubeflow import packages
from tests.e2e.kubeflow.installs import unique
from tests.e2e.runs import PATIENCE, steps
from tests.harness.kube import eventually
from tests.harness.pipelines import HOLD, dag, step, task, workflow

SLEEPING = {"parameters": {"how": "sleep"}}


def working(name):
    return lambda status: steps(status)[name]["phase"] == "Running"


def test_cancel_ends_the_pod_runs_the_exit_task_and_deleting_removes_the_run(kube, single_user, serve):
    runs = serve(single_user)
    runs.submit(packages.v2("guarded"))
    name = "exit-handler-1/misbehave"
    pod = steps(runs.until(working(name)))[name]["podName"]
    runs.edit(cancel=True)
    status = runs.wait("Cancelled")
    assert steps(status)["square"]["phase"] == "Succeeded"
    assert "tries" not in steps(status)[name]
    eventually(lambda: single_user.run(status)["state"] == "FAILED")
    kube.wait_for("Pod", pod, single_user.namespace, lambda pod: pod["status"]["phase"] == "Failed", PATIENCE)
    kube.delete("SizedRun", "run", single_user.namespace)
    kube.wait_gone("SizedRun", "run", single_user.namespace)
    assert single_user.run(status) is None
    assert not runs.workflows()


def test_the_exit_task_runs_after_a_deadline(single_user, serve):
    runs = serve(single_user)
    runs.submit(packages.v2("guarded"), activeDeadlineSeconds=60, cache=False)
    status = runs.wait("Failed")
    assert (status["reason"], steps(status)["square"]["phase"]) == ("DeadlineExceeded", "Succeeded")


def test_a_v2_run_has_a_deadline_and_a_ttl(single_user, serve):
    runs = serve(single_user)
    runs.submit(packages.v2("trouble"), **SLEEPING, activeDeadlineSeconds=40, workflowTTLSeconds=0)
    status = runs.wait("Failed")
    assert status["reason"] == "DeadlineExceeded"
    eventually(lambda: runs.status().get("workflowRemoved"), 60)
    assert not runs.workflows()
    assert single_user.run(status)["state"] == "FAILED"


def test_suspend_holds_back_the_next_step_and_reported_metrics_show(single_user, serve):
    runs = serve(single_user)
    graph = dag("main", task("first"), task("second", after=["first"]))
    runs.submit(workflow(graph, step("first", HOLD), step("second")), kubeflow={})
    runs.until(working("first"))
    runs.edit(suspend=True)
    runs.until(lambda status: status["reason"] == "Suspended")
    runs.release("first")
    runs.until(lambda status: steps(status)["first"]["phase"] == "Succeeded")
    assert list(runs.pods()) == ["first"]
    node = runs.pods()["first"]["metadata"]["annotations"]["workflows.argoproj.io/node-id"]
    report = {"metrics": [{"name": "recall", "node_id": node, "number_value": 0.5}]}
    single_user.call("POST", f"{V1}/runs/{runs.status()['kubeflow']['runId']}:reportMetrics", report)
    runs.edit(suspend=False)
    status = runs.wait()
    assert (status["progress"], steps(status)["first"]["metrics"]) == ("2/2", {"recall": 0.5})


def test_what_is_done_in_the_kubeflow_ui_is_mirrored(single_user, serve):
    runs, ids = serve(single_user), {}
    for name in ("terminated", "deleted"):
        runs.submit(workflow(step("hold", HOLD)), name, kubeflow={})
        ids[name] = runs.until(working("hold"), name)["kubeflow"]["runId"]
    single_user.call("POST", f"{V2}/runs/{ids['terminated']}:terminate")
    single_user.call("DELETE", f"{V2}/runs/{ids['deleted']}")
    assert runs.wait("Cancelled", "terminated")["reason"] == "Cancelled"
    assert runs.wait("Failed", "deleted")["reason"] == "WorkflowDeleted"


def test_an_uploaded_pipeline_runs_by_name_and_version(single_user, serve):
    runs, name = serve(single_user), unique("uploaded")
    runs.submit({"kubeflowRef": {"name": name, "version": "old"}}, resources={"cpu": "30m"})
    runs.until(lambda status: status["reason"] == "PipelineNotFound")
    pipeline_id = single_user.upload(packages.v2("trouble"), name)
    runs.until(lambda status: 'has no version "old"' in status["message"])
    single_user.upload(packages.v1(), "old", pipeline_id=pipeline_id)
    assert steps(runs.wait())["score"]["resources"] == {"requests": {"cpu": "30m"}}

    single_user.upload(packages.v2("single"), "new", pipeline_id=pipeline_id)
    runs.submit({"kubeflowRef": {"name": name}}, "newest", resources={"cpu": "40m"}, cache=False)
    assert steps(runs.wait(name="newest"))["square"]["resources"] == {"requests": {"cpu": "40m"}}
    single_user.call("DELETE", f"{V2}/pipelines/{pipeline_id}?cascade=true")


def test_a_pipeline_that_is_a_kubernetes_object_runs_by_name_and_version(kube, kubernetes_native, serve):
    runs, name, namespace = serve(kubernetes_native), unique("native"), kubernetes_native.namespace
    pipeline_id = kubernetes_native.upload(packages.v2("single"), name)
    try:
        assert kube.get("Pipeline", name, namespace)
        time.sleep(1)  # Their times are whole seconds.
        kubernetes_native.upload(packages.v2("dated"), f"{name}-new", pipeline_id=pipeline_id)
        runs.submit({"kubeflowRef": {"name": name, "version": name}}, resources={"cpu": "30m"}, cache=False)
        runs.submit({"kubeflowRef": {"name": name}}, "newest")
        assert steps(runs.wait())["square"]["resources"] == {"requests": {"cpu": "30m"}}
        assert list(steps(runs.wait(name="newest"))) == ["echo"]
    finally:
        kubernetes_native.call("DELETE", f"{V2}/pipelines/{pipeline_id}?cascade=true")
