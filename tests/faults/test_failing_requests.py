"""One operator, which must live through all of these."""

from itertools import pairwise

import pytest

from tests.faults.trial import CREATE, RELEASE, STATUS, Trial
from tests.harness.cluster import Operator
from tests.harness.kube import eventually
from tests.harness.proxy import Proxy


@pytest.fixture(scope="module")
def shared(bare_control_plane):
    with Proxy(bare_control_plane) as proxy:
        trial = Trial(bare_control_plane, proxy, Operator)
        with trial.start_operator("--request-timeout=2") as operator:
            yield trial, operator


@pytest.fixture
def lasting_operator(shared):
    return shared[1]


@pytest.fixture
def trial(shared, lasting_operator):
    yield shared[0]
    shared[0].proxy.heal()
    assert lasting_operator.metric("pipefit_errors_total", kind="internal") == 0


@pytest.mark.parametrize("answer", [429, 500, 503, "reset"])
def test_refused_requests_are_tried_again(trial, lasting_operator, answer):
    before = lasting_operator.metric("pipefit_errors_total", kind="api")
    faults = [
        trial.proxy.inject(*request, answer, times=3)
        for request in (("GET", "/configmaps/"), CREATE, STATUS, RELEASE)
    ]
    trial.add_runs(3)
    trial.settle()
    assert [fault.hits for fault in faults] == [3] * 4
    assert lasting_operator.metric("pipefit_errors_total", kind="api") > before


def test_retry_after_is_obeyed(trial):
    earlier = len(trial.proxy.seen(*CREATE))
    trial.proxy.inject(*CREATE, 429, times=2)
    trial.add_runs(1)
    trial.settle()
    creates = trial.proxy.seen(*CREATE)[earlier:]
    assert [call.status for call in creates] == [None, None, 201]
    assert all(second.time - first.time >= 1 for first, second in pairwise(creates))


@pytest.mark.parametrize("answer", [504, "reset", "hang"])
@pytest.mark.parametrize("write", [CREATE, STATUS, RELEASE], ids=["create", "status", "release"])
def test_a_write_takes_effect_and_its_reply_is_lost(trial, write, answer):
    fault = trial.proxy.inject(*write, answer, times=2, delivered=True)
    trial.add_runs(2)
    trial.settle()
    assert fault.hits == 2


def test_a_create_arrives_after_its_retry(trial):
    earlier = len(trial.proxy.seen(*CREATE))
    trial.proxy.inject(*CREATE, 3.0, times=1)
    (name,) = trial.add_runs(1)
    trial.kube.wait_for_phase(name, trial.namespace, "Submitted")
    eventually(lambda: all(call.status for call in trial.proxy.seen(*CREATE)[earlier:]))
    trial.settle()
