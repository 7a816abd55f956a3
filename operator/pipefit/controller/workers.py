"""The workers that take runs from the queue. Whatever goes wrong with one run stays with that run."""

import asyncio
import logging

from pipefit.controller.kube import ApiError, NotLeader
from pipefit.controller.lease import Leadership
from pipefit.controller.metrics import ERRORS
from pipefit.controller.queue import RunQueue
from pipefit.controller.reconcile import Reconciler
from pipefit.controller.run import RunKey

logger = logging.getLogger(__name__)

_WORKERS = 32


class Workers:
    def __init__(self, queue: RunQueue, reconciler: Reconciler, leadership: Leadership) -> None:
        self._queue = queue
        self._reconciler = reconciler
        self._leadership = leadership
        self._busy: set[asyncio.Task[None]] = set()

    async def run(self) -> None:
        """Cancelling it takes no further runs, and leaves those in hand for `drained`."""
        free = asyncio.Semaphore(_WORKERS)
        while True:
            await free.acquire()
            task = asyncio.create_task(self._work_on(*await self._queue.take()))
            self._busy.add(task)
            task.add_done_callback(self._busy.discard)
            task.add_done_callback(lambda _: free.release())

    async def drained(self) -> None:
        await asyncio.gather(*self._busy)

    async def _work_on(self, key: RunKey, since: float) -> None:
        try:
            if not self._leadership.held():
                raise NotLeader
            visit = await self._reconciler.reconcile(key, since)
        except NotLeader:
            self._queue.succeeded(key)  # A new leader starts over.
        except ApiError as error:
            self._reconciler.runs.distrust(key)
            # A conflict, or a run that has just been deleted, is ordinary.
            if error.status != 409 and not error.object_is_missing:
                logger.warning("will try again: %s", error, extra={"run": key})
                ERRORS.labels("api").inc()
            self._queue.retry(key, at_least=error.retry_after)
        except Exception:
            logger.exception("reconcile failed", extra={"run": key})
            ERRORS.labels("internal").inc()
            self._queue.retry(key)
        else:
            if visit and visit.waiting:
                self._queue.retry(key)
            else:
                self._queue.succeeded(key)
            if visit and visit.back_in is not None:
                self._queue.add_after(key, visit.back_in)
        finally:
            self._queue.done(key)
