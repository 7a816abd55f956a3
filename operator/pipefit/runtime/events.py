"""Kubernetes Events. One task sends them: they are best effort, and give way while objects are queueing."""

import asyncio
import logging
import time
from collections.abc import Callable

from pipefit.api.model import Json
from pipefit.api.timestamps import timestamp
from pipefit.kube.errors import ApiError
from pipefit.kube.kind import Kind
from pipefit.kube.transport import Kube, NotLeader
from pipefit.runtime.cache import Key
from pipefit.runtime.metrics import ERRORS

logger = logging.getLogger(__name__)

_EVENT = Kind("Event")
_BACKLOG = 5000
_PAUSE_SECONDS = 0.5
_LONGEST_MESSAGE = 1000


class Events:
    def __init__(self, kube: Kube) -> None:
        self._kube = kube
        self._backlog: asyncio.Queue[Json] = asyncio.Queue(_BACKLOG)

    def emit(self, kind: Kind, key: Key, uid: str, reason: str, message: str, warning: bool) -> None:
        logger.info("%s: %s", reason, message, extra={"run": str(key)})
        now = timestamp(time.time())
        event = {
            "metadata": {"generateName": f"{key.name[:200].rstrip('.-')}-"},
            "involvedObject": {
                "apiVersion": kind.api_version,
                "kind": kind.name,
                "uid": uid,
                **key._asdict(),
            },
            "type": "Warning" if warning else "Normal",
            "reason": reason,
            "message": message[:_LONGEST_MESSAGE],
            "source": {"component": "pipefit"},
            "firstTimestamp": now,
            "lastTimestamp": now,
            "count": 1,
        }
        try:
            self._backlog.put_nowait(event)
        except asyncio.QueueFull:
            ERRORS.labels("event").inc()

    async def send_forever(self, gives_way: Callable[[], bool]) -> None:
        while True:
            event = await self._backlog.get()
            if gives_way():
                await asyncio.sleep(_PAUSE_SECONDS)
            try:
                await self._kube.create(_EVENT.path(event["involvedObject"]["namespace"] or "default"), event)
            except (ApiError, NotLeader) as error:
                logger.debug("an Event was lost: %s", error)
                ERRORS.labels("event").inc()
            finally:
                self._backlog.task_done()

    async def sent(self) -> None:
        await self._backlog.join()
