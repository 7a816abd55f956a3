"""The cluster as a user meets it: a default namespace, and every failure turned into one clear line."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from urllib3 import BaseHTTPResponse

from pipefit.api.model import Json
from pipefit.api.references import Reference
from pipefit.client.errors import (
    ClusterError,
    ClusterWarning,
    ConflictError,
    ForbiddenError,
    NotFoundError,
    UnreachableError,
)
from pipefit.kube import kinds
from pipefit.kube.blocking import BlockingKube
from pipefit.kube.errors import ApiError, LoginError
from pipefit.kube.login import Login


class Cluster(BlockingKube):
    def __init__(self, namespace: str | None, kubeconfig: str, context: str | None, timeout: float) -> None:
        try:
            super().__init__(Login(kubeconfig, context, prefer_pod=False), timeout)
        except LoginError as error:
            raise ClusterError(str(error)) from None
        self.namespace = namespace or self.login.namespace

    def path(self, kind: str, name: str | None = None, namespace: str | None = None) -> str:
        namespace = namespace or self.namespace
        if wrong := {namespace, name} & {"", ".", ".."}:
            raise ClusterError(f'"{wrong.pop()}" is not a Kubernetes name')
        return kinds.BY_NAME[kind].path(namespace, name)

    def read_reference(self, reference: Reference, namespace: str | None = None) -> Json | None:
        """None where it is absent."""
        if reference.kind not in kinds.BY_NAME:
            raise ClusterError(
                f"{reference.name} is kept by Kubeflow Pipelines; only the operator can read it"
            )
        try:
            return self.get(self.path(reference.kind, reference.name, namespace))
        except NotFoundError:
            return None

    @contextmanager
    def open(
        self, method: str, path: str, patience: float | None, body: object = None, headers: Json | None = None
    ) -> Iterator[BaseHTTPResponse]:
        try:
            with super().open(method, path, patience, body, headers) as response:
                for remark in response.headers.getlist("Warning"):
                    text = remark.partition('"')[2].removesuffix('"').replace('\\"', '"')
                    warnings.warn(text, ClusterWarning, stacklevel=2)
                yield response
        except ApiError as error:
            raise _explain(error, self.login.server, path) from None


def _explain(error: ApiError, server: str, path: str) -> ClusterError:
    status, words = error.status, " ".join(error.message.split())
    if status == 0:
        advice = "check that it is up, and that the kubeconfig and context are the right ones"
        return UnreachableError(f"cannot reach the cluster at {server} ({words}); {advice}")
    if status < 300:
        return ClusterError(f"{server} does not answer like Kubernetes; check the kubeconfig")
    if status == 401:
        return ClusterError(f"the cluster at {server} refused the credentials; log in again", status)
    if status == 403:
        denied, found, _ = words.partition(" cannot ")
        advice = "; ask the cluster's administrator for access" if found and "User" in denied else ""
        return ForbiddenError(f"{words}{advice}", status)
    for kind in (kinds.SIZE_HISTORY, kinds.SIZED_TEMPLATE, kinds.SCHEDULE, kinds.SWEEP, kinds.SIZED_RUN):
        if error.kind_is_missing and f"/{kind.plural}" in path:
            advice = "install it with `kubectl apply -k deploy`"
            return ClusterError(
                f"the cluster at {server} has no {kind.name} CRD of pipefit; {advice}", status
            )
    if status == 429 or status >= 500:
        return UnreachableError(f"the cluster at {server} could not answer: {words}", status)
    return {404: NotFoundError, 409: ConflictError}.get(status, ClusterError)(words, status)
