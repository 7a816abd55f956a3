"""A small client for tests: plain dictionaries in and out, objects addressed by kind."""

import time
import uuid
from urllib.parse import urlencode

import yaml

from pipefit.kube.errors import ApiError
from pipefit.sandbox.install import add_default_account
from tests.harness.programs import PINNED

__all__ = ["ApiError", "Kube", "eventually"]


def eventually(look, timeout=30, describe=None):
    """The first true value of `look()`."""
    deadline, pause = time.monotonic() + timeout, 0.02
    while not (seen := look()):
        assert time.monotonic() < deadline, f"not so after {timeout} s: {describe() if describe else seen!r}"
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)
    return seen


class Kube:
    def __init__(self, admin, kubeconfig):
        self.request = admin.request
        self.send = admin.send
        self.kubeconfig = kubeconfig
        self._admin = admin
        self._kinds = {}

    def path(self, kind, name=None, namespace=None, subresource=None):
        if kind not in self._kinds:
            eventually(lambda: kind in self._discover(), 10, lambda: f"the server has no kind {kind}")
        root, plural, namespaced = self._kinds[kind]
        scope = f"namespaces/{namespace}" if namespaced and namespace else None
        return "/".join(part for part in (root, scope, plural, name, subresource) if part)

    def create(self, manifest, namespace=None, dry_run=False):
        path = self.path(manifest["kind"], None, namespace or manifest["metadata"].get("namespace"))
        return self.request("POST", path + ("?dryRun=All" if dry_run else ""), manifest)

    def apply(self, manifest, namespace=None):
        metadata = manifest["metadata"]
        path = self.path(manifest["kind"], metadata["name"], namespace or metadata.get("namespace"))
        query = "?fieldManager=tests&force=true"
        return self.request("PATCH", path + query, manifest, "application/apply-patch+yaml")

    def get(self, kind, name, namespace=None):
        """None where there is no such object."""
        try:
            return self.request("GET", self.path(kind, name, namespace))
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    def list(self, kind, namespace=None, labels="", fields=""):
        query = urlencode({"labelSelector": labels, "fieldSelector": fields})
        return self.request("GET", f"{self.path(kind, None, namespace)}?{query}")["items"]

    def patch(self, kind, name, namespace, patch, subresource=None):
        """A dictionary is a merge patch, a list a JSON patch."""
        style = "merge" if isinstance(patch, dict) else "json"
        path = self.path(kind, name, namespace, subresource)
        return self.request("PATCH", path, patch, f"application/{style}-patch+json")

    def delete(self, kind, name, namespace=None):
        return self.request("DELETE", self.path(kind, name, namespace))

    def wait_for(self, kind, name, namespace=None, until=lambda found: True, timeout=30):
        """The object, once it exists and `until(object)` holds. A key that is not there yet means not yet."""

        def look():
            found = self.get(kind, name, namespace)
            try:
                return found if found and until(found) else None
            except LookupError:
                return None

        def describe():
            found = self.get(kind, name, namespace)
            return f"{kind} {name}: {found.get('status', 'no status') if found else 'absent'}"

        return eventually(look, timeout, describe)

    def wait_for_phase(self, name, namespace, *phases, timeout=30):
        """The SizedRun, once its status answers its latest spec with one of these phases."""

        def reached(run):
            status = run["status"]
            return status["observedGeneration"] == run["metadata"]["generation"] and status["phase"] in phases

        return self.wait_for("SizedRun", name, namespace, reached, timeout)

    def wait_gone(self, kind, name, namespace=None, timeout=30):
        eventually(
            lambda: not self.get(kind, name, namespace), timeout, lambda: f"{kind} {name} is still there"
        )

    def new_namespace(self, name=None):
        name = name or f"test-{uuid.uuid4().hex[:10]}"
        self.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
        add_default_account(self._admin, name)
        return name

    def token(self, account, namespace, **spec):
        path = self.path("ServiceAccount", account, namespace, "token")
        return self.request("POST", path, {"spec": {"expirationSeconds": 86400, **spec}})["status"]["token"]

    def kubectl(self, *arguments, input=None, check=True):
        """`input` is text, a manifest or a list of manifests."""
        if isinstance(input, dict | list):
            input = yaml.safe_dump_all(input if isinstance(input, list) else [input])
        return PINNED.run("kubectl", f"--kubeconfig={self.kubeconfig}", *arguments, input=input, check=check)

    def _discover(self):
        groups = self.request("GET", "/apis")["groups"]
        for root in ["/api/v1", *(f"/apis/{group['preferredVersion']['groupVersion']}" for group in groups)]:
            try:
                resources = self.request("GET", root)["resources"]
            except ApiError:  # A group whose CRD is just coming or going.
                continue
            for resource in resources:
                if "/" not in resource["name"]:
                    self._kinds.setdefault(resource["kind"], (root, resource["name"], resource["namespaced"]))
        return self._kinds
