"""What the sandbox puts on its control plane. Each step returns only once it has taken effect."""

import time
from collections.abc import Callable, Iterable

from pipefit.api.model import Json
from pipefit.api.names import API_VERSION
from pipefit.kube import kinds
from pipefit.kube.blocking import BlockingKube
from pipefit.kube.errors import ApiError
from pipefit.kube.kind import Kind
from pipefit.sandbox.process import SandboxError

_ARGO_KINDS = {
    kinds.WORKFLOW: "wf",
    kinds.WORKFLOW_TEMPLATE: "wftmpl",
    kinds.CLUSTER_WORKFLOW_TEMPLATE: "cwftmpl",
}


def argo_definitions() -> list[Json]:
    """Schemaless CRDs under Argo's names, so that a Workflow can be stored. Nothing here runs one."""
    return [schemaless_definition(kind, short) for kind, short in _ARGO_KINDS.items()]


def schemaless_definition(kind: Kind, *short_names: str) -> Json:
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{kind.plural}.{kind.group}"},
        "spec": {
            "group": kind.group,
            "scope": "Namespaced" if kind.namespaced else "Cluster",
            "names": {"kind": kind.name, "plural": kind.plural, "shortNames": list(short_names)},
            "versions": [{"name": kind.version, "served": True, "storage": True, "schema": schema}],
        },
    }


def answers(admin: BlockingKube, *paths: str) -> bool:
    try:
        return all(list(admin.lines(path, {}, patience=60)) for path in paths)
    except ApiError:
        return False


def install_definitions(admin: BlockingKube, definitions: Iterable[Json]) -> None:
    specs = [_create(admin, definition)["spec"] for definition in definitions]
    paths = [f"/apis/{s['group']}/{s['versions'][0]['name']}/{s['names']['plural']}" for s in specs]
    _wait("the CRDs are not served", lambda: answers(admin, *paths))


def install_policies(admin: BlockingKube, policies: Iterable[Json]) -> None:
    for policy in policies:
        _create(admin, policy)
    _wait("the admission policy is not enforced", lambda: _policy_refuses(admin))


def add_default_account(admin: BlockingKube, namespace: str) -> None:
    """In a whole cluster the controller manager does this."""
    admin.request("POST", kinds.SERVICE_ACCOUNT.path(namespace), {"metadata": {"name": "default"}})


def _create(admin: BlockingKube, manifest: Json) -> Json:
    return admin.request("POST", Kind(manifest["kind"], *manifest["apiVersion"].split("/")).path(), manifest)


def _policy_refuses(admin: BlockingKube) -> bool:
    """The server loads policies in the background, and says so only by enforcing them."""
    size = {"requests": {"cpu": "2"}, "limits": {"cpu": "1"}}
    run = {
        "apiVersion": API_VERSION,
        "kind": "SizedRun",
        "metadata": {"name": "probe"},
        "spec": {"pipeline": {"configMapRef": {"name": "probe"}}, "resources": size},
    }
    try:
        admin.request("POST", kinds.SIZED_RUN.path("default") + "?dryRun=All", run)
    except ApiError as error:
        return "ValidatingAdmissionPolicy" in error.message
    return False


def _wait(failure: str, ready: Callable[[], bool], timeout: float = 60) -> None:
    deadline = time.monotonic() + timeout
    while not ready():
        if time.monotonic() > deadline:
            raise SandboxError(f"{failure} after {timeout:g} s")
        time.sleep(0.1)
