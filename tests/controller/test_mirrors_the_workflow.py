import json

from tests.controller.argo_stand_in import has_node
from tests.controller.runs import conditions
from tests.recordings.argo import load


def test_a_run_follows_its_workflow_to_success(runs):
    argo = runs.start("success")
    argo.show(has_node("train", "Running"))
    running = runs.wait("Running", progress="1/2")
    assert [(step["name"], step["phase"]) for step in running["steps"]] == [
        ("load", "Succeeded"),
        ("train", "Running"),
    ]

    argo.finish()
    ended = runs.wait("Succeeded", reason="Completed", progress="2/2")
    assert ended["steps"][0]["outputs"]["rows"] == "42"
    assert ended["completionTime"] == argo.recording.last["status"]["finishedAt"]
    assert conditions(ended) == {"Finished": "True", "Succeeded": "True"}
    reasons = [event["reason"] for event in runs.events(until="Completed") if event["type"] == "Normal"]
    assert reasons == ["Submitted", "Running", "Completed"]
    runs.kube.kubectl("wait", "szr/run", "-n", runs.namespace, "--for=condition=Succeeded", "--timeout=5s")


def test_a_failed_step_fails_the_run(runs):
    runs.start("failure").finish()
    ended = runs.wait("Failed", reason="StepFailed")
    assert '"train"' in ended["message"]
    assert conditions(ended) == {"Stalled": "True", "Finished": "True", "Succeeded": "False"}


def test_a_refusal_by_argo_is_named_as_one(runs):
    runs.start("strict").finish()
    assert "Strict" in runs.wait("Failed", reason="WorkflowRefused")["message"]


def test_a_wait_for_a_node_shows_as_the_reason_and_as_an_event(runs):
    runs.start("unschedulable").show(has_node("train", "Pending", "Unschedulable"))
    assert "Insufficient cpu" in runs.wait("Running", reason="Unschedulable")["message"]
    assert runs.events(until="Unschedulable")[-1]["type"] == "Warning"


def test_a_burst_of_changes_becomes_few_writes(runs):
    argo = runs.start("success")
    running = argo.recording.first(has_node("train", "Running"))["status"]
    argo.set_status(running)
    runs.wait("Running")
    since = runs.get()["metadata"]["resourceVersion"]
    for number in range(40):
        nodes = {key: node | {"message": f"change {number}"} for key, node in running["nodes"].items()}
        argo.set_status(running | {"nodes": nodes})
    runs.kube.wait_for(
        "SizedRun", "run", runs.namespace, lambda run: run["status"]["steps"][1]["message"] == "change 39"
    )
    path = runs.kube.path("SizedRun", namespace=runs.namespace)
    changes = runs.kube.send("GET", f"{path}?watch=true&timeoutSeconds=1&resourceVersion={since}").data
    assert 1 <= len(changes.splitlines()) <= 10


def test_steps_give_way_where_the_run_itself_nearly_fills_etcds_limit(runs):
    pipeline = load("loop").workflows[0] | {"metadata": {}}
    padded = {"inline": f"{json.dumps(pipeline)}\n#{'x' * 1_500_000}"}
    argo = runs.argo(runs.submit(pipeline=padded), "loop")
    ended = argo.recording.last["status"]
    outputs = {"parameters": [{"name": f"part-{number}", "value": "y" * 4000} for number in range(7)]}
    argo.finish(
        nodes={key: node | {"outputs": outputs, "inputs": {}} for key, node in ended["nodes"].items()}
    )
    steps = runs.wait("Succeeded")["steps"]
    assert any(step.get("truncated") for step in steps)


def test_metrics_count_runs_and_submissions(own_runs, serve):
    operator = serve()
    own_runs.start("success").finish()
    own_runs.wait("Succeeded")
    own_runs.create("wrong", steps={"nothing": {"cpu": 1}})
    own_runs.wait("Rejected", name="wrong")
    argo = own_runs.start("success", name="working", steps={"train": {"gpu": 2}})
    argo.show(has_node("train", "Running"))
    own_runs.wait("Running", name="working")
    own_runs.events("working", until="Running")

    phases = {
        phase: operator.metric("pipefit_runs", phase=phase)
        for phase in ("Succeeded", "Rejected", "Running", "Failed")
    }
    assert phases == {"Succeeded": 1, "Rejected": 1, "Running": 1, "Failed": 0}
    assert operator.metric("pipefit_submit_seconds_count") == 2
    assert operator.metric("pipefit_requested_gpus") == 2
    assert operator.metric("pipefit_errors_total") == 0
    assert operator.metric("pipefit_leader") == 1
