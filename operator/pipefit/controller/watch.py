"""One kind of object in one scope, watched by an embedded Kopf.

Each watch has a Kopf of its own, so that one can start late (its CRD or permission arrives) or start again
without the others listing everything anew. Kopf says neither when a listing ends nor whether a watch is
alive, and sends no deletions for a gap, so this module learns all three from the requests that Kopf makes.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from typing import Any, Protocol

import aiohttp
import kopf

from pipefit.api.model import Json
from pipefit.controller.answers import ListResponse, WatchLines
from pipefit.controller.kinds import Kind
from pipefit.controller.kube import METADATA_ONLY, ApiError, Kube
from pipefit.controller.login import Login

logger = logging.getLogger(__name__)

ObjectKey = tuple[str | None, str]

_CHUNK = 100
_PROBE_SECONDS = {403: 10.0}
_QUIET_SECONDS = 0.1


class Listener(Protocol):
    def knows(self, body: Json) -> bool:
        """It has this version of the object, or a later one."""

    def changed(self, body: Json) -> None: ...

    def deleted(self, body: Json) -> None: ...

    def listed(self, namespace: str | None, present: set[ObjectKey]) -> None:
        """A listing ended. Whatever else is remembered in this scope may have been deleted unseen."""


class _NoDiffBase(kopf.DiffBaseStorage):
    """Kopf would deep-copy every object for change handlers, and there are none."""

    def build(self, **_: Any) -> kopf.BodyEssence:
        return {}

    def fetch(self, **_: Any) -> None:
        return None

    def store(self, **_: Any) -> None:
        return None


class Watch:
    def __init__(
        self,
        kind: Kind,
        namespace: str | None,
        listener: Listener,
        *,
        timeout: int,
        metadata_only: bool = False,
        label_selector: str | None = None,
    ) -> None:
        self.kind = kind
        self.namespace = namespace
        self._listener = listener
        self._timeout = timeout
        self._metadata_only = metadata_only
        self._label_selector = label_selector
        # The listener holds what the API server holds, give or take events on their way.
        self.synced = False
        # The first listing has ended, or the kind has been found absent or forbidden.
        self.settled = asyncio.Event()
        self._fault: str | None = "not started"
        self._answered_at = time.monotonic()
        self._listing: set[ObjectKey] | None = None
        self._requests = 0
        self._events = 0

    def __str__(self) -> str:
        return self.kind.plural + (f" in {self.namespace}" if self.namespace else "")

    @property
    def silence(self) -> float:
        """Seconds since the API server last answered. A healthy watch is renewed every `timeout`."""
        return time.monotonic() - self._answered_at

    @property
    def fault(self) -> str | None:
        if self.silence > self._timeout * 1.25 + 1:
            return self._fault or "no answer from the API server"
        return self._fault or (None if self.synced else "listing")

    async def run(self, login: Login, kube: Kube, after_start: Callable[[], None]) -> None:
        while True:
            try:
                await kube.get(self.kind.path(self.namespace) + "?limit=1")
            except ApiError as error:
                self._unavailable(error)
                await asyncio.sleep(_PROBE_SECONDS.get(error.status, 2))
                continue
            await self._run_kopf(login, after_start)
            await asyncio.sleep(0.5)

    def _unavailable(self, error: ApiError) -> None:
        fault = {403: "forbidden", 404: "its CRD is not installed"}.get(error.status)
        if fault:
            self._answered_at = time.monotonic()
            self.synced = False
            self.settled.set()
        fault = fault or str(error)
        if fault != self._fault:
            logger.warning("cannot watch %s: %s", self, fault)
        self._fault = fault

    async def _run_kopf(self, login: Login, after_start: Callable[[], None]) -> None:
        registry = kopf.OperatorRegistry()
        sessions: list[aiohttp.ClientSession] = []

        @kopf.on.login(registry=registry)
        async def log_in(**_: Any) -> kopf.AiohttpSession:
            await asyncio.sleep(1 if sessions else 0)  # Kopf asks again at once after every 401.
            sessions[:] = [login.session(self._observe, responses=ListResponse)]
            return kopf.AiohttpSession(server=login.server, aiohttp_session=sessions[0])

        @kopf.on.event(self.kind.group, self.kind.version, self.kind.plural, registry=registry)
        async def on_event(event: kopf.RawEvent, **_: Any) -> None:
            self._deliver(dict(event["object"]), deleted=event["type"] == "DELETED")

        scoped = self.namespace is not None
        # Not kopf.operator(): on exit it cancels every task in the loop that is younger than itself.
        tasks = await kopf.spawn_tasks(
            registry=registry,
            settings=self._kopf_settings(),
            standalone=True,
            clusterwide=not scoped,
            namespaces=[self.namespace] if self.namespace else [],
        )
        after_start()
        self._requests = 0
        try:
            ended, _ = await asyncio.wait(tasks, timeout=5, return_when=asyncio.FIRST_COMPLETED)
            # Discovery lags behind a new CRD, and a Kopf that missed it would idle for ever.
            if not ended and self._requests:
                ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for error in (task.exception() for task in ended if not task.cancelled()):
                logger.warning("the watch on %s failed, and starts again: %.200r", self, error)
        finally:
            self._fault = self._fault or "restarting"
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            for session in sessions:
                await session.close()

    def _kopf_settings(self) -> kopf.OperatorSettings:
        settings = kopf.OperatorSettings()
        settings.scanning.disabled = True
        settings.posting.enabled = False
        settings.process.ultimate_exiting_timeout = None
        settings.persistence.diffbase_storage = _NoDiffBase()
        # Kopf keeps a task and the whole object for this long after each event.
        settings.queueing.idle_timeout = 0.001
        settings.watching.chunk_size = _CHUNK
        settings.watching.server_timeout = self._timeout
        settings.watching.client_timeout = self._timeout * 1.25
        settings.networking.request_timeout = self._timeout * 2
        settings.networking.connect_timeout = 5
        settings.networking.error_backoffs = [0.5, 1, 1, 2]
        if self._label_selector:
            settings.watching.label_selectors[self.kind.group, self.kind.version, self.kind.plural] = (
                self._label_selector
            )
        return settings

    def _deliver(self, body: Json, *, deleted: bool) -> None:
        self._events += 1
        if deleted:
            self._listener.deleted(body)
            return
        if self._listing is not None:
            self._listing.add((body["metadata"].get("namespace"), body["metadata"]["name"]))
        self._listener.changed(body)

    async def _observe(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        if not request.url.path.endswith(self.kind.path(self.namespace)):
            return await send(request)
        self._requests += 1
        watching = "watch" in request.url.query
        if self._metadata_only:
            request.headers["Accept"] = METADATA_ONLY.replace(
                "Metadata", "Metadata" if watching else "MetadataList"
            )
        if watching:
            await self._end_listing()
        elif "continue" not in request.url.query:
            self._listing = set()
        try:
            response = await send(request)
        except (aiohttp.ClientError, TimeoutError):
            self._fault = "no answer from the API server"
            raise
        self._fault = None if response.ok else f"HTTP {response.status}"
        if response.ok:
            self._answered_at = time.monotonic()
        if response.ok and watching:
            response.content = WatchLines(response.content, self._listener.knows)  # type: ignore[assignment]
        return response

    async def _end_listing(self) -> None:
        if self._listing is None:
            return
        # The last chunk is still on its way through Kopf's workers.
        delivered = None
        while delivered != self._events:
            delivered = self._events
            await asyncio.sleep(_QUIET_SECONDS)
        present, self._listing = self._listing, None
        self.synced = True
        self._listener.listed(self.namespace, present)
        self.settled.set()
