"""The operator's life, from start to a clean stop on SIGTERM."""

import asyncio
import contextlib
import gc
import logging
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

from pipefit.controller import endpoints, kinds, lease
from pipefit.controller.assembly import Assembly
from pipefit.controller.kube import Kube
from pipefit.controller.login import Login
from pipefit.controller.settings import Settings

logger = logging.getLogger(__name__)

_THREADS = 4
_DRAIN_SECONDS = 15
_EVENT_DRAIN_SECONDS = 3


def run_operator(settings: Settings) -> None:
    """Raises LoginError, and OSError where the HTTP port is taken."""
    # While a thread sizes a huge pipeline, the event loop waits this long for the GIL after each read.
    sys.setswitchinterval(0.001)
    # Parsed JSON has no cycles, and at Python's default the collector would scan it again and again.
    gc.freeze()
    gc.set_threshold(20_000)
    asyncio.run(_run(settings))


async def _run(settings: Settings) -> None:
    stopping = asyncio.Event()

    def claim_signals() -> None:
        """Every Kopf takes them for itself as it starts."""
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stopping.set)

    claim_signals()
    login = Login(settings.kubeconfig, settings.context)
    leadership = lease.Leadership(settings.lease_namespace)
    async with contextlib.AsyncExitStack() as closing:
        kube = Kube(login, settings.request_timeout, leadership.held)
        closing.push_async_callback(kube.close)
        elections = Kube(login, lease.REQUEST_TIMEOUT)
        closing.push_async_callback(elections.close)
        threads = ThreadPoolExecutor(_THREADS)
        closing.callback(threads.shutdown, wait=False, cancel_futures=True)
        parts = Assembly(settings, kube, leadership, threads)
        closing.push_async_callback(parts.backends.close)
        closing.push_async_callback((await endpoints.serve(settings, parts.watches)).cleanup)
        closing.push_async_callback(leadership.resign, elections)

        # A task that fails ends the group, and with it the process.
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(watch.run(login, kube, claim_signals)) for watch in parts.watches]
            tasks.append(group.create_task(parts.events.send_forever()))
            if settings.lease_namespace:
                tasks.append(group.create_task(leadership.run(elections, parts.start_over)))
            working = group.create_task(_work(parts, settings))
            await stopping.wait()
            logger.info("stopping")
            working.cancel()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(parts.workers.drained(), _DRAIN_SECONDS)
                await asyncio.wait_for(parts.events.sent(), _EVENT_DRAIN_SECONDS)
            for task in tasks:
                task.cancel()


async def _work(parts: Assembly, settings: Settings) -> None:
    # No run is judged before its quotas are known. Runs need not wait for the listing of other runs.
    for watch in parts.watches:
        if watch.kind not in (kinds.SIZED_RUN, kinds.CONFIG_MAP):
            await watch.settled.wait()
    logger.info("serving %s", ", ".join(settings.namespaces) or "all namespaces")
    await parts.workers.run()
