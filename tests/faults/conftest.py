import pytest

from tests.faults.trial import Trial
from tests.harness.proxy import Proxy


@pytest.fixture
def trial(bare_control_plane, start_operator):
    with Proxy(bare_control_plane) as proxy:
        yield Trial(bare_control_plane, proxy, start_operator)
