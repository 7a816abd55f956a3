import pytest

from tests.e2e.kubeflow.installs import Install
from tests.kubeflow.contract import Contract
from tests.kubeflow.faulty_server import FaultyServer
from tests.kubeflow.stand_in import StandIn


@pytest.fixture(scope="module")
def kube(bare_control_plane):
    return bare_control_plane.kube


@pytest.fixture(scope="module")
def server(kube):
    stand_in = StandIn(kube, namespace := kube.new_namespace())
    stand_in.multi_user = False
    with FaultyServer(stand_in.answer) as server:
        install = Install(server.endpoint, namespace)
        install.upload = stand_in.upload
        yield install


class TestStandIn(Contract):
    pass
