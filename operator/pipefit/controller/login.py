"""Logging in to the API server, with credentials that may rotate."""

import asyncio
import os
import ssl
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import aiohttp

_SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
_REREAD_SECONDS = 60


class LoginError(Exception):
    """There are no usable credentials. The message says what to set."""


@dataclass(frozen=True)
class Credentials:
    server: str
    tls: ssl.SSLContext
    authorization: str | None


class Login:
    def __init__(self, kubeconfig: str | None, context: str | None) -> None:
        in_pod = not (kubeconfig or context) and "KUBERNETES_SERVICE_HOST" in os.environ
        self._read: Callable[[], Credentials] = (
            _service_account if in_pod else lambda: _kubeconfig(kubeconfig, context)
        )
        first = self._read()
        self.server = first.server
        self._tls = first.tls
        self._authorization = first.authorization
        self._read_at = time.monotonic()
        self._reading = asyncio.Lock()

    def session(
        self,
        *middlewares: aiohttp.ClientMiddlewareType,
        responses: type[aiohttp.ClientResponse] = aiohttp.ClientResponse,
    ) -> aiohttp.ClientSession:
        # An idle connection may have been dropped silently on the way, so none is kept for long.
        connector = aiohttp.TCPConnector(ssl=self._tls, limit=0, keepalive_timeout=5)
        return aiohttp.ClientSession(
            connector=connector,
            headers={"User-Agent": "pipefit", "Accept-Encoding": "identity"},
            middlewares=(*middlewares, self._authorize),
            response_class=responses,
        )

    async def _authorize(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        await self._refresh(older_than=_REREAD_SECONDS)
        if used := self._authorization:
            request.headers["Authorization"] = used
        response = await send(request)
        if response.status == 401:
            await self._refresh(older_than=0.5)
            if self._authorization and self._authorization != used:
                response.release()
                request.headers["Authorization"] = self._authorization
                return await send(request)
        return response

    async def _refresh(self, older_than: float) -> None:
        async with self._reading:
            if time.monotonic() - self._read_at > older_than:
                try:
                    self._authorization = (await asyncio.to_thread(self._read)).authorization
                except LoginError:
                    pass  # The file may be in the middle of being replaced; a 401 brings us back.
                finally:
                    self._read_at = time.monotonic()


def _service_account() -> Credentials:
    host, port = os.environ["KUBERNETES_SERVICE_HOST"], os.environ.get("KUBERNETES_SERVICE_PORT", "443")
    try:
        token = (_SERVICE_ACCOUNT / "token").read_text().strip()
        tls = ssl.create_default_context(cafile=_SERVICE_ACCOUNT / "ca.crt")
    except OSError as error:
        raise LoginError(f"cannot read the pod's service account ({error}); mount its token") from error
    # Python 3.13 turned this on, and many clusters' authorities lack the extensions that it demands.
    tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return Credentials(f"https://{f'[{host}]' if ':' in host else host}:{port}", tls, f"Bearer {token}")


def _kubeconfig(path: str | None, context: str | None) -> Credentials:
    try:
        from kubernetes import client, config
    except ImportError as error:
        raise LoginError("a kubeconfig login needs the `kubernetes` package; install it") from error
    loaded = client.Configuration()
    try:
        config.load_kube_config(path, context, client_configuration=loaded, persist_config=False)
        tls = ssl.create_default_context(cafile=loaded.ssl_ca_cert)
        if loaded.cert_file:
            tls.load_cert_chain(loaded.cert_file, loaded.key_file)
    except Exception as error:  # The loader lets errors of YAML, files and plugins through as they are.
        problem = str(error).splitlines()[0] if str(error) else type(error).__name__
        raise LoginError(f"cannot log in ({problem}); check --kubeconfig and --context") from error
    tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if not loaded.verify_ssl:
        tls.check_hostname = False
        tls.verify_mode = ssl.CERT_NONE
    # The key was renamed between releases of the package.
    authorization = loaded.api_key.get("BearerToken") or loaded.api_key.get("authorization")
    return Credentials(loaded.host.rstrip("/"), tls, authorization)
