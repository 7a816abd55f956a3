"""Kopf, and the only module that imports it.

One Kopf owns the process, the login and every list and watch. Its watch streams are read directly, not
through handlers: those are not told when a listing ends, and one missing CRD or permission would stop them
all. That takes internals of Kopf, which is why pyproject.toml pins its minor version.
"""

import asyncio
import itertools
import logging
import signal
import time
from collections.abc import Callable, Coroutine
from contextvars import ContextVar
from types import SimpleNamespace
from typing import Any, cast

import aiohttp
import kopf
from kopf._cogs.clients import api, watching

from pipefit.api.model import Json
from pipefit.kube.decoding import read_json
from pipefit.kube.errors import ApiError
from pipefit.kube.login import Login
from pipefit.kube.transport import METADATA_ONLY
from pipefit.runtime.cache import Key, ObjectCache, key_of

logger = logging.getLogger(__name__)

# A page is parsed whole, and one object may be 1.5 MiB.
_PAGE_OF_OBJECTS, _PAGE_OF_METADATA = 10, 500
_UNAVAILABLE = {403: "forbidden", 404: "its CRD is not installed"}
_PAUSE_SECONDS = {401: 1, 403: 10, 404: 2}

_asking: ContextVar["Informer"] = ContextVar("asking")


async def run_in_kopf(login: Login, work: Callable[[], Coroutine[None, None, None]]) -> None:
    """SIGTERM and SIGINT cancel `work`, which may take its time to end."""
    registry, settings = kopf.OperatorRegistry(), kopf.OperatorSettings()
    settings.scanning.disabled = True
    settings.posting.enabled = False
    settings.process.ultimate_exiting_timeout = None
    # Kopf's own discovery must not end the process while the API server is away.
    settings.networking.error_backoffs = itertools.repeat(5)
    # Kopf reads a watch with json.loads, which one deeply nested object would break for good.
    vars(api)["json"] = SimpleNamespace(loads=lambda line: read_json(line.encode()))
    pauses = itertools.chain([0], itertools.repeat(5))

    @kopf.on.login(registry=registry)
    async def log_in(**_: Any) -> kopf.AiohttpSession:
        await asyncio.sleep(next(pauses))  # Kopf asks again at once after a 401.
        session = login.session(_exchange, responses=_Response)
        return kopf.AiohttpSession(server=login.server, aiohttp_session=session)

    await kopf.operator(
        registry=registry, settings=settings, standalone=True, clusterwide=True, _command=work()
    )


def ignore_signals() -> None:
    """For a process that is stopping: Kopf's handler fails when it is called a second time."""
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, lambda: None)


class Informer:
    """Keeps a cache in step with one kind in one namespace, or in all."""

    def __init__(
        self, cache: ObjectCache[Any], namespace: str | None, timeout: int, after: asyncio.Event | None = None
    ) -> None:
        self.cache, self.after = cache, after
        # The first listing has ended, or the kind has been found absent or forbidden.
        self.settled = asyncio.Event()
        self._namespace = namespace
        self._timeout = timeout
        self._fault: str | None = "not started"
        self._logged: str | None = None
        self._answered_at = time.monotonic()

    def __str__(self) -> str:
        return self.cache.kind.plural + (f" in {self._namespace}" if self._namespace else "")

    @property
    def silence(self) -> float:
        """Seconds since the API server last answered. A healthy watch is renewed every `timeout`."""
        return time.monotonic() - self._answered_at

    @property
    def fault(self) -> str | None:
        if self.silence > self._timeout * 1.25 + 1:
            return self._fault or "no answer from the API server"
        return self._fault or (None if self._namespace in self.cache.synced else "listing")

    async def run(self) -> None:
        _asking.set(self)
        if self.after:
            await self.after.wait()
        while True:
            try:
                await self._list_and_watch()
                await asyncio.sleep(0.1)
            except Exception as error:
                status = error.status if isinstance(error, ApiError) else 0
                if status in _UNAVAILABLE:
                    self._answered_at = time.monotonic()
                    self.cache.synced.discard(self._namespace)
                    self.settled.set()
                self._fault = _UNAVAILABLE.get(status) or f"{error!r:.200}"
                if self._fault != self._logged:
                    logger.warning("cannot watch %s: %s", self, self._fault)
                self._logged = self._fault
                await asyncio.sleep(_PAUSE_SECONDS.get(status, 0.5))

    async def exchange(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        """Kopf has no setting for metadata alone, and retries in silence, so its requests come past here."""
        if self.cache.metadata_only:
            form = "Metadata" if "watch" in request.url.query else "MetadataList"
            request.headers["Accept"] = METADATA_ONLY.replace("Metadata", form)
        try:
            response = await send(request)
        except (aiohttp.ClientError, TimeoutError):
            self._fault = "no answer from the API server"
            raise
        if response.status in _PAUSE_SECONDS:
            response.release()
            raise ApiError(response.status, f"HTTP {response.status}")
        self._fault = None if response.ok else f"HTTP {response.status}"
        if response.ok:
            self._answered_at = time.monotonic()
        return response

    async def _list_and_watch(self) -> None:
        """Ends when the watch has expired, or a listing has broken off."""
        kind, began, present = self.cache.kind, time.monotonic(), set[Key]()
        async for event in watching.continuous_watch(
            settings=self._settings(),
            resource=kopf.Resource(kind.group, kind.version, kind.plural, namespaced=kind.namespaced),
            namespace=cast(Any, self._namespace),
            operator_pause_waiter=asyncio.Future(),
        ):
            if isinstance(event, watching.Bookmark):
                self.cache.listed(self._namespace, present, began)
                self.settled.set()
                self._logged, present = None, set()
            elif event["type"] == "DELETED":
                self.cache.deleted(cast(Json, event["object"]))
            elif event["type"] != "BOOKMARK":
                self.cache.put(body := cast(Json, event["object"]))
                if event["type"] is None:
                    present.add(key_of(body))

    def _settings(self) -> kopf.OperatorSettings:
        kind, settings = self.cache.kind, kopf.OperatorSettings()
        settings.watching.chunk_size = _PAGE_OF_METADATA if self.cache.metadata_only else _PAGE_OF_OBJECTS
        settings.watching.server_timeout = self._timeout
        settings.watching.client_timeout = self._timeout * 1.25
        settings.networking.request_timeout = self._timeout * 2
        settings.networking.connect_timeout = 5
        settings.networking.error_backoffs = [0.5, 1, 1, 2]
        if self.cache.selector:
            settings.watching.label_selectors[kind.group, kind.version, kind.plural] = self.cache.selector
        return settings


async def _exchange(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    informer = _asking.get(None)
    return await (informer.exchange(request, send) if informer else send(request))


class _Response(aiohttp.ClientResponse):
    async def json(self, **_: Any) -> Any:
        answer = read_json(await self.read()) if self.ok else await super().json()
        # An empty list of metadata has `items: null`, on which Kopf would fail.
        return answer | {"items": []} if answer.get("items", []) is None else answer
