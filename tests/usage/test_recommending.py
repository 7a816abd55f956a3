import random

import pytest

import pipefit
from pipefit.api.history import Measurement
from pipefit.sizing.learning.recommending import suggest_size

MI = 2**20


def recommended(*peaks):
    return pipefit.recommend_memory([(peak * MI, 60) for peak in peaks]) / MI


def suggested(*measurements):
    return {
        name: found.amount for name, found in suggest_size([Measurement(**m) for m in measurements]).items()
    }


def test_it_is_cautious_on_few_measurements():
    assert [recommended(*[4000] * count) for count in (1, 3, 10, 100)] == [5620, 4980, 4208, 4208]
    assert recommended(100, 4000, 100) > 4000


def test_a_rare_outlier_does_not_size_all_the_others():
    assert recommended(*[1000] * 60, 8000, *[1000] * 39) == 1148
    assert recommended(*[1000, 1000, 8000] * 33) > 8000


def test_it_follows_a_step_that_grows_or_shrinks():
    assert recommended(*[1000] * 97, *[3000] * 3) > 3000
    assert recommended(*[3000] * 95, *[1000] * 5) < 1200
    growing = [1000 * 1.2**run for run in range(30)]
    assert all(growing[run] < recommended(*growing[:run]) < 1.3 * growing[run] for run in range(4, 30))


def test_any_history_gives_a_size_near_its_peaks():
    for seed in range(200):
        draw = random.Random(seed)
        history = [
            (draw.lognormvariate(20, 2), draw.choice([0, 1, 9999])) for _ in range(draw.randint(1, 130))
        ]
        peaks = [peak for peak, _ in history]
        assert min(peaks) < pipefit.recommend_memory(history) < 3 * max(peaks) + 33 * MI, seed


@pytest.mark.parametrize("history", [[], [(-1, 1)], [(float("nan"), 1)], [(1, float("inf"))]])
def test_a_history_that_says_nothing_is_refused(history):
    with pytest.raises(ValueError, match="at least one pair of bytes and seconds"):
        pipefit.recommend_memory(history)


def test_a_kill_teaches_a_floor():
    usual, killed = [{"peak_memory": "100Mi"}] * 50, {"peak_memory": "400Mi", "basis": "Killed"}
    assert suggested(*usual) == {"memory": "134Mi"}
    assert suggested(*usual, killed) == {"memory": "500Mi"}
    assert suggested(*usual, killed, {"peak_memory": "410Mi"}) == {"memory": "500Mi"}
    assert suggested(*usual, killed, *usual[:2]) == {"memory": "500Mi"}
    assert suggested(*usual, killed, *usual[:3]) == {"memory": "134Mi"}


def test_samples_get_a_wider_margin_and_page_cache_never_raises_a_limit():
    assert suggested(*[{"peak_memory": "1000Mi", "basis": "Sampled"}] * 10) == {"memory": "1658Mi"}
    assert suggested({"peak_memory": "1Gi", "basis": "UpperBound", "limit": "1Gi"}) == {"memory": "1Gi"}


def test_cpu_covers_the_usual_try():
    assert suggested(*[{"cpu": "2000m"}] * 19, {"cpu": "9000m"}) == {"cpu": "2.3"}
    assert suggested({"cpu": "1m"}) == {"cpu": "50m"}
