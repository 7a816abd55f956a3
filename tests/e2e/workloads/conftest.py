import pytest

from tests.e2e.progress.attempts import Story


@pytest.fixture
def pipefit(kube, namespace, runs):
    """Runs the command against the test's namespace, and returns what it printed."""
    return Story(kube, namespace, runs).pipefit
