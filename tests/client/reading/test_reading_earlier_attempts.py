"""What is left of earlier attempts is shown as theirs, and what is gone is said to be."""

import pytest

from pipefit import Client, ClusterError, Run, to_dataframe
from pipefit.cli.output.run_view import step_remarks
from pipefit.client.attempts.earlier import attempt_of
from pipefit.client.logs import follow_logs
from tests.client.changing.test_retrying_and_resizing import started
from tests.client.reading.test_reading_logs import StandInKubelet
from tests.results.readings import run_of

NOT_KEPT = "a retry did not keep it, so its pod of attempt 1 is gone"


def test_an_attempt_is_read_from_status_then_from_its_workflow_and_then_is_gone(
    pipefit, client, kube, recorded
):
    first = recorded.finished("failure", name="a")
    client.rerun("a")
    recorded.play(started(kube, client, 2), "success")
    client.rerun(client.wait("a", timeout=30))
    started(kube, client, 3)

    assert client.get("a", attempt=2).succeeded
    assert ["Cause:", "Edit"] in pipefit("get", "a", "--attempt", 2).rows
    assert client.get("a", attempt=1).as_dict()["steps"] == first.as_dict()["steps"]
    assert f"its pod {first.step('train').pod_name} is" in pipefit("logs", "a", "train", "--attempt", 1).error
    assert pipefit("get", "a", "--attempt", 4).error == "there is no attempt 4: run a has attempts 1 to 3"

    kube.delete("Workflow", first.workflow_name, client.namespace)
    shown = pipefit("get", "a", "--attempt", 1).out
    assert "Failed (StepFailed)" in shown and "the steps of attempt 1 are gone with its Workflow" in shown
    assert "gone with its Workflow" in pipefit("logs", "a", "--attempt", 1).error


def test_the_pod_of_a_retry_is_not_read_for_the_attempt_before(pipefit, client, kube, recorded, login_with):
    def reads(reader):
        """There are no pods here, so a log that was asked for is that of a pod which is gone."""
        return {line.step: line.text.startswith("its pod") for line in reader.logs("a", attempt=1)}

    first = recorded.finished("failure", name="a")
    client.retry("a")
    started(kube, client, 2)
    assert reads(client) == {"load": True, "train": False}
    assert NOT_KEPT in pipefit("logs", "a", "train", "--attempt", 1, "-f").error

    ended = {"phase": "Failed", "finishedAt": first.status["completionTime"]}
    kube.patch("Workflow", first.workflow_name, client.namespace, {"status": ended})
    assert client.wait("a", timeout=30).step("load").kept_from == 1
    kubeconfig = login_with(sizedruns="get", **{"pods/log": "get"})
    with Client(client.namespace, kubeconfig=kubeconfig) as restricted:
        assert reads(restricted) == {"load": True, "train": False}

    client.rerun("a")
    started(kube, client, 3)
    left = client.get("a", attempt=1)
    assert [(step.name, step.kept_from) for step in left.steps] == [("load", None)]
    assert "the steps that it did not keep are gone" in left.missing()[0]


def test_an_old_attempt_is_forgotten_and_none_gets_a_later_ones_parameters():
    history = [{"attempt": number, "partHashes": {"work": "other"}} for number in range(11, 1, -1)]
    status = {"attempt": 12, "history": history}
    run = Run({"metadata": {"name": "a"}, "spec": {"parameters": {"epochs": 9}}, "status": status})
    with pytest.raises(ClusterError, match="attempt 1 is no longer kept: run a has attempts 2 to 12"):
        attempt_of(None, run, 1)
    earlier = attempt_of(None, run, 2)
    assert earlier.parameters == {} and "parameters are not shown" in earlier.warnings[0]


def changed(attempt=1, cause="Created", **step):
    manifest = run_of("single").manifest
    manifest["status"]["steps"][0] |= step
    return Run(manifest | {"status": manifest["status"] | {"attempt": attempt, "cause": cause}})


@pytest.mark.parametrize(
    ("later", "logs"), [({"attempt": 2}, 2), ({"tries": 2}, 2), ({"attempt": 2, "keptFrom": 1}, 1)]
)
def test_following_reads_a_new_pod_of_the_same_name(later, logs):
    kubelet = StandInKubelet()
    kubelet.lines = lambda *_: [b"2026-01-01T00:00:01.000000000Z hello"]
    assert len([*follow_logs(kubelet, [changed(), changed(**later)], None, None)]) == logs


def test_what_befell_a_step_is_shown_in_the_tree_and_the_dataframe():
    fallback = {"position": 2, "reason": "NoRoom", "message": "it found no node"}
    befell = {"keptFrom": 1, "growths": ["1Gi", "2Gi"], "preemptions": ["node lost"], "fallback": fallback}
    run = changed(2, "Retry", resources={"limits": {"memory": "2Gi"}}, **befell)

    assert step_remarks(run.step("train")) == (
        "kept from attempt 1; raised to 1Gi, 2Gi while it ran; 1 preemption (node lost); "
        "fallback size 2, because it found no node"
    )
    assert run.grown_sizes()["train"]["limits"] == {"memory": "2Gi"}
    expected = befell | {"cause": "Retry", "fallback": 2, "fallbackReason": "NoRoom"}
    assert to_dataframe(run, long=True).iloc[0][[*expected]].to_dict() == expected
    assert expected.keys().isdisjoint(to_dataframe(changed(), long=True).columns)
