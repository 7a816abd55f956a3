import pytest

from pipefit import Client
from tests.client.commands import Commands


@pytest.fixture
def client(kube, namespace):
    with Client(namespace, kubeconfig=kube.kubeconfig) as client:
        yield client


@pytest.fixture
def pipefit(kube, namespace, capsys):
    return Commands(capsys, kube.kubeconfig, namespace)
