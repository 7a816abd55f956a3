"""A proxy on loopback between the operator and the test's own API server, which breaks on request.

It forwards everything as it is, credentials included, and keeps a record. It runs in a thread of its own, so
that tests stay synchronous.
"""

import asyncio
import json
import re
import ssl
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field

import aiohttp
from aiohttp import web

from pipefit.sandbox.control_plane import LOOPBACK

_FORWARDED = ("Authorization", "Accept", "Content-Type", "User-Agent")


@dataclass
class Call:
    """`verb` is the HTTP method, or WATCH. `status` is what the API server answered, if it was asked."""

    verb: str
    path: str
    status: int | None = None
    time: float = field(default_factory=time.monotonic)


@dataclass
class Fault:
    """For the next `times` calls that match. With `delivered`, the API server acts on the call first."""

    verb: str
    path: str
    times: float
    # An HTTP status, "reset" to cut the connection, "hang" to say nothing, or seconds of delay.
    answer: int | str | float
    delivered: bool = False
    hits: int = 0

    def takes(self, call):
        if self.hits < self.times and re.fullmatch(self.verb, call.verb) and re.search(self.path, call.path):
            self.hits += 1
            return True
        return False


@dataclass(eq=False)
class _Watch:
    call: Call
    stalled: bool = False
    expired: asyncio.Event = field(default_factory=asyncio.Event)


class Proxy:
    def __init__(self, cluster):
        self.calls = []
        self._cluster = cluster
        self._faults = []
        self._awaited = []
        self._watches = set()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self):
        self._thread.start()
        self._run(self._start())
        return self

    def __exit__(self, *_):
        self._run(self._stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def inject(self, verb, path, answer, times=float("inf"), delivered=False):
        self._faults.append(fault := Fault(verb, path, times, answer, delivered))
        return fault

    def heal(self):
        self._faults = []

    def when(self, condition):
        """An Event that is set as soon as a call arrives with which `condition()` holds."""
        self._awaited.append((condition, reached := threading.Event()))
        return reached

    def stall_watches(self):
        """The watches that are open now stay open and never say another byte. New ones work."""
        stalled = list(self._watches)
        for watch in stalled:
            watch.stalled = True
        return len(stalled)

    def expire_watches(self):
        """Ends the open watches as the API server does when their resourceVersion is too old."""
        for watch in list(self._watches):
            self._loop.call_soon_threadsafe(watch.expired.set)

    def seen(self, verb, path, status=None):
        matching = [c for c in list(self.calls) if re.fullmatch(verb, c.verb) and re.search(path, c.path)]
        return [call for call in matching if status in (None, call.status)]

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(30)

    async def _start(self):
        trust = ssl.create_default_context(cafile=self._cluster.certificate)
        connector = aiohttp.TCPConnector(ssl=trust, limit=0)
        self._session = aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout())
        identity = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        identity.load_cert_chain(self._cluster.certificate, self._cluster.key)
        application = web.Application(client_max_size=2**23)
        application.router.add_route("*", "/{path:.*}", self._handle)
        self._runner = web.AppRunner(
            application, handler_cancellation=True, shutdown_timeout=0.1, access_log=None
        )
        await self._runner.setup()
        await web.TCPSite(self._runner, LOOPBACK, 0, ssl_context=identity).start()
        self.server = f"https://{LOOPBACK}:{self._runner.addresses[0][1]}"

    async def _stop(self):
        await self._runner.cleanup()
        await self._session.close()

    async def _handle(self, request):
        call = Call("WATCH" if request.query.get("watch") in ("true", "1") else request.method, request.path)
        body = await request.read()
        self.calls.append(call)
        for condition, reached in self._awaited:
            if not reached.is_set() and condition():
                reached.set()
        fault = next((fault for fault in self._faults if fault.takes(call)), None)
        try:
            if call.verb == "WATCH" and fault is None:
                return await self._stream(request, call)
            if fault is None:
                return await self._forward(request, call, body)
            if isinstance(fault.answer, float) and not fault.delivered:
                return await self._forward(request, call, body, delay=fault.answer)
            reply = await self._forward(request, call, body) if fault.delivered else None
            if isinstance(fault.answer, float):
                await asyncio.sleep(fault.answer)
                return reply
            if fault.answer == "hang":
                await asyncio.Future()
            if fault.answer == 429:
                # As API Priority and Fairness refuses: plain text, and the wait only in a header.
                return web.Response(status=429, text="Too many requests", headers={"Retry-After": "1"})
            if isinstance(fault.answer, int):
                return web.json_response(_failure(fault.answer), status=fault.answer)
        except (aiohttp.ClientError, ConnectionError):
            pass
        if request.transport:
            request.transport.abort()
        return web.Response()

    def _ask(self, request, body=None):
        headers = {name: request.headers[name] for name in _FORWARDED if name in request.headers}
        return self._session.request(
            request.method, self._cluster.server + request.path_qs, headers=headers, data=body
        )

    async def _forward(self, request, call, body, delay=0):
        async def exchange():
            await asyncio.sleep(delay)
            async with self._ask(request, body or None) as answer:
                call.status = answer.status
                return web.Response(
                    status=answer.status, body=await answer.read(), content_type=answer.content_type
                )

        # A call that has left its sender takes effect, even if the sender has died since.
        return await asyncio.shield(exchange())

    async def _stream(self, request, call):
        async with self._ask(request) as answer:
            call.status = answer.status
            response = web.StreamResponse(status=answer.status, headers={"Content-Type": answer.content_type})
            await response.prepare(request)
            watch = _Watch(call)
            self._watches.add(watch)
            copying = asyncio.create_task(self._copy(answer, response, watch))
            expiry = asyncio.create_task(watch.expired.wait())
            try:
                await asyncio.wait([copying, expiry], return_when=asyncio.FIRST_COMPLETED)
            finally:
                self._watches.discard(watch)
                expiry.cancel()
                copying.cancel()
                with suppress(asyncio.CancelledError):
                    await copying
            if watch.expired.is_set():
                await response.write(json.dumps({"type": "ERROR", "object": _failure(410)}).encode() + b"\n")
            return response

    async def _copy(self, answer, response, watch):
        pending = b""
        async for chunk in answer.content.iter_any():
            # Whole lines only, so that a stall or an expiry never falls inside an event.
            lines, newline, pending = (pending + chunk).rpartition(b"\n")
            if newline and not watch.stalled:
                await response.write(lines + newline)
        if watch.stalled:
            await asyncio.Future()


def _failure(code):
    reason = "Expired" if code == 410 else "InternalError"
    return {
        "apiVersion": "v1",
        "kind": "Status",
        "status": "Failure",
        "code": code,
        "reason": reason,
        "message": "injected",
    }
