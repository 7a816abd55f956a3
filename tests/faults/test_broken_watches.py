"""Faults of the watches, and what /readyz and /healthz say of them."""

import pytest

from tests.faults.trial import ELECTED
from tests.harness.cluster import ACCOUNT, SYSTEM_NAMESPACE
from tests.harness.kube import eventually

SHORT_WATCHES = "--watch-timeout=2"


def probes(operator):
    return {"ready": operator.probe("/readyz") == 200, "alive": operator.probe("/healthz") == 200}


def wait_for_probes(operator, **expected):
    eventually(lambda: probes(operator) == expected, 60, lambda: probes(operator))


def test_a_silent_stall_is_noticed_and_ends_by_itself(trial):
    operator = trial.start_operator(SHORT_WATCHES)
    trial.submitted(trial.add_runs(2))
    trial.proxy.stall_watches()
    trial.end_workflows()
    trial.add_runs(2)
    trial.settle()
    wait_for_probes(operator, ready=True, alive=True)


def test_the_probes_fail_while_nothing_answers_and_recover(trial):
    operator = trial.start_operator(SHORT_WATCHES)
    trial.submitted(trial.add_runs(2))
    trial.proxy.inject("GET|WATCH", "", "hang")
    trial.proxy.stall_watches()
    wait_for_probes(operator, ready=False, alive=True)
    trial.end_workflows()
    trial.add_runs(2)
    wait_for_probes(operator, ready=False, alive=False)
    trial.proxy.heal()
    trial.settle()
    wait_for_probes(operator, ready=True, alive=True)


@pytest.mark.parametrize("answer", [429, 503])
def test_lists_and_watches_are_refused_for_a_while(trial, answer):
    operator = trial.start_operator()
    trial.submitted(trial.add_runs(2))
    trial.proxy.inject("GET|WATCH", "/(sizedruns|workflows)$", answer)
    trial.proxy.expire_watches()
    eventually(lambda: len(trial.proxy.seen("GET", "/sizedruns$")) > 4)
    assert probes(operator) == {"ready": False, "alive": True}
    trial.end_workflows()
    trial.add_runs(2)
    trial.proxy.heal()
    trial.settle()
    wait_for_probes(operator, ready=True, alive=True)


def test_a_410_with_deletions_in_the_gap(trial):
    kube, namespace = trial.kube, trial.namespace
    operator = trial.start_operator()
    deleted, robbed, recreated, _ = trial.submitted(trial.add_runs(4))
    limits = {"limits": [{"type": "Container", "max": {"cpu": "100m"}}]}
    kube.create(
        {"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "tiny"}, "spec": limits}, namespace
    )
    (unblocked,) = trial.add_runs(1)
    kube.wait_for_phase(unblocked, namespace, "Rejected")

    assert trial.proxy.stall_watches()
    kube.delete("LimitRange", "tiny", namespace)
    trial.delete_run(deleted)
    trial.delete_run(recreated)
    trial.add_run(recreated)
    trial.force_out_workflow(robbed)
    trial.end_workflows()
    assert trial.status(unblocked)["phase"] == "Rejected"

    trial.proxy.expire_watches()
    trial.settle()
    assert trial.status(robbed)["reason"] == "WorkflowDeleted"
    eventually(lambda: operator.metric("pipefit_runs") == 4)


def test_the_api_server_is_killed_in_a_burst(trial):
    cluster = trial.cluster
    cluster.clear_lease()
    operator = trial.start_operator(ELECTED, kubeconfig=cluster.account_kubeconfig())
    trial.submitted(trial.add_runs(2))
    trial.add_runs(20)
    cluster.api_server.kill()
    try:
        wait_for_probes(operator, ready=False, alive=True)
    finally:
        cluster.start_api_server()
    trial.add_runs(2)
    trial.settle()
    wait_for_probes(operator, ready=True, alive=True)


def test_a_rotated_token(trial):
    kube, cluster = trial.kube, trial.cluster

    def issue(secret):
        """A token that is void once the Secret that it is bound to has gone."""
        manifest = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": secret}}
        kube.create(manifest, SYSTEM_NAMESPACE)
        bound = {"apiVersion": "v1", "kind": "Secret", "name": secret}
        token = kube.token(ACCOUNT, SYSTEM_NAMESPACE, boundObjectRef=bound)
        return cluster.write_kubeconfig(trial.namespace, {"token": token}, trial.proxy.server)

    operator = trial.start_operator(SHORT_WATCHES, kubeconfig=issue(f"{trial.namespace}-old"))
    trial.submitted(trial.add_runs(2))
    kube.delete("Secret", f"{trial.namespace}-old", SYSTEM_NAMESPACE)
    eventually(lambda: trial.proxy.seen("WATCH", "/sizedruns", 401))
    wait_for_probes(operator, ready=False, alive=True)
    trial.end_workflows()
    trial.add_runs(2)

    issue(f"{trial.namespace}-new")
    trial.settle()
    wait_for_probes(operator, ready=True, alive=True)
