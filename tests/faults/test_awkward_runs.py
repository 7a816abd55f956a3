import base64
import gzip
import json

from tests.faults.trial import STATUS, Trial
from tests.harness.kube import eventually


def packed(content):
    return {"pipeline.gz": base64.b64encode(gzip.compress(content)).decode()}


def huge_pipeline(steps):
    """Within the limits of a package, slow to size, and in the end larger than etcd holds."""
    container = {"image": "busybox", "command": ["echo", "x" * 300]}
    templates = [{"name": f"step-{n}", "container": container} for n in range(steps)]
    main = {"name": "main", "dag": {"tasks": [{"name": t["name"], "template": t["name"]} for t in templates]}}
    spec = {"entrypoint": "main", "templates": [main, *templates]}
    return json.dumps({"apiVersion": "argoproj.io/v1alpha1", "kind": "Workflow", "spec": spec}).encode()


def test_a_run_is_deleted_and_created_again_under_the_same_name(trial):
    trial.start_operator()
    trial.submitted([trial.add_run("again", "Failed")])
    trial.advance_workflows()
    trial.kube.wait_for_phase("again", trial.namespace, "Running")
    trial.delete_run("again")

    # This one goes while its first status is on the way, which must not land on its successor.
    late = trial.proxy.inject(*STATUS, 1.0, times=1)
    trial.add_run("again", "Failed")
    eventually(lambda: late.hits)
    trial.delete_run("again")
    trial.add_run("again", "Succeeded")
    trial.settle()
    assert trial.proxy.seen(*STATUS, 409)


def test_a_terminating_namespace_is_let_go_and_disturbs_no_other(trial):
    kube = trial.kube
    doomed = Trial(trial.cluster, trial.proxy, None)
    operator = trial.start_operator(f"--namespace={doomed.namespace}")
    working = doomed.submitted(doomed.add_runs(2))
    # The namespace begins to terminate between this run's creation and its Workflow's.
    outage = trial.proxy.inject("POST", f"/{doomed.namespace}/workflows$", 503)
    doomed.add_run("late", ends=None)
    eventually(lambda: outage.hits)
    kube.delete("Namespace", doomed.namespace)
    events = kube.path("Event", None, doomed.namespace) + "?dryRun=All"
    eventually(lambda: kube.send("POST", events, {"metadata": {"name": "probe"}}).status == 403)
    trial.proxy.heal()
    status = kube.wait_for_phase("late", doomed.namespace, "Pending")["status"]
    assert status["reason"] == "SubmissionBlocked"
    assert "being terminated" in status["message"]

    # What the namespace controller would do. It can finish only if no finalizer is left behind.
    for name in working:
        doomed.delete_run(name)
    kube.delete("SizedRun", "late", doomed.namespace)
    trial.add_runs(2)
    doomed.settle()
    trial.settle()
    assert operator.probe("/readyz") == 200


def test_huge_and_broken_pipelines_do_not_hold_up_healthy_runs(trial):
    operator = trial.start_operator()
    trial.add_pipeline("huge", binaryData=packed(huge_pipeline(8000)))
    trial.add_pipeline("expands", binaryData=packed(b" " * 50_000_000))
    trial.add_pipeline("broken", data={"pipeline.yaml": "spec: [unclosed"})
    causes = {"huge": "etcd holds", "expands": "more than 8 MiB", "broken": "line 1"}
    for name in causes:
        trial.add_run(name, ends=None, pipeline=name)
    healthy = trial.submitted(trial.add_runs(3))

    for name, cause in causes.items():
        status = trial.kube.wait_for_phase(name, trial.namespace, "Rejected", timeout=90)["status"]
        assert (status["reason"], cause in status["message"]) == ("InvalidPipeline", True), status["message"]
    # By order and not by the clock: they were created after the huge one, and answered before it.
    answered = [call.path.split("/")[-2] for call in trial.proxy.seen(*STATUS)]
    assert max(map(answered.index, healthy)) < answered.index("huge")
    assert operator.probe("/readyz") == 200
    trial.settle()
