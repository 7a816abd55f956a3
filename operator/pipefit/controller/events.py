"""Kubernetes Events. They follow from a change of status, so a restart repeats none.

One task sends them in the background: they are best effort, and give way while runs are queueing.
"""

import asyncio
import logging
from collections.abc import Callable, Iterator

from pipefit.api.model import Json
from pipefit.api.names import API_VERSION
from pipefit.api.reasons import Phase, Reason
from pipefit.controller.attempts import has_ended, is_submitted
from pipefit.controller.clock import now_text
from pipefit.controller.conditions import RESOURCES_AS_REQUESTED, UPDATE_PENDING, find_condition
from pipefit.controller.kinds import EVENT, SIZED_RUN
from pipefit.controller.kube import ApiError, Kube, NotLeader
from pipefit.controller.metrics import ERRORS
from pipefit.controller.run import Run

logger = logging.getLogger(__name__)

_BACKLOG = 5000
_PAUSE_SECONDS = 0.5
_LONGEST_MESSAGE = 1000
_NORMAL_REASONS = frozenset(
    {
        "Submitted",
        "EditUndone",
        UPDATE_PENDING,
        Reason.SUBMITTING,
        Reason.RUNNING,
        Reason.COMPLETED,
        Reason.SUSPENDED,
        Reason.CANCELLING,
        Reason.CANCELLED,
        Reason.REPLACED,
    }
)


class Events:
    def __init__(self, kube: Kube, runs_are_queueing: Callable[[], bool]) -> None:
        self._kube = kube
        self._runs_are_queueing = runs_are_queueing
        self._backlog: asyncio.Queue[Json] = asyncio.Queue(_BACKLOG)

    def announce(self, run: Run, status: Json) -> None:
        for reason, message in _news(run.status, status):
            self.emit(run, reason, message)

    def emit(self, run: Run, reason: str, message: str) -> None:
        logger.info("%s: %s", reason, message, extra={"run": run.key})
        now = now_text()
        subject = {"apiVersion": API_VERSION, "kind": SIZED_RUN.name, "uid": run.uid, **run.key._asdict()}
        event = {
            "metadata": {"generateName": f"{run.name[:200].rstrip('.-')}-", "namespace": run.namespace},
            "involvedObject": subject,
            "type": "Normal" if reason in _NORMAL_REASONS else "Warning",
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

    async def send_forever(self) -> None:
        while True:
            event = await self._backlog.get()
            if self._runs_are_queueing():
                await asyncio.sleep(_PAUSE_SECONDS)
            try:
                await self._kube.create(EVENT.path(event["metadata"]["namespace"]), event)
            except (ApiError, NotLeader) as error:
                logger.debug("an Event was lost: %s", error)
                ERRORS.labels("event").inc()
            finally:
                self._backlog.task_done()

    async def sent(self) -> None:
        """For the end of the process: no worker is left to give way to."""
        self._runs_are_queueing = lambda: False
        await self._backlog.join()


def _news(before: Json, after: Json) -> Iterator[tuple[str, str]]:
    if before.get("attempt", 0) > after["attempt"]:
        yield "EditUndone", f"the edit was taken back before it started, so attempt {after['attempt']} stands"
        return
    if before.get("attempt") not in (None, after["attempt"]):
        if not has_ended(before):
            yield after["history"][0]["reason"], after["history"][0]["message"]
        before = {}
    if is_submitted(after) and not is_submitted(before):
        where = "to Kubeflow Pipelines" if "kubeflow" in after else f"as Workflow {after['workflowName']}"
        yield "Submitted", f"attempt {after['attempt']} submitted {where}"
        yield from (("SizingWarning", warning) for warning in after.get("warnings", []))
    reworded = after["phase"] == Phase.REJECTED and before.get("message") != after["message"]
    if (before.get("reason") != after["reason"] or reworded) and after["reason"] != Reason.WAITING_FOR_ARGO:
        yield after["reason"], after["message"]
    for kind, notable in ((UPDATE_PENDING, "True"), (RESOURCES_AS_REQUESTED, "False")):
        now, then = find_condition(after, kind), find_condition(before, kind) or {}
        if now and now["status"] == notable and now["reason"] != then.get("reason"):
            yield now["reason"], now["message"]
