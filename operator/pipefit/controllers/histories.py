"""Writing SizeHistories. The attempts that end while one is being written share its next write."""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import dataclass, field

from pipefit.api.history import read_history
from pipefit.api.model import Json
from pipefit.api.names import API_VERSION, history_name
from pipefit.kube.errors import ApiError
from pipefit.kube.kinds import SIZE_HISTORY
from pipefit.kube.transport import Kube, NotLeader
from pipefit.results.usage.recording import Record, with_records
from pipefit.runtime.cache import Key
from pipefit.runtime.metrics import ERRORS

logger = logging.getLogger(__name__)

_PATIENCE_SECONDS = 3
_PAUSES = (0, 0.1, 1, 5, 30, 120)
_ADVICE = {403: "let the operator get, create and update sizehistories", 404: "install the SizeHistory CRD"}


@dataclass
class _Writes:
    key: str
    waiting: list[Record] = field(default_factory=list)
    # Set once those that are waiting are saved, or have to wait for a retry.
    done: asyncio.Event = field(default_factory=asyncio.Event)
    is_failing: bool = False
    task: asyncio.Task[None] | None = None


class Histories:
    def __init__(self, kube: Kube) -> None:
        self._kube = kube
        self._writes: dict[Key, _Writes] = {}

    async def add(self, namespace: str, key: str, record: Record) -> None:
        """Call it before the final status is written, so that a crash repeats it. It never raises."""
        writes = self._writes.setdefault(name := Key(namespace, history_name(key)), _Writes(key))
        writes.waiting.append(record)
        writes.task = writes.task or asyncio.create_task(self._write_all(name, writes))
        if not writes.is_failing:
            with suppress(TimeoutError):
                await asyncio.wait_for(writes.done.wait(), _PATIENCE_SECONDS)

    async def _write_all(self, name: Key, writes: _Writes) -> None:
        try:
            while writes.waiting:
                records, done = writes.waiting, writes.done
                writes.waiting, writes.done = [], asyncio.Event()
                try:
                    await self._write_patiently(name, writes, records, done)
                finally:
                    done.set()
        except NotLeader:
            pass  # No final status is written either, so the next leader records them.
        finally:
            del self._writes[name]

    async def _write_patiently(
        self, name: Key, writes: _Writes, records: list[Record], done: asyncio.Event
    ) -> None:
        for pause in _PAUSES:
            if pause >= 1:
                writes.is_failing = True
                done.set()
            await asyncio.sleep(pause)
            try:
                await self._write(name, writes.key, records)
                writes.is_failing = False
                return
            except ApiError as error:
                fault = str(error) if error.object_is_missing else _ADVICE.get(error.status, str(error))
                if error.kind_is_missing or error.status in (400, 403, 422):
                    break
        logger.warning("measurements were not added to the SizeHistory %s: %s", name, fault)
        ERRORS.labels("api").inc()

    async def _write(self, name: Key, key: str, records: list[Record]) -> None:
        stored = await self._kube.get(SIZE_HISTORY.path(*name))

        def status() -> Json | None:
            before, warning = read_history(name.name, stored)
            if warning:
                logger.warning("%s", warning)
            after = with_records(before, records, time.time())
            return None if after is before else after.manifest()

        if changed := await asyncio.to_thread(status):
            metadata = stored["metadata"] if stored else {"name": name.name}
            body = {"apiVersion": API_VERSION, "kind": "SizeHistory", "metadata": metadata}
            body |= {"spec": {"key": key}, "status": changed}
            if stored:
                await self._kube.replace(SIZE_HISTORY.path(*name), body)
            else:
                await self._kube.create(SIZE_HISTORY.path(name.namespace), body)
