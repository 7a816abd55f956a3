import uuid
from dataclasses import replace

import pytest

from tests.harness.kube import eventually
from tests.kubeflow import interruptions
from tests.kubeflow.interruptions import CREATION
from tests.recordings.kubeflow import reply


def assert_one_run(bench):
    status = bench.wait("Submitted")
    assert list(bench.kubeflow.runs) == [status["kubeflow"]["runId"]]
    eventually(lambda: [one["metadata"]["name"] for one in bench.all_workflows()] == [status["workflowName"]])
    bench.wait_for_workflow(status, lambda workflow: not workflow["spec"].get("suspend"))
    assert status["attempt"] == 1
    return status


@pytest.mark.parametrize("interruption", interruptions.ALL, ids=lambda case: case.__name__)
def test_an_interrupted_creation_gives_one_run(bench, interruption):
    interruption(bench.server, bench.create, bench.crash)
    assert_one_run(bench)


def test_a_request_that_is_still_under_way_is_waited_for(bench):
    bench.server.inject(*CREATION, "reset", times=1)
    bench.create()
    [request] = eventually(lambda: bench.server.seen("POST", "/runs"))
    run_id = request.body["run_id"]
    eventually(lambda: len(bench.server.seen("GET", run_id)) > 1)
    bench.kubeflow.answer(request)
    assert assert_one_run(bench)["kubeflow"]["runId"] == run_id
    assert len(bench.server.seen("POST", "/runs")) == 1


def test_a_workflow_without_a_run_is_held_and_then_replaced_under_a_new_id(bench):
    bench.kubeflow.storing_fails = "run-repeated"
    bench.create()
    [orphan] = eventually(lambda: [one for one in bench.all_workflows() if one["spec"].get("suspend")])
    bench.kubeflow.storing_fails = None
    status = assert_one_run(bench)
    assert status["kubeflow"]["runId"] != orphan["metadata"]["labels"]["pipeline/runid"]


def test_an_abandoned_id_is_not_used_again_after_a_pause(bench):
    bench.kubeflow.storing_fails = "run-repeated"
    bench.create()
    [orphan] = eventually(bench.all_workflows)
    bench.edit(suspend=True)
    assert "kubeflow" not in bench.wait("Pending", reason="Suspended")
    bench.kubeflow.storing_fails = None
    bench.edit(suspend=False)
    assert assert_one_run(bench)["kubeflow"]["runId"] != orphan["metadata"]["labels"]["pipeline/runid"]


@pytest.mark.parametrize("meanwhile", ["suspended", "ended", "deleted"])
def test_a_run_that_arrives_late_is_removed_whatever_has_become_of_its_sized_run(bench, meanwhile):
    bench.server.inject(*CREATION, (429, "later"), times=1)
    status = bench.submit()
    late, _ = bench.server.seen("POST", "/runs")
    if meanwhile == "deleted":
        bench.kube.delete("SizedRun", "run", bench.namespace)
        bench.kube.wait_gone("SizedRun", "run", bench.namespace)
    elif meanwhile == "ended":
        bench.kubeflow.play(status)
        bench.wait("Succeeded")
    else:
        bench.edit(suspend=True)
        bench.crash()
    others = replace(late, body=late.body | {"run_id": str(uuid.uuid4())})
    assert [bench.kubeflow.answer(one)[0] for one in (others, late)] == [200, 200]
    left = {others.body["run_id"]} | (set() if meanwhile == "deleted" else {status["kubeflow"]["runId"]})
    eventually(lambda: {one["metadata"]["labels"]["pipeline/runid"] for one in bench.all_workflows()} == left)
    assert bench.kubeflow.runs.keys() == left


def test_a_workflow_that_was_held_during_an_outage_goes_on_after_it(bench):
    bench.server.inject(*CREATION, "reset", delivered=True)
    bench.server.inject("GET", "/runs/", (503, "no healthy upstream"))
    bench.create()
    eventually(lambda: [one for one in bench.all_workflows() if one["spec"].get("suspend")])
    bench.server.heal()
    assert_one_run(bench)


def test_a_run_that_cannot_be_stored_is_rejected_and_leaves_no_workflow(bench):
    bench.kubeflow.storing_fails = "run-unstorable"
    bench.create()
    assert "Error 1366" in bench.wait("Rejected", reason="InvalidPipeline")["message"]
    assert bench.all_workflows() == []
    bench.kubeflow.storing_fails = None
    bench.kubeflow.play(bench.submit("later"))
    bench.wait("Succeeded", "later")
    assert [one.body["display_name"] for one in bench.server.seen("POST", "/runs")] == ["run", "later"]


