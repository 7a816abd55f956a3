from contextlib import nullcontext

import pytest

from pipefit import Refusal, Sweep
from pipefit.client.attempts.sweeps import retried_sweep
from pipefit.client.submitting import submission
from tests.starting.objects import sweep


@pytest.mark.parametrize(
    ("tried", "given", "is_refused"),
    [
        ({"cpu": 1, "limits": {"cpu": 1}}, {"memory": "1Gi", "limits": {"memory": "1Gi"}}, False),
        ({"requests": {"cpu": 1}}, {"requests": {"memory": "1Gi"}}, False),
        ({"nodeSelector": {"pool": "a"}}, {"nodeSelector": {"zone": "b"}}, False),
        ({"cpu": 1}, {"requests": {"cpu": "10m"}}, True),
        ({"requests": {"memory": "1Gi"}}, {"memory": "2Gi"}, True),
        ({"limits": {"cpu": 1}}, {"limits": {"cpu": 2}}, True),
    ],
)
def test_a_size_is_refused_only_where_the_matrix_would_override_it(monkeypatch, tried, given, is_refused):
    monkeypatch.setattr(submission, "check_object", lambda *_: None)
    failed = Sweep(sweep(matrix={"steps": {"train": [tried]}}))
    with pytest.raises(Refusal, match="the matrix sets this") if is_refused else nullcontext():
        retried_sweep(None, failed, None, steps={"train": given})
