"""Requests for callers without an event loop: the client and the sandbox.

It is no facade over aiohttp, so that Ctrl-C and Jupyter need no care. The `kubernetes` package's generated
methods are not used: they differ between the releases that `kfp` allows, and convert large objects slowly.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from urllib.parse import unquote, urlencode

import orjson
import urllib3

from pipefit.api.model import Json
from pipefit.kube.credentials import Credentials
from pipefit.kube.decoding import read_answer
from pipefit.kube.errors import ApiError
from pipefit.kube.login import Login

PAGE_SIZE = 200

_FIRST_PAGE_SIZE = 16
# Parsed, a page takes about ten times its bytes.
_PAGE_BYTES = 2 * 2**20
_CONNECT_SECONDS = 10
_MAX_LINE_BYTES = 8 * 2**20
_METADATA_LIST = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"

Query = Mapping[str, object]


class BlockingKube:
    def __init__(self, login: Login, timeout: float = 60) -> None:
        self.login, self._timeout = login, timeout
        self._connections = lru_cache(maxsize=1)(_connect)

    def close(self) -> None:
        self._connections.cache_clear()

    def get(self, path: str, query: Query | None = None) -> Json:
        return self.request("GET", path, query=query)

    def request(self, method: str, path: str, body: Json | None = None, query: Query | None = None) -> Json:
        """A PATCH is a merge patch."""
        with self.open(method, _with_query(path, query), self._timeout, body) as response:
            return read_answer(response.status, response.read(), response.headers)

    def items(
        self, path: str, selector: str | None = None, page_size: int = PAGE_SIZE, metadata_only: bool = False
    ) -> Iterator[Json]:
        """The server bounds a page by count only. Each aims at half of _PAGE_BYTES, and is dropped beyond."""
        limit, token = min(page_size, _FIRST_PAGE_SIZE), None
        headers = {"Accept": _METADATA_LIST} if metadata_only else None
        while True:
            address = _with_query(path, {"labelSelector": selector, "limit": limit, "continue": token})
            with self.open("GET", address, self._timeout, headers=headers) as response:
                content = response.read(_PAGE_BYTES if limit > 1 else None)
                if limit > 1 and len(content) == _PAGE_BYTES:
                    limit = max(limit // 8, 1)
                    continue
                page = read_answer(response.status, content, response.headers)
            yield from page.pop("items", None) or ()
            if not (token := page["metadata"].get("continue")):
                return
            limit = min(page_size, max(limit * _PAGE_BYTES // 2 // len(content), 1))

    def lines(self, path: str, query: Query, patience: float | None) -> Iterator[bytes]:
        """The lines of a watch or a log as they arrive. `patience` is how long it may stay silent."""
        with self.open("GET", _with_query(path, query), patience) as response:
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
    def open(
        self, method: str, path: str, patience: float | None, body: object = None, headers: Json | None = None
    ) -> Iterator[urllib3.BaseHTTPResponse]:
        """Raises ApiError for a refusal, and for a connection that fails before or while the body is read."""
        try:
            response = self._send(method, path, patience, body, headers)
            try:
                if response.status >= 300:
                    read_answer(response.status, response.read(), response.headers)
                yield response
            finally:
                if not response.closed:
                    response.close()
                response.release_conn()
        except urllib3.exceptions.HTTPError as error:
            raise ApiError(0, _cause(error)) from None

    def _send(
        self, method: str, path: str, patience: float | None, body: object, headers: Json | None
    ) -> urllib3.BaseHTTPResponse:
        sent = {"User-Agent": "pipefit"}
        if body is not None:
            sent["Content-Type"] = f"application/{'merge-patch+' if method == 'PATCH' else ''}json"
        # Nothing is sent twice unless it is a read, or the server said that it did not take it.
        retries = urllib3.Retry(3, connect=0, read=int(method == "GET"), other=0, redirect=0)

        def send_with(credentials: Credentials) -> urllib3.BaseHTTPResponse:
            authorization = {"Authorization": credentials.authorization} if credentials.authorization else {}
            return self._connections(credentials).request(
                method,
                self.login.server + path,
                body=None if body is None else orjson.dumps(body),
                headers=sent | authorization | (headers or {}),
                preload_content=False,
                retries=retries.new(allowed_methods=None, raise_on_status=False, raise_on_redirect=False),
                timeout=urllib3.Timeout(connect=min(_CONNECT_SECONDS, self._timeout), read=patience),
            )

        response = send_with(used := self.login.credentials())
        if response.status == 401 and (fresh := self.login.credentials(used)) is not used:
            response.close()
            return send_with(fresh)
        return response


def _connect(credentials: Credentials) -> urllib3.PoolManager:
    tls = credentials.tls
    settings: Json = {"maxsize": 32, "ssl_context": tls, "server_hostname": credentials.tls_server_name}
    if not credentials.proxy:
        return urllib3.PoolManager(**settings)
    account = urllib3.util.parse_url(credentials.proxy).auth
    headers = urllib3.make_headers(proxy_basic_auth=account and unquote(account))
    return urllib3.ProxyManager(credentials.proxy, proxy_headers=headers, proxy_ssl_context=tls, **settings)


def _with_query(path: str, query: Query | None) -> str:
    given = urlencode({name: value for name, value in (query or {}).items() if value is not None})
    return f"{path}?{given}" if given else path


def _cause(error: BaseException) -> str:
    """The innermost error, which is the only one in plain words: "Connection refused"."""
    where = "at the proxy: " if isinstance(error.__cause__, urllib3.exceptions.ProxyError) else ""
    while inner := error.__cause__ or error.__context__:
        error = inner
    return where + (getattr(error, "strerror", None) or str(error) or type(error).__name__)
