"""The real operator and API server, with the stand-in for Kubeflow. Tests share them, one after the other."""

from contextlib import ExitStack

import pytest

from tests.controller.runs import Runs
from tests.harness.cluster import Operator
from tests.harness.kube import eventually
from tests.kubeflow.faulty_server import FaultyServer
from tests.kubeflow.metadata_server import metadata_server
from tests.kubeflow.stand_in import StandIn
from tests.recordings.kubeflow import load


class Bench(Runs):
    def __init__(self, cluster, token_file, stack):
        super().__init__(cluster.kube)
        self.token_file, self._cluster = token_file, cluster
        # The single-user install's own, and not the one that the operator serves.
        self.kubeflows_namespace = self.kube.new_namespace()
        self.kubeflow = StandIn(self.kube, self.kubeflows_namespace)
        self.server = stack.enter_context(FaultyServer(self.kubeflow.answer))
        self._store = stack.enter_context(metadata_server(self.kubeflow.metadata_answer))
        self._start_operator()
        stack.callback(lambda: self.operator.kill())

    def create(self, name="run", scenario="single", **spec):
        self.kubeflow.scenario = scenario
        return super().create(name, **load(scenario).spec | spec)

    def crash(self):
        self.operator.kill()
        self._start_operator()

    def all_workflows(self):
        return self.kube.list("Workflow", self.namespace)

    def reset(self):
        self.server.heal()
        self.server.answer = self.kubeflow.answer
        self.kubeflow.token = "first"
        self.token_file.write_text("first\n")
        self.kube.request("DELETE", self.kube.path("SizedRun", None, self.namespace))
        eventually(lambda: not self.kube.list("SizedRun", self.namespace), 60)
        self.kube.request("DELETE", self.kube.path("Workflow", None, self.namespace))
        self.kubeflow.reset()
        self.server.requests.clear()

    def _start_operator(self):
        self.operator = Operator(
            self._cluster,
            f"--namespace={self.namespace}",
            f"--kubeflow-endpoint={self.server.endpoint}",
            f"--kubeflow-token-file={self.token_file}",
            f"--kubeflow-metadata-address={self._store}",
            f"--kubeflow-namespace={self.kubeflows_namespace}",
            # An unanswered request is waited out for three times this.
            "--request-timeout=1.5",
        )
        self.operator.wait_ready()


@pytest.fixture(scope="session")
def shared_bench(bare_control_plane, tmp_path_factory):
    with ExitStack() as stack:
        yield Bench(bare_control_plane, tmp_path_factory.mktemp("kubeflow") / "token", stack)


@pytest.fixture
def bench(shared_bench):
    shared_bench.reset()
    yield shared_bench
    assert "Traceback" not in shared_bench.operator.output()