@pytest.mark.parametrize(
    ("exchange", "words"),
    [("invalid-pipeline", "schema version 2.1.0"), ("invalid-parameter", "requires type")],
)
def test_a_refusal_is_shown_in_kubeflows_words(bench, exchange, words):
    bench.server.inject(*CREATION, reply(exchange))
    bench.create()
    status = bench.wait("Rejected", reason="SubmissionRefused")
    assert words in status["message"]
    assert "kubeflow" not in status


def test_an_account_that_kubeflow_does_not_list_is_refused_with_the_setting_to_change(bench):
    # Not recorded: no server that was run checks accounts. The words are those that KFP's own tests expect.
    bench.server.inject(*CREATION, (400, {"message": 'Failed: service account "own" is not allowed'}))
    bench.create()
    message = bench.wait("Rejected", reason="SubmissionRefused")["message"]
    assert message.startswith("spec.serviceAccountName: ") and "ALLOWEDSERVICEACCOUNTS" in message


def test_a_refusal_is_shown_without_the_servers_stack_trace(bench):
    # Not recorded, since it would name the folders in which the server was built.
    words = (
        'Internal error: compiling DAG "root": artifact iterator not implemented yet\nFailed to compile job\n'
        "example.org/util.Wrap\n\t/src/error.go:361\nruntime.goexit\n\t/go/asm_amd64.s:1771\n"
        "Failed to generate the ExecutionSpec\nruntime.goexit\n\t/go/asm_amd64.s:1771"
    )
    bench.server.inject(*CREATION, (500, {"code": 13, "message": words}))
    bench.create()
    message = bench.wait("Rejected")["message"]
    assert message.endswith(
        "yet Failed to compile job Failed to generate the ExecutionSpec; correct the pipeline"
    )


@pytest.mark.parametrize("answer", [reply("no-such-route"), (404, "<html>"), (200, {}), (200, "<html>")])
def test_only_kubeflows_own_word_shows_that_a_run_is_gone(bench, answer):
    bench.server.inject(*CREATION, "reset", delivered=True)
    fault = bench.server.inject("GET", "/runs/", answer)
    bench.create()
    eventually(lambda: fault.hits > 1)
    # Not the words of the lost reply, which is all that an absent run would show.
    assert "no answer" not in bench.wait("Pending", reason="KubeflowUnavailable")["message"]
    bench.server.heal()
    assert_one_run(bench)
    assert len(bench.server.seen("POST", "/runs")) == 1


def test_deleting_a_run_waits_for_a_request_that_is_under_way(bench):
    bench.server.inject(*CREATION, "reset")
    bench.create()
    [request] = eventually(lambda: bench.server.seen("POST", "/runs"))
    bench.kube.delete("SizedRun", "run", bench.namespace)
    eventually(lambda: bench.server.seen("DELETE", request.body["run_id"]))
    bench.kubeflow.answer(request)
    bench.kube.wait_gone("SizedRun", "run", bench.namespace)
    assert (bench.kubeflow.runs, bench.all_workflows()) == ({}, [])


def test_a_record_that_lands_without_a_workflow_is_deleted_at_the_end_and_with_the_sized_run(bench):
    bench.server.inject(*CREATION, (429, "later"), times=1)
    status, runs = bench.submit(), bench.kubeflow.runs
    late, wanted = (one.body for one in bench.server.seen("POST", "/runs"))
    assert status["abandonedRunIds"] == [late["run_id"]]
    gone = {"metadata": {"name": "gone", "namespace": bench.namespace}}
    record = {"scenario": "single", "workflow": gone, "sent": late}
    # The stand-in's ML Metadata answers for the last.
    runs |= {late["run_id"]: record, wanted["run_id"]: runs.pop(wanted["run_id"])}
    bench.kubeflow.play(status)
    bench.wait("Succeeded")
    assert list(runs) == [wanted["run_id"]]
    runs[late["run_id"]] = record
    bench.kube.delete("SizedRun", "run", bench.namespace)
    bench.kube.wait_gone("SizedRun", "run", bench.namespace)
    assert runs == {}
