"""The client and the commands talk to the real API server and operator. Recordings stand in for Argo."""

import json

import pytest

from pipefit import Client
from tests.client.commands import Commands
from tests.controller.argo_stand_in import ArgoStandIn
from tests.harness.pipelines import arguments, dag, step, task, workflow
from tests.recordings import argo


class RecordedArgo:
    """Submits a recorded pipeline, and has the stand-in for Argo end it as the real controller did."""

    def __init__(self, kube, client):
        self._kube, self._client = kube, client

    def submit(self, scenario, **options):
        recorded = argo.load(scenario).workflows[0]
        metadata = {key: recorded["metadata"].get(key, {}) for key in ("annotations", "labels")}
        pipeline = {key: recorded[key] for key in ("apiVersion", "kind", "spec")} | {"metadata": metadata}
        return self._client.submit(json.dumps(pipeline).encode(), **options)

    def play(self, run, scenario, swap=None):
        """Jumps to the last recorded state. `swap` replaces whole strings in it."""
        name = getattr(run, "name", run)
        submitted = self._kube.wait_for_phase(name, self._client.namespace, "Submitted", "Running")
        stand_in = ArgoStandIn(
            self._kube, self._client.namespace, submitted["status"]["workflowName"], scenario
        )
        text = json.dumps(stand_in.recording.last["status"])
        for old, new in (swap or {}).items():
            text = text.replace(json.dumps(old), json.dumps(new))
        stand_in.set_status(json.loads(text))

    def finished(self, scenario, swap=None, **options):
        run = self.submit(scenario, **options)
        self.play(run, scenario, swap=swap)
        return self._client.wait(run, timeout=60)


@pytest.fixture
def client(kube, namespace, operator):
    with Client(namespace, kubeconfig=kube.kubeconfig) as client:
        yield client


@pytest.fixture
def recorded(kube, client):
    return RecordedArgo(kube, client)


@pytest.fixture
def pipefit(kube, client, capsys):
    return Commands(capsys, kube.kubeconfig, client.namespace)


@pytest.fixture
def pipeline(tmp_path):
    path = tmp_path / "My_Pipeline.yaml"
    templates = dag("main", task("load"), task("train", after=["load"])), step("load"), step("train")
    path.write_text(json.dumps(workflow(*templates, arguments=arguments(epochs="1", rate="0.1"))))
    return path


@pytest.fixture
def login_with(control_plane, kube, namespace):
    """The kubeconfig of an account that may do only this in the namespace: `sizedruns="get list"`."""

    def login(**verbs):
        rules = [
            {"apiGroups": ["", "pipefit.dev"], "resources": [k], "verbs": v.split()} for k, v in verbs.items()
        ]
        rbac = {"apiVersion": "rbac.authorization.k8s.io/v1", "metadata": {"name": "user"}}
        binding = {
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": "user"},
            "subjects": [{"kind": "ServiceAccount", "name": "default", "namespace": namespace}],
        }
        kube.create(rbac | {"kind": "Role", "rules": rules}, namespace)
        kube.create(rbac | {"kind": "RoleBinding", **binding}, namespace)
        return control_plane.account_kubeconfig("default", namespace)

    return login
