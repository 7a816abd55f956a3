"""The operator's life: its caches and controllers, from the start to a clean stop on SIGTERM."""

import asyncio
import contextlib
import ctypes
import gc
import logging
import platform
import sys
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any

from aiohttp import web

from pipefit.kube.login import Login
from pipefit.kube.transport import Kube
from pipefit.runtime import lease
from pipefit.runtime.cache import ObjectCache, Summary
from pipefit.runtime.controller import Controller, Reconcile
from pipefit.runtime.events import Events
from pipefit.runtime.informer import Informer, ignore_signals, run_in_kopf
from pipefit.runtime.metrics import LEADER, QUEUE_DEPTH
from pipefit.runtime.probes import probes

logger = logging.getLogger(__name__)

_DRAIN_SECONDS = 15
_EVENT_DRAIN_SECONDS = 3
# Parameters of glibc's mallopt.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


@dataclass(frozen=True)
class Options:
    """`pipefit operator --help` describes each one."""

    kubeconfig: str | None = None
    context: str | None = None
    # Empty means all of them.
    namespaces: tuple[str, ...] = ()
    http_address: str = "127.0.0.1"
    http_port: int = 8080
    lease_namespace: str | None = None
    watch_timeout: int = 30
    request_timeout: float = 30


def run_manager(options: Options, wire: Callable[["Manager"], None]) -> None:
    """Raises what logging in raises, and OSError where the HTTP port is taken."""
    login = Login(options.kubeconfig, options.context)
    _tune_interpreter()

    async def work() -> None:
        async with contextlib.AsyncExitStack() as closing:
            wire(manager := Manager(options, login, closing))
            await manager.run()

    asyncio.run(run_in_kopf(login, work))


def _tune_interpreter() -> None:
    # While a thread sizes a huge pipeline, the event loop waits this long for the GIL after each read.
    sys.setswitchinterval(0.001)
    # Parsed JSON has no cycles, and at Python's default the collector would scan it again and again.
    gc.freeze()
    gc.set_threshold(20_000)
    # Left alone, glibc raises both to the largest buffer that was freed, and then each thread keeps as much.
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 2**19)
        ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 2**21)


class Manager:
    def __init__(self, options: Options, login: Login, closing: contextlib.AsyncExitStack) -> None:
        self.closing = closing
        # They run beside the controllers for as long as the operator does.
        self.tasks: list[Callable[[], Coroutine[None, None, None]]] = []
        self._options = options
        self._leadership = lease.Leadership(options.lease_namespace)
        self.kube = Kube(login, options.request_timeout, self._leadership.held)
        self._elections = Kube(login, lease.REQUEST_TIMEOUT)
        closing.push_async_callback(self.kube.close)
        closing.push_async_callback(self._elections.close)
        self._events = Events(self.kube)
        self._informers: list[Informer] = []
        self._required: list[Informer] = []
        self._awaited: list[Informer] = []
        self._controllers: dict[Controller, Reconcile] = {}
        self._stopping = False

    def watch(
        self,
        cache: ObjectCache[Summary],
        *,
        required: bool = False,
        awaited: bool = True,
        after: asyncio.Event | None = None,
    ) -> ObjectCache[Summary]:
        """The probes follow a `required` kind. No reconcile starts before an `awaited` one is listed.

        With `after`, the watch begins only once that is set.
        """
        for namespace in (cache.kind.namespaced and self._options.namespaces) or (None,):
            self._informers.append(informer := Informer(cache, namespace, self._options.watch_timeout, after))
            self._required += [informer] * required
            self._awaited += [informer] * awaited
        return cache

    def control(
        self, cache: ObjectCache[Any], build: Callable[[Controller], Reconcile], *, required: bool = True
    ) -> None:
        """`build` says what the controller owns and depends on, and returns its reconcile function."""
        controller = Controller(self.watch(cache, required=required, awaited=False), self.kube, self._events)
        self._controllers[controller] = build(controller)

    async def run(self) -> None:
        options, leadership = self._options, self._leadership
        QUEUE_DEPTH.set_function(self._queue_depth)
        LEADER.set_function(leadership.held)
        await (runner := probes(self._informers, self._required, options.watch_timeout)).setup()
        self.closing.push_async_callback(runner.cleanup)
        if options.http_port:
            await web.TCPSite(runner, options.http_address, options.http_port).start()
        self.closing.push_async_callback(leadership.resign, self._elections)
        # A task that fails ends the group, and with it the process.
        async with asyncio.TaskGroup() as group:
            for informer in self._informers:
                group.create_task(informer.run())
            for task in self.tasks:
                group.create_task(task())
            group.create_task(self._events.send_forever(self._is_behind))
            if options.lease_namespace:
                group.create_task(leadership.run(self._elections, self._start_over))
            try:
                await self._serve()
            finally:
                await self._drain()

    async def _serve(self) -> None:
        for informer in self._awaited:
            await informer.settled.wait()
        logger.info("serving %s", ", ".join(self._options.namespaces) or "all namespaces")
        lanes = [(*pair, slow) for pair in self._controllers.items() for slow in (False, True)]
        await asyncio.gather(*(controller.run(reconcile, slow=slow) for controller, reconcile, slow in lanes))

    async def _drain(self) -> None:
        ignore_signals()
        logger.info("stopping")
        self._stopping = True
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*(c.drained() for c in self._controllers)), _DRAIN_SECONDS)
            await asyncio.wait_for(self._events.sent(), _EVENT_DRAIN_SECONDS)

    def _is_serving(self) -> bool:
        return self._leadership.held() and not self._stopping

    def _is_behind(self) -> bool:
        return self._is_serving() and any(controller.is_behind for controller in self._controllers)

    def _queue_depth(self) -> int:
        return sum(len(controller.queue) for controller in self._controllers) if self._is_serving() else 0

    def _start_over(self) -> None:
        for controller in self._controllers:
            controller.start_over()
