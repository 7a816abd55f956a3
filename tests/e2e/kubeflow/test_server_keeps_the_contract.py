import pytest

from tests.kubeflow.contract import Contract


class TestRealServer(Contract):
    @pytest.fixture
    def server(self, single_user):
        return single_user
