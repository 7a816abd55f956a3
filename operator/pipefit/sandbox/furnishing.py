"""What the sandbox puts on its control plane. Each step returns only once it has taken effect."""

import time
from collections.abc import Callable, Iterable
from typing import Any

from pipefit.api.names import API_VERSION
from pipefit.sandbox.admin import Admin, ApiError
from pipefit.sandbox.failure import SandboxError

Manifest = dict[str, Any]

_ARGO_KINDS = (
    ("Workflow", "wf", "Namespaced"),
    ("WorkflowTemplate", "wftmpl", "Namespaced"),
    ("ClusterWorkflowTemplate", "cwftmpl", "Cluster"),
)


def argo_definitions() -> list[Manifest]:
    """Schemaless CRDs under Argo's names, so that a Workflow can be stored. Nothing here runs one."""
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    return [
        {
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": f"{kind.lower()}s.argoproj.io"},
            "spec": {
                "group": "argoproj.io",
                "scope": scope,
                "names": {"kind": kind, "plural": f"{kind.lower()}s", "shortNames": [short]},
                "versions": [
                    {
                        "name": "v1alpha1",
                        "served": True,
                        "storage": True,
                        "schema": {"openAPIV3Schema": schema},
                    }
                ],
            },
        }
        for kind, short, scope in _ARGO_KINDS
    ]


def install_definitions(admin: Admin, definitions: Iterable[Manifest]) -> None:
    paths = []
    for definition in definitions:
        _create(admin, definition, "customresourcedefinitions")
        spec = definition["spec"]
        paths.append(f"/apis/{spec['group']}/{spec['versions'][0]['name']}/{spec['names']['plural']}")
    _wait("the CRDs are not served", lambda: all(map(admin.answers, paths)))


def install_policies(admin: Admin, policies: Iterable[Manifest]) -> None:
    for policy in policies:
        plural = policy["kind"].lower() + "s"
        _create(admin, policy, plural.replace("policys", "policies"))
    _wait("the admission policy is not enforced", lambda: _policy_refuses(admin))


def add_default_account(admin: Admin, namespace: str) -> None:
    """In a whole cluster the controller manager does this."""
    admin.request(
        "POST", f"/api/v1/namespaces/{namespace}/serviceaccounts", {"metadata": {"name": "default"}}
    )


def _create(admin: Admin, manifest: Manifest, plural: str) -> None:
    admin.request("POST", f"/apis/{manifest['apiVersion']}/{plural}", manifest)


def _policy_refuses(admin: Admin) -> bool:
    """The server loads policies in the background, and says so only by enforcing them."""
    size = {"requests": {"cpu": "2"}, "limits": {"cpu": "1"}}
    run = {
        "apiVersion": API_VERSION,
        "kind": "SizedRun",
        "metadata": {"name": "probe"},
        "spec": {"pipeline": {"configMapRef": {"name": "probe"}}, "resources": size},
    }
    try:
        admin.request("POST", f"/apis/{API_VERSION}/namespaces/default/sizedruns?dryRun=All", run)
    except ApiError as error:
        return "ValidatingAdmissionPolicy" in error.message
    return False


def _wait(failure: str, ready: Callable[[], bool], timeout: float = 60) -> None:
    deadline = time.monotonic() + timeout
    while not ready():
        if time.monotonic() > deadline:
            raise SandboxError(f"{failure} after {timeout:g} s")
        time.sleep(0.1)
