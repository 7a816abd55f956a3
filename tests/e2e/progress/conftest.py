import pytest

from tests.e2e.progress.attempts import Story


@pytest.fixture
def story(kube, namespace, runs):
    return Story(kube, namespace, runs)
