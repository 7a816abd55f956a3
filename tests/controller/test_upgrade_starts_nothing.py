"""Runs as earlier releases stored them, under today's CRD, admission policy, operator and commands."""

import pytest

from pipefit.api.checks.parsing import parse_profile
from pipefit.api.definition import definition_hash
from pipefit.api.reasons import Phase
from pipefit.api.status.run import SizedRunStatus
from tests.client.commands import Commands
from tests.controller.runs import Runs, conditions
from tests.controller.stored import RELEASES, Restored
from tests.harness.cluster import Cluster
from tests.kubeflow.faulty_server import FaultyServer
from tests.kubeflow.stand_in import StandIn

# What these waited for is there after the upgrade, so each goes ahead.
PASSING_WAITS = {"ArgoNotInstalled", "SubmissionBlocked", "KubeflowUnavailable", "Submitting"}

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name.split(".jsonl")[0])


@pytest.fixture(scope="module")
def cluster():
    """Its own, since the profiles and nodes of other tests would change what the runs are told."""
    with Cluster() as started:
        yield started


@pytest.fixture
def runs(cluster):
    return Runs(cluster.kube)


@pytest.fixture
def kubeflow(cluster):
    stand_in = StandIn(cluster.kube, "kubeflow")
    stand_in.server = FaultyServer(stand_in.answer)
    with stand_in.server:
        yield stand_in


@pytest.fixture
def stored(release, runs, kubeflow):
    return Restored(release, runs, kubeflow)


def lasting(status):
    """Without what answers a generation. A pod's name holds a hash of its Workflow's, which was replaced."""
    conditions = [entry | {"observedGeneration": 0} for entry in status["conditions"]]
    steps = [step | {"podName": None} for step in status.get("steps", [])]
    return status | {"observedGeneration": 0, "conditions": conditions, "steps": steps}


def attempts_with_workflows(runs):
    labels = (found["metadata"]["labels"] for found in runs.kube.list("Workflow", runs.namespace))
    return sorted((one.get("pipefit.dev/run", ""), one.get("pipefit.dev/attempt", "")) for one in labels)


def requested(kubeflow):
    bodies = (request.body for request in kubeflow.server.seen("POST", "/runs"))
    return sorted(body["display_name"] for body in bodies)


@each_release
def test_stored_runs_open_whole(cluster, runs, stored, capsys):
    pipefit = Commands(capsys, cluster.kubeconfig, runs.namespace)
    for name, status in stored.statuses.items():
        assert SizedRunStatus.model_validate(status).manifest() == status
        run = runs.get(name)
        assert run["status"] == status
        shown = pipefit("get", name, "-o", "wide")
        assert shown.status == 0 and status["phase"] in shown.out
        assert all(step["name"] in shown.out for step in status.get("steps", []))
        if "definitionHash" in status and "UpdatePending" not in conditions(status):
            assert definition_hash(run["spec"]) == status["definitionHash"], name
    for profile in stored.all("SizeProfile"):
        spec = cluster.kube.get("SizeProfile", profile["metadata"]["name"])["spec"]
        assert spec == profile["spec"]
        assert parse_profile(spec).manifest().keys() == spec.keys()


@each_release
def test_no_attempt_starts_again_and_working_ones_are_followed(
    cluster, runs, stored, kubeflow, start_operator, tmp_path
):
    phases = {status["phase"] for status in stored.statuses.values()}
    assert phases >= {"Running", "Succeeded", "Failed", "Rejected"}
    due = {
        name: status
        for name, status in stored.statuses.items()
        if status["phase"] == Phase.PENDING and status["reason"] in PASSING_WAITS
    }
    unchanged = {name: status for name, status in stored.statuses.items() if name not in due}
    # A Workflow that Kubeflow made for an unconfirmed request has yet to be given its labels.
    attempts = [one for one in attempts_with_workflows(runs) if one[0]] + [(name, "1") for name in due]
    known_ids = set(kubeflow.runs)
    (tmp_path / "token").write_text(kubeflow.token)
    flags = (f"--kubeflow-endpoint={kubeflow.server.endpoint}", f"--kubeflow-token-file={tmp_path / 'token'}")
    operator = start_operator(cluster, "-n", runs.namespace, *flags)

    requests = []
    for name, status in due.items():
        now = runs.wait("Submitted", name, attempt=1)
        assert now["definitionHash"] == status.get("definitionHash", now["definitionHash"])
        if status.get("kubeflow", {}).get("runId") in known_ids:
            assert now["kubeflow"] == status["kubeflow"]
        elif "kubeflow" in now:
            requests.append(name)
    # An edit that defines nothing makes the operator answer for each run, even those it would leave alone.
    for name in unchanged:
        runs.edit(name, workflowTTLSeconds=2**31 - 1)
    for name, status in unchanged.items():
        assert lasting(runs.wait(name=name)) == lasting(status), name
    assert (attempts_with_workflows(runs), requested(kubeflow)) == (sorted(attempts), sorted(requests))

    for ending in stored.all("Ending"):
        if recording := ending["argoRecording"]:
            runs.argo(unchanged[ending["name"]], recording).finish()
        else:
            kubeflow.play(unchanged[ending["name"]])
    for ending in stored.all("Ending"):
        name, status = ending["name"], runs.wait(name=ending["name"], **ending["status"])
        if status["phase"] == Phase.SUBMITTED:  # An edit had been waiting.
            attempts.append((name, "2"))
            requests += [f"{name} (attempt 2)"] if "kubeflow" in status else []
    assert (attempts_with_workflows(runs), requested(kubeflow)) == (sorted(attempts), sorted(requests))
    assert "Traceback" not in operator.output()
