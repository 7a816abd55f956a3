"""The one login of the operator, the client and the sandbox, with credentials that may rotate.

They are read again when they are old and when the API server refuses them. The server never changes.
"""

from __future__ import annotations

import asyncio
import os
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from yarl import URL

from pipefit.kube.credentials import Credentials, trusting
from pipefit.kube.errors import LoginError
from pipefit.kube.kubeconfig import Kubeconfig

if TYPE_CHECKING:
    from aiohttp import ClientHandlerType, ClientMiddlewareType, ClientRequest, ClientResponse, ClientSession

_SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
_LEAST_SECONDS_BETWEEN_READS = 0.5


class Login:
    def __init__(self, kubeconfig: str | None, context: str | None = None, prefer_pod: bool = True) -> None:
        """Without `prefer_pod`, a pod's account is the last resort, as it is for kubectl."""
        given = kubeconfig or os.environ.get("KUBECONFIG")
        paths = given or os.path.expanduser("~/.kube/config")  # noqa: PTH111 - a pod may have no home.
        config = Kubeconfig(paths, context)
        wants_file = kubeconfig or context or (not prefer_pod and (given or config.files))
        in_pod = "KUBERNETES_SERVICE_HOST" in os.environ and not wants_file
        if not (in_pod or config.files):
            raise LoginError(
                f"no cluster is configured: {paths} does not exist; set KUBECONFIG or --kubeconfig, "
                "or start a local one with `pipefit sandbox`"
            )
        self._read = _service_account if in_pod else config.read
        self._current, self._read_at = self._read(), time.time()
        self._reading = threading.Lock()
        self.server, self.namespace = self._current.server, self._current.namespace

    def credentials(self, refused: Credentials | None = None) -> Credentials:
        """It may block on a plugin. `refused` are those that have just got a 401."""
        with self._reading:
            if self._is_due(refused):
                with suppress(LoginError):  # The file may be in the middle of being replaced.
                    if (fresh := self._read()).server == self.server:
                        self._current = fresh
                self._read_at = time.time()
            return self._current

    def session(
        self, *middlewares: ClientMiddlewareType, responses: type[ClientResponse] | None = None
    ) -> ClientSession:
        """It applies the credentials, the proxy and the TLS name to every request."""
        import aiohttp  # Slow to import, and the commands do without it.

        return aiohttp.ClientSession(
            # An idle connection may have been dropped silently on the way, so none is kept for long.
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=5),
            headers={"User-Agent": "pipefit", "Accept-Encoding": "identity"},
            middlewares=(*middlewares, self._authorize),
            response_class=responses or aiohttp.ClientResponse,
        )

    def _is_due(self, refused: Credentials | None = None) -> bool:
        # By the wall clock, which goes on while a laptop sleeps.
        lifetime = 0 if refused is self._current else self._current.seconds
        return abs(time.time() - self._read_at) > max(lifetime, _LEAST_SECONDS_BETWEEN_READS)

    async def _authorize(self, request: ClientRequest, send: ClientHandlerType) -> ClientResponse:
        used = await asyncio.to_thread(self.credentials) if self._is_due() else self._current
        response = await send(_apply(used, request))
        if response.status == 401 and (fresh := await asyncio.to_thread(self.credentials, used)) is not used:
            response.release()
            return await send(_apply(fresh, request))
        return response


def _apply(credentials: Credentials, request: ClientRequest) -> ClientRequest:
    if credentials.authorization:
        request.headers["Authorization"] = credentials.authorization
    # aiohttp has no setter for it. It pools connections by it, so none with an old certificate is reused.
    request._ssl = credentials.tls
    request.server_hostname = credentials.tls_server_name
    request.update_proxy(URL(credentials.proxy) if credentials.proxy else None, None, None)
    return request


def _service_account() -> Credentials:
    """Never through a proxy: clusters put HTTPS_PROXY into pods for the way out, often with no NO_PROXY."""
    host, port = os.environ["KUBERNETES_SERVICE_HOST"], os.environ.get("KUBERNETES_SERVICE_PORT", "443")
    try:
        token = (_SERVICE_ACCOUNT / "token").read_text().strip()
        tls = trusting(_SERVICE_ACCOUNT / "ca.crt")
    except OSError as error:
        raise LoginError(f"cannot read the pod's service account ({error}); mount its token") from error
    file = _SERVICE_ACCOUNT / "namespace"
    namespace = file.read_text().strip() if file.exists() else "default"
    server = f"https://{f'[{host}]' if ':' in host else host}:{port}"
    return Credentials(server, namespace, tls, f"Bearer {token}")
