import pytest

from tests.client.conftest import client, pipefit, recorded  # noqa: F401
from tests.commands.conftest import pipefit as offline  # noqa: F401
from tests.starting.objects import answered


class Applied:
    """One object under the standing operator."""

    def __init__(self, kube, namespace, made):
        self._kube, self._namespace, self._made = kube, namespace, kube.create(made, namespace)
        self._address = (made["kind"], made["metadata"]["name"], namespace)

    def edit(self, **spec):
        self._kube.patch(*self._address, {"spec": spec})

    def wait(self, until=lambda status: True, **fields):
        return answered(self._kube, self._namespace, self._made, until, **fields)

    def events(self, reason):
        fields = f"involvedObject.kind={self._made['kind']},reason={reason}"
        return [event["message"] for event in self._kube.list("Event", self._namespace, fields=fields)]


@pytest.fixture
def apply(kube, namespace, operator):
    return lambda made: Applied(kube, namespace, made)
