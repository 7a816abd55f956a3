"""Reading the objects that a run refers to.

A cache could be older than the run: `kubectl apply` may write a ConfigMap and then its run, and the two
watches race. So each is read from the API server after the run was seen. Runs that were all waiting in the
queue when a read began share it.
"""

import asyncio
import time

from pipefit.api.model import Json
from pipefit.kube.transport import Kube

_KEPT_SECONDS = 2


class Lookups:
    def __init__(self, kube: Kube) -> None:
        self._kube = kube
        self._reads: dict[str, tuple[float, asyncio.Task[Json | None]]] = {}

    async def get(self, path: str, since: float) -> Json | None:
        """The object as it was at the monotonic time `since`, or later. It is shared: do not change it."""
        read = self._reads.get(path)
        if read is None or read[0] < since:
            read = self._reads[path] = (time.monotonic(), asyncio.create_task(self._kube.get(path)))
            asyncio.get_running_loop().call_later(_KEPT_SECONDS, self._reads.pop, path, None)
        return await asyncio.shield(read[1])
