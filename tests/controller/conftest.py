import pytest

from tests.controller.runs import Runs


@pytest.fixture
def runs(kube, namespace, operator):
    """Served by the standing operator."""
    return Runs(kube, namespace)


@pytest.fixture
def own_runs(bare_control_plane):
    """Served by nobody until the test calls `serve`. There is no admission policy."""
    return Runs(bare_control_plane.kube)


@pytest.fixture
def serve(bare_control_plane, own_runs, start_operator):
    return lambda *flags, **options: start_operator(
        bare_control_plane, "-n", own_runs.namespace, *flags, **options
    )
