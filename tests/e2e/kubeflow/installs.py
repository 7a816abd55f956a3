"""The real installs of Kubeflow Pipelines that the settings name, and an operator for one of them."""

import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urlencode

import urllib3

from pipefit.backends.kubeflow.api import V2
from tests.e2e.cluster import setting
from tests.e2e.operators import ProcessOperator
from tests.harness.cluster import ACCOUNT, SYSTEM_NAMESPACE, shipped
from tests.harness.kube import eventually
from tests.kubeflow.faulty_server import Request

AUDIENCE = "pipelines.kubeflow.org"
METADATA_ADDRESS = setting("KUBEFLOW_METADATA_ADDRESS")


class NoKubeflow(Exception):
    pass


@dataclass
class Install:
    endpoint: str
    # Where its pipelines run: its own namespace, or in multi-user mode a profile's.
    namespace: str
    # Of a user who may do anything in Kubeflow. None in single-user mode.
    token: str | None = None

    def answer(self, request, **content):
        headers = {"Authorization": f"Bearer {request.token}"} if request.token else {}
        content = content or {"json": request.body}
        url = self.endpoint + request.target
        reply = urllib3.request(request.verb, url, headers=headers, timeout=60, retries=False, **content)
        return reply.status, reply.json()

    def ask(self, verb, target, body=None, **content):
        return self.answer(Request(verb, target, self.token, body), **content)

    def call(self, verb, target, body=None, **content):
        status, answer = self.ask(verb, target, body, **content)
        assert status == 200, answer
        return answer

    def run(self, status):
        """Kubeflow's view of a SizedRun's attempt, or None."""
        code, answer = self.ask("GET", f"{V2}/runs/{status['kubeflow']['runId']}")
        assert code in (200, 404), answer
        return answer if code == 200 else None

    def runs_in(self, experiment_id):
        return self.call("GET", f"{V2}/runs?experiment_id={experiment_id}").get("runs", [])

    def upload(self, text, name, namespace=None, pipeline_id=None):
        """A new pipeline, whose first version has the same name, or with `pipeline_id` a new version."""
        query = {"name": name, "namespace": namespace, "pipelineid": pipeline_id}
        target = f"{V2}/pipelines/upload{'_version' if pipeline_id else ''}"
        target += "?" + urlencode({key: value for key, value in query.items() if value})
        return self.call("POST", target, fields={"uploadfile": ("pipeline.yaml", text)})["pipeline_id"]


def single_user():
    if not (endpoint := setting("KUBEFLOW_ENDPOINT")):
        raise NoKubeflow("PIPEFIT_E2E_KUBEFLOW_ENDPOINT does not name a single-user Kubeflow Pipelines")
    return Install(endpoint, setting("KUBEFLOW_NAMESPACE", "kubeflow"))


def kubernetes_native():
    if not (endpoint := setting("KUBEFLOW_NATIVE_ENDPOINT")):
        raise NoKubeflow(
            "PIPEFIT_E2E_KUBEFLOW_NATIVE_ENDPOINT does not name a single-user Kubeflow Pipelines that stores "
            "its pipelines as Kubernetes objects"
        )
    return Install(endpoint, setting("KUBEFLOW_NAMESPACE", "kubeflow"))


def multi_user(kube):
    endpoint, profile = setting("KUBEFLOW_MULTI_USER_ENDPOINT"), setting("KUBEFLOW_PROFILE")
    if not (endpoint and profile):
        raise NoKubeflow(
            "PIPEFIT_E2E_KUBEFLOW_MULTI_USER_ENDPOINT and PIPEFIT_E2E_KUBEFLOW_PROFILE do not name a "
            "multi-user Kubeflow Pipelines and a namespace in which it can run pipelines"
        )
    name, rbac = "pipefit-e2e-user", "rbac.authorization.k8s.io"
    rule = {"apiGroups": [AUDIENCE], "resources": ["*"], "verbs": ["*"]}
    binding = {
        "roleRef": {"apiGroup": rbac, "kind": "ClusterRole", "name": name},
        "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": profile}],
    }
    kube.apply({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name}}, profile)
    for kind, body in (("ClusterRole", {"rules": [rule]}), ("ClusterRoleBinding", binding)):
        kube.apply({"apiVersion": f"{rbac}/v1", "kind": kind, "metadata": {"name": name}, **body})
    return Install(endpoint, profile, kube.token(name, profile, audiences=[AUDIENCE]))


def operator_token(kube):
    """What deploy/components/kubeflow projects into the operator's pod."""
    for manifest in shipped("deploy/components/kubeflow/rbac.yaml"):
        kube.apply(manifest)
    return kube.token(ACCOUNT, SYSTEM_NAMESPACE, audiences=[AUDIENCE])


class _Operator(ProcessOperator):
    def kill(self):
        self._process.kill()


@contextmanager
def operator_for(kube, install, folder, **settings):
    """A process that serves the install's namespace. The SizedRuns there are deleted afterwards."""
    token_file = folder / "token" if install.token else None
    usual = {
        "namespace": install.namespace,
        "kubeflow_endpoint": install.endpoint,
        "kubeflow_namespace": install.namespace,
        "kubeflow_token_file": token_file,
        "kubeflow_metadata_address": METADATA_ADDRESS,
    }
    with _Operator(kube, folder, **usual | settings) as operator:
        if token_file:
            token_file.write_text(operator_token(kube))
        try:
            yield operator
        finally:
            kube.request("DELETE", kube.path("SizedRun", None, install.namespace))
            eventually(lambda: not kube.list("SizedRun", install.namespace), 120, operator.output)


def unique(prefix):
    return f"{prefix}-{uuid.uuid4().hex[:8]}"
