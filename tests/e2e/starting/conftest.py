import pytest

from tests.client.commands import Commands


@pytest.fixture
def pipefit(kube, namespace, capsys):
    return Commands(capsys, kube.kubeconfig, namespace)
