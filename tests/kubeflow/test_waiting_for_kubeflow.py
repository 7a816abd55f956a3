import asyncio
import os

import pytest

from pipefit.backends.kubeflow.api import KubeflowApi, KubeflowError
from tests.harness.kube import eventually
from tests.kubeflow.faulty_server import FaultyServer
from tests.kubeflow.interruptions import CREATION
from tests.recordings.kubeflow import reply


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ((503, "no healthy upstream"), "answered 503: no healthy upstream"),
        ((302, "<a>log in</a>"), "--kubeflow-endpoint answered 302"),
        ("hang", "timed out"),
    ],
)
def test_a_run_waits_until_kubeflow_answers(bench, answer, words):
    bench.server.inject(".*", ".", answer)
    bench.create()
    assert words in bench.wait("Pending", reason="KubeflowUnavailable")["message"]
    bench.server.heal()
    bench.wait("Submitted")


def test_a_silent_kubeflow_holds_up_one_worker_at_a_time():
    async def ask(endpoint):
        api = KubeflowApi(endpoint, None, 0.5)
        with pytest.raises(KubeflowError):
            await api.get("/first")
        failures = await asyncio.gather(api.get("/probe"), api.post("/spared", {}), return_exceptions=True)
        await api.close()
        return failures

    with FaultyServer(None) as server:
        server.inject(".*", ".", "hang")
        assert [failure.had_no_effect for failure in asyncio.run(ask(server.endpoint))] == [False, True]
        assert server.seen("POST", "/spared") == []


def test_a_working_run_is_followed_through_an_outage(bench):
    status = bench.submit(scenario="terminated")
    bench.server.refuse_connections()
    try:
        bench.kubeflow.play(status, "working")
        assert bench.wait("Running", reason="Running")["steps"][0]["phase"] == "Running"
        bench.edit(cancel=True)
        bench.wait("Running", reason="KubeflowUnavailable")
    finally:
        bench.server.listen()
    bench.wait("Running", reason="Cancelling")


def test_a_rotated_token_is_picked_up(bench):
    bench.kubeflow.token = "second"
    bench.create()
    message = bench.wait("Pending", reason="KubeflowUnavailable")["message"]
    assert "answered 401" in message and "--kubeflow-token-file" in message
    bench.token_file.unlink()
    eventually(lambda: "cannot read" in bench.get()["status"]["message"])
    bench.token_file.write_text("second")
    bench.wait("Submitted")


@pytest.mark.parametrize(
    ("resource", "advice"), [("experiments", "the rules of"), ("serviceaccounts", "verb `use`")]
)
def test_missing_rights_are_named(bench, resource, advice):
    status, body = reply("forbidden")
    words = body["message"].replace("Resource:experiments", f"Resource:{resource}")
    bench.server.inject(*CREATION, (status, {"message": words}))
    bench.create()
    assert advice in bench.wait("Pending", reason="KubeflowUnavailable")["message"]
    bench.server.heal()
    bench.wait("Submitted")
    assert len(bench.all_workflows()) == 1


def test_deleting_goes_on_when_kubeflow_is_back(bench):
    bench.submit()
    fault = bench.server.inject("DELETE", ".", (500, {"message": "the database is down"}))
    bench.kube.delete("SizedRun", "run", bench.namespace)
    eventually(lambda: fault.hits > 1)
    assert bench.get()
    bench.server.heal()
    bench.kube.wait_gone("SizedRun", "run", bench.namespace)
    assert bench.kubeflow.runs == {}


@pytest.mark.skipif(
    not os.environ.get("PIPEFIT_LONG_FAULTS"), reason="takes five minutes; set PIPEFIT_LONG_FAULTS=1"
)
@pytest.mark.timeout(600)
def test_deleting_gives_up_on_a_kubeflow_that_stays_down(bench):
    status = bench.submit()
    bench.server.inject(".*", ".", "reset")
    bench.kube.delete("SizedRun", "run", bench.namespace)
    bench.kube.wait_gone("SizedRun", "run", bench.namespace, timeout=400)
    [event] = [one for one in bench.events(until="LeftBehind") if one["reason"] == "LeftBehind"]
    assert status["kubeflow"]["runId"] in event["message"]
