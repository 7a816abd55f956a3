"""What the checks ask of the cluster. Whatever the login may not see raises ForbiddenError."""

from contextlib import suppress
from enum import StrEnum
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from pipefit.api.manifests.installation import Right
from pipefit.api.model import Json
from pipefit.client.cluster import Cluster
from pipefit.client.errors import ClusterError, ForbiddenError
from pipefit.kube.kind import Kind

_DEPLOYMENT = Kind("Deployment", "apps")
_USUAL_NAMESPACES = ("pipefit-system", "argo", "kubeflow")
_REVIEWS = "/apis/authorization.k8s.io/v1"


class Verdict(StrEnum):
    OK = "ok"
    # Something optional is not there, or works only in part.
    LIMITED = "limited"
    BROKEN = "broken"
    UNKNOWN = "unknown"


class Finding(NamedTuple):
    verdict: Verdict
    # With the way out.
    detail: str


class Deployment:
    """The first container of a Deployment."""

    def __init__(self, deployment: Json) -> None:
        metadata, pod = deployment["metadata"], deployment["spec"]["template"]["spec"]
        self.namespace, self.title = metadata["namespace"], f"{metadata['namespace']}/{metadata['name']}"
        self.labels: Json = deployment["spec"]["template"]["metadata"]["labels"]
        self.account: str = pod.get("serviceAccountName", "default")
        self.ready: int = deployment.get("status", {}).get("readyReplicas", 0)
        self._container = pod["containers"][0]
        self._words = [*self._container.get("command", ()), *self._container.get("args", ())]
        self.tag: str = self._container["image"].partition("@")[0].rpartition("/")[2].partition(":")[2]

    def has(self, switch: str) -> bool:
        return bool({switch, f"{switch}=true"} & {*self._words})

    def flag(self, name: str, variable: str = "") -> list[str]:
        """Its values, whether they are written with `=` or apart, or else those of the variable."""
        parts = [
            part for word in self._words for part in (word.split("=", 1) if word.startswith("-") else [word])
        ]
        given = [value for flag, value in pairwise(parts) if flag in name.split()]
        return given or [
            one["value"]
            for one in self._container.get("env", ())
            if one["name"] == variable and one.get("value")
        ]


class Inspector:
    def __init__(self, cluster: Cluster) -> None:
        self.cluster, self.namespace = cluster, cluster.namespace

    def served(self, path: str) -> Json | None:
        try:
            return self.cluster.get(path)
        except ClusterError as error:
            if error.status != 404:
                raise
            return None

    def deployments(self, *labels: tuple[str, str]) -> list[Deployment]:
        """Those whose pods have one of these labels. Argo's manifests put none on the Deployment itself."""
        seen, refusal = self._readable_deployments
        found = [one for one in seen if one.labels.items() & labels]
        if refusal and not found:
            raise refusal
        return found

    @cached_property
    def _readable_deployments(self) -> tuple[list[Deployment], ForbiddenError | None]:
        try:
            return list(map(Deployment, self.cluster.items(_DEPLOYMENT.path()))), None
        except ForbiddenError as refusal:
            seen: list[Deployment] = []
            for namespace in dict.fromkeys((*_USUAL_NAMESPACES, self.namespace)):
                with suppress(ForbiddenError):
                    seen += map(Deployment, self.cluster.items(_DEPLOYMENT.path(namespace)))
            return seen, refusal

    @property
    def operators(self) -> list[Deployment]:
        return self.deployments(("app.kubernetes.io/name", "pipefit"))

    @property
    def operator(self) -> Deployment | None:
        """The one that serves this namespace."""
        for one in self.operators:
            served = " ".join(one.flag("--namespace -n", "PIPEFIT_NAMESPACE")).replace(",", " ").split()
            if not served or self.namespace in served:
                return one
        return None

    def may(self, account_namespace: str, account: str, right: Right) -> bool:
        attributes = right.attributes(self.namespace)
        groups = [
            "system:authenticated",
            "system:serviceaccounts",
            f"system:serviceaccounts:{account_namespace}",
        ]
        spec = {
            "user": f"system:serviceaccount:{account_namespace}:{account}",
            "groups": groups,
            "resourceAttributes": attributes,
        }
        # A namespace's administrator may ask about that namespace.
        path = (
            f"namespaces/{self.namespace}/localsubjectaccessreviews"
            if "namespace" in attributes
            else "subjectaccessreviews"
        )
        return bool(self.cluster.request("POST", f"{_REVIEWS}/{path}", {"spec": spec})["status"]["allowed"])
