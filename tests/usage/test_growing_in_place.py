"""When a running step gets more memory: the rule, and the trend that the sampler gives it."""

import asyncio
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipefit.api.timestamps import timestamp
from pipefit.monitoring.sampler import Sampler
from pipefit.runtime.cache import Key
from pipefit.sizing.in_place import Headroom, Trend

MI, KEY = 2**20, Key("team", "run")


@pytest.mark.parametrize(
    ("used", "rate", "ceiling", "is_automatic", "wanted"),
    [
        (89, 0, 1000, False, None),
        (91, 0, 1000, False, 125),
        (91, -5, 1000, False, 125),
        (95, 0, 1000, True, None),
        (97, 0, 1000, True, 125),
        (29, 1, 1000, False, None),
        (60, 1, 1000, False, 150),
        (60, 50, 1000, False, 250),
        (60, 50, 110, False, 110),
        (99, 50, 100, False, None),
    ],
)
def test_what_a_step_with_100_mebibytes_gets(used, rate, ceiling, is_automatic, wanted):
    room = Headroom(100 * MI, ceiling * MI, is_automatic)
    assert room.wanted(Trend(used * MI, rate * MI)) == (wanted and wanted * MI)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(
    st.integers(MI, 2**40), st.integers(MI, 2**41), st.floats(0, 1), st.floats(-(2**35), 2**35), st.booleans()
)
def test_a_limit_only_rises_and_never_above_the_ceiling(limit, ceiling, share, rate, is_automatic):
    wanted = Headroom(limit, ceiling, is_automatic).wanted(Trend(int(share * limit), rate))
    assert wanted is None or limit < wanted <= ceiling


class MetricsStandIn:
    """Gives a sampler one pod's readings, and keeps the times that it woke the run."""

    def __init__(self):
        self.woken = []
        self._sampler = Sampler(
            SimpleNamespace(get=self._get, may_write=lambda: True), None, 1e-4, self.woken.append
        )
        self._sampler.follow(KEY, "workflow", 0, dict)

    def wanted(self, limit):
        due = self._sampler.short_of_memory(KEY, {"pod": Headroom(limit * MI, 4096 * MI)})
        return due["pod"] // MI if due else None

    def read(self, second, used):
        metadata = {"name": "pod", "labels": {"workflows.argoproj.io/workflow": "workflow"}}
        main = {"name": "main", "usage": {"cpu": "1", "memory": f"{used}Mi"}}
        self._answers = [
            {"items": [{"metadata": metadata, "timestamp": timestamp(1000 + second), "containers": [main]}]}
        ]
        with pytest.raises(asyncio.CancelledError):
            asyncio.run(self._sampler.run())

    async def _get(self, path):
        if not self._answers:
            raise asyncio.CancelledError
        return self._answers.pop()


@pytest.fixture
def metrics():
    stand_in = MetricsStandIn()
    assert stand_in.wanted(100) is None
    return stand_in


def test_the_trend_is_that_of_the_last_two_readings_and_wakes_the_run(metrics):
    metrics.read(0, 10)
    metrics.read(15, 20)
    metrics.woken.clear()
    metrics.read(30, 30)
    assert (metrics.wanted(100), metrics.woken) == (None, [])
    metrics.read(60, 60)
    assert (metrics.wanted(100), metrics.woken) == (150, [KEY])
    # The metrics API gives the same reading until it has a new one.
    metrics.read(60, 60)
    assert metrics.wanted(100) == 150
    metrics.read(75, 60)
    assert metrics.wanted(100) is None


def test_a_first_reading_has_no_trend(metrics):
    metrics.read(0, 85)
    assert metrics.wanted(100) is None


def test_one_jump_earns_one_growth(metrics):
    metrics.read(0, 10)
    metrics.read(15, 85)
    assert (metrics.wanted(100), metrics.wanted(250)) == (250, None)


@pytest.mark.parametrize("interval", [15, 30])
def test_a_steady_climb_stays_below_a_limit_that_follows_it_late(metrics, interval):
    limit = 256
    for second in range(interval, 250, interval):
        assert 2 * second < limit
        metrics.read(second - 15, 2 * (second - 15))
        limit = metrics.wanted(limit) or limit
    assert 500 < limit < 1000
