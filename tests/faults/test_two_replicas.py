"""Each replica has a proxy of its own, which shows who wrote."""

import os
import signal
from datetime import UTC, datetime

import pytest

from tests.faults.trial import ELECTED, LONG, WRITE
from tests.harness.cluster import SYSTEM_NAMESPACE
from tests.harness.kube import eventually
from tests.harness.proxy import Proxy


def lease(trial):
    return trial.kube.get("Lease", "pipefit", SYSTEM_NAMESPACE)["spec"]


def leads(operator):
    return operator.metric("pipefit_leader") == 1


@pytest.fixture
def replicas(trial):
    """The leader, which uses `trial.proxy`, and the standby."""
    trial.cluster.clear_lease()
    with Proxy(trial.cluster) as proxy:
        leader = trial.start_operator(ELECTED)
        eventually(lambda: leads(leader))
        standby = trial.start_operator(
            ELECTED, kubeconfig=trial.cluster.account_kubeconfig(server=proxy.server)
        )
        trial.submitted(trial.add_runs(2))
        assert (standby.probe("/healthz"), leads(standby), proxy.seen(*WRITE)) == (200, False, [])
        yield leader, standby


def test_the_standby_takes_over_within_20_seconds_of_the_leaders_death(trial, replicas):
    leader, standby = replicas
    trial.add_runs(10)
    leader.kill()
    died = datetime.now(UTC)
    trial.end_workflows()
    trial.add_runs(2)
    eventually(lambda: leads(standby))
    takeover = (datetime.fromisoformat(lease(trial)["acquireTime"]) - died).total_seconds()
    print(f"takeover after {takeover:.1f} s")
    assert takeover < 20
    trial.settle()


def test_a_leader_that_is_stopped_hands_over_without_the_lease_running_out(trial, replicas):
    leader, standby = replicas
    holder = lease(trial)["holderIdentity"]
    trial.add_runs(10)
    assert leader.stop(grace=30) == 0
    assert lease(trial)["holderIdentity"] != holder
    trial.settle()
    assert leads(standby)


@pytest.mark.skipif(not LONG, reason="waits for a Lease to run out; set PIPEFIT_LONG_FAULTS=1")
def test_a_frozen_leader_writes_nothing_when_it_wakes(trial, replicas):
    leader, standby = replicas
    os.kill(leader.pid, signal.SIGSTOP)
    trial.add_runs(4)
    trial.settle()
    assert leads(standby)

    # It wakes to news of four runs without a status, whose Workflows have come and gone.
    written, asked = len(trial.proxy.seen(*WRITE)), len(trial.proxy.seen("GET", "/leases/"))
    os.kill(leader.pid, signal.SIGCONT)
    eventually(lambda: len(trial.proxy.seen("GET", "/leases/")) > asked + 2)
    assert (leads(leader), len(trial.proxy.seen(*WRITE))) == (False, written)

    standby.stop()
    trial.add_runs(2)
    trial.settle()
