"""Requests to the API server, as plain JSON, with every failure turned into one clear line.

The `kubernetes` package supplies the login and the connections. Its generated methods are not used: they
differ between the releases that `kfp` allows, and convert large objects slowly.
"""

import builtins
import os
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote as escape
from urllib.parse import urlencode

import orjson

from pipefit.api.model import Json
from pipefit.api.names import API_VERSION
from pipefit.api.references import Reference
from pipefit.client.errors import (
    ClusterError,
    ClusterWarning,
    ConflictError,
    ForbiddenError,
    NotFoundError,
    UnreachableError,
)
from pipefit.client.login import log_in

PAGE_SIZE = 200

_CONNECT_SECONDS = 10
_MAX_LINE_BYTES = 8 * 2**20
_ARGO = "/apis/argoproj.io/v1alpha1"
_COLLECTIONS = {
    "ConfigMap": "/api/v1/namespaces/{}/configmaps",
    "Pod": "/api/v1/namespaces/{}/pods",
    "SizedRun": f"/apis/{API_VERSION}/namespaces/{{}}/sizedruns",
    "SizeProfile": f"/apis/{API_VERSION}/sizeprofiles",
    "WorkflowTemplate": f"{_ARGO}/namespaces/{{}}/workflowtemplates",
    "ClusterWorkflowTemplate": f"{_ARGO}/clusterworkflowtemplates",
}

Query = Mapping[str, object]


class Cluster:
    def __init__(
        self,
        namespace: str | None = None,
        *,
        kubeconfig: str | os.PathLike[str] | None = None,
        context: str | None = None,
        request_timeout: float = 60,
    ) -> None:
        from kubernetes.client.rest import RESTClientObject

        self._login, default_namespace = log_in(kubeconfig, context)
        self._login.connection_pool_maxsize = 32
        self._connections = RESTClientObject(self._login).pool_manager
        self._request_timeout = request_timeout
        self.namespace = namespace or default_namespace
        self.server: str = self._login.host.rstrip("/")

    def close(self) -> None:
        self._connections.clear()

    def path(self, kind: str, name: str | None = None, namespace: str | None = None) -> str:
        collection = _COLLECTIONS[kind].format(_segment(namespace or self.namespace))
        return collection if name is None else f"{collection}/{_segment(name)}"

    def get(self, path: str, query: Query | None = None) -> Json:
        return self.request("GET", path, query=query)

    def list(self, path: str, selector: str | None = None, page_size: int = PAGE_SIZE) -> builtins.list[Json]:
        items: builtins.list[Json] = []
        query: dict[str, object] = {"labelSelector": selector, "limit": page_size}
        while True:
            page = self.get(path, query)
            items += page.get("items") or ()
            query["continue"] = page["metadata"].get("continue")
            if not query["continue"]:
                return items

    def read_reference(self, reference: Reference, namespace: str | None = None) -> Json | None:
        """None where it is absent."""
        if reference.kind not in _COLLECTIONS:
            raise ClusterError(
                f"{reference.name} is kept by Kubeflow Pipelines; only the operator can read it"
            )
        try:
            return self.get(self.path(reference.kind, reference.name, namespace))
        except NotFoundError:
            return None

    def request(self, method: str, path: str, body: Json | None = None, query: Query | None = None) -> Json:
        """A PATCH is a merge patch."""
        with self._open(method, path, body, query, self._request_timeout) as response:
            data = response.read()
        try:
            return dict(orjson.loads(data))
        except (ValueError, TypeError):
            raise ClusterError(
                f"{self.server} does not answer like Kubernetes; check the kubeconfig"
            ) from None

    def lines(self, path: str, query: Query, patience: float | None) -> Iterator[bytes]:
        """The lines of a watch or a log as they arrive. `patience` is how long it may stay silent."""
        with self._open("GET", path, None, query, patience) as response:
            rest = b""
            for chunk in response.stream(2**16):
                *complete, rest = (rest + chunk).split(b"\n")
                yield from complete
                if len(rest) > _MAX_LINE_BYTES:
                    yield rest
                    rest = b""
            if rest:
                yield rest

    @contextmanager
    def _open(
        self, method: str, path: str, body: Json | None, query: Query | None, patience: float | None
    ) -> Iterator[Any]:
        import urllib3

        headers = {"User-Agent": "pipefit"}
        headers |= {auth["key"]: auth["value"] for auth in self._login.auth_settings().values()}
        if body is not None:
            headers["Content-Type"] = f"application/{'merge-patch+' if method == 'PATCH' else ''}json"
        given = urlencode({name: value for name, value in (query or {}).items() if value is not None})
        # Nothing is sent twice unless it is a read, or the server said that it was too busy to take it.
        retries = urllib3.Retry(3, connect=0, read=int(method == "GET"), other=0, redirect=0)
        try:
            response = self._connections.request(
                method,
                f"{self.server}{path}{'?' if given else ''}{given}",
                body=None if body is None else orjson.dumps(body),
                headers=headers,
                preload_content=False,
                retries=retries.new(allowed_methods=None, raise_on_status=False, raise_on_redirect=False),
                timeout=urllib3.Timeout(connect=min(_CONNECT_SECONDS, self._request_timeout), read=patience),
            )
            try:
                if response.status >= 300:
                    raise self._error(response.status, response.read(), path)
                for remark in response.headers.getlist("Warning"):
                    text = remark.partition('"')[2].removesuffix('"').replace('\\"', '"')
                    warnings.warn(text, ClusterWarning, stacklevel=2)
                yield response
            finally:
                if not response.isclosed():
                    response.close()
                response.release_conn()
        except urllib3.exceptions.HTTPError as error:
            raise UnreachableError(
                f"cannot reach the cluster at {self.server} ({_cause(error)}); check that it is up, and "
                "that the kubeconfig and context are the right ones"
            ) from None

    def _error(self, status: int, data: bytes, path: str) -> ClusterError:
        try:
            answer = dict(orjson.loads(data))
        except (ValueError, TypeError):
            answer = {}
        words = " ".join(str(answer.get("message") or f"HTTP status {status}").split())
        if status == 401:
            return ClusterError(f"the cluster at {self.server} refused the credentials; log in again", status)
        if status == 403:
            denied, found, _ = words.partition(" cannot ")
            advice = "; ask the cluster's administrator for access" if found and "User" in denied else ""
            return ForbiddenError(f"{words}{advice}", status)
        if status == 404 and "/sizedruns" in path and not (answer.get("details") or {}).get("name"):
            advice = "install it with `kubectl apply -k deploy`"
            return ClusterError(
                f"the cluster at {self.server} has no SizedRun CRD of pipefit; {advice}", status
            )
        if status == 429 or status >= 500:
            return UnreachableError(f"the cluster at {self.server} could not answer: {words}", status)
        return {404: NotFoundError, 409: ConflictError}.get(status, ClusterError)(words, status)


def _segment(name: str) -> str:
    if name in ("", ".", ".."):
        raise ClusterError(f'"{name}" is not a Kubernetes name')
    return escape(name, safe="")


def _cause(error: BaseException) -> str:
    """The innermost error, which is the only one in plain words: "Connection refused"."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    return getattr(error, "strerror", None) or str(error) or type(error).__name__
