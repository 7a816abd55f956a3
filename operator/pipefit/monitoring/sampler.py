"""Samples of the steps that are running, with one request for each namespace and source.

Samples change all the time, and a status that showed the latest would be written all the time. So a run sees
a copy that is renewed once a minute, and only a pod that has ended shows all that was seen of it.
"""

import asyncio
import logging
import math
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field

from pipefit.api.checks.resources import is_extended
from pipefit.kube.errors import ApiError
from pipefit.kube.transport import Kube
from pipefit.monitoring.metrics_api import Reading, metrics_path, readings_in
from pipefit.monitoring.prometheus import Prometheus, workflow_of
from pipefit.results.usage.tries import Samples, Try
from pipefit.runtime.cache import Key
from pipefit.sizing.in_place import Headroom, Trend

logger = logging.getLogger(__name__)

_SHOWN_FOR_SECONDS = 60
# Requests to a source that hangs must not pile up at the API server.
_AT_ONCE, _TIMEOUT_SECONDS = 4, 10
_LAST_QUERY_SECONDS = 2
# In intervals of the metrics API: how often Prometheus is asked, and the pause after a fault.
_PROMETHEUS_INTERVALS, _PAUSE_INTERVALS = 4, 4
_ADVICE = {403: "let the operator list pods in metrics.k8s.io", 404: "install metrics-server"}


@dataclass
class _Pod:
    samples: Samples
    # The time of the latest reading, and the seconds that the mean of the CPU stands for.
    read_at: float = 0
    cpu_weight: float = 0
    trend: Trend | None = None

    def add(self, reading: Reading, interval: float) -> None:
        if reading.time <= self.read_at:
            return
        passed = reading.time - self.read_at if self.read_at else interval
        self.trend = Trend(reading.memory, (reading.memory - self.trend.memory) / passed if self.trend else 0)
        before = self.samples
        cpu = ((before.cpu or 0) * self.cpu_weight + reading.cpu * passed) / (self.cpu_weight + passed)
        self.read_at, self.cpu_weight = reading.time, self.cpu_weight + passed
        seconds = max(round(self.cpu_weight), before.seconds or 1)
        self.samples = before._replace(seconds=seconds, peak=max(before.peak or 0, reading.memory), cpu=cpu)


@dataclass
class _Attempt:
    workflow: str
    started: float
    pods: dict[str, _Pod] = field(default_factory=dict)
    # The pods that were running at the last look, each with when it was first seen to.
    running: dict[str, float] = field(default_factory=dict)
    shown: dict[str, Samples] = field(default_factory=dict)
    shown_at: float = -math.inf
    # The running pods that may grow.
    room: Mapping[str, Headroom] = field(default_factory=dict)

    def short_of_memory(self) -> dict[str, int]:
        trends = ((name, pod.trend) for name in self.room if (pod := self.pods.get(name)) and pod.trend)
        return {name: wanted for name, trend in trends if trend and (wanted := self.room[name].wanted(trend))}

    def add(self, pod: str, found: Samples) -> None:
        known = self.pods.setdefault(pod, _Pod(Samples()))
        peak = max(found.peak or 0, known.samples.peak or 0) or None
        running_for = round(time.time() - self.running.get(pod, time.time()))
        changes = found._replace(peak=peak, seconds=max(known.samples.seconds or 1, running_for))._asdict()
        known.samples = known.samples._replace(**{k: v for k, v in changes.items() if v is not None})


class Sampler:
    def __init__(
        self, kube: Kube, prometheus: Prometheus | None, interval: float, wake: Callable[[Key], None]
    ) -> None:
        self._kube, self._prometheus, self._interval, self._wake = kube, prometheus, interval, wake
        self._attempts: dict[Key, _Attempt] = {}
        # By source and namespace: what went wrong last, and until when it is left alone.
        self._faults: dict[tuple[str, str], tuple[str, float]] = {}

    def follow(
        self, key: Key, workflow: str, started: float, saved: Callable[[], Mapping[str, Samples]]
    ) -> None:
        """`saved` gives what status already shows, by pod."""
        if key not in self._attempts or (self._attempts[key].workflow, self._attempts[key].started) != (
            workflow,
            started,
        ):
            attempt = self._attempts[key] = _Attempt(workflow, started, shown=dict(saved()))
            for pod, samples in attempt.shown.items():
                attempt.pods[pod] = _Pod(
                    samples, cpu_weight=(samples.cpu is not None and samples.seconds) or 0
                )
                attempt.running[pod] = time.time() - (samples.seconds or 0)

    def short_of_memory(self, key: Key, room: Mapping[str, Headroom]) -> dict[str, int]:
        """The limits that pods of a followed run should have. From now on, such a pod wakes the run."""
        attempt = self._attempts[key]
        for name, had in attempt.room.items():
            # One steep reading earns one growth. The next shows whether the climb goes on.
            if room.get(name, had).limit > had.limit and (pod := attempt.pods.get(name)) and pod.trend:
                pod.trend = Trend(pod.trend.memory)
        attempt.room = room
        attempt.running = {pod: time.time() for pod in room} | attempt.running
        return attempt.short_of_memory()

    def forget(self, key: Key) -> None:
        self._attempts.pop(key, None)

    async def samples(self, key: Key, tries: Sequence[Try], *, are_final: bool) -> Mapping[str, Samples]:
        """For a run that is followed. `are_final` waits briefly for whatever Prometheus can add."""
        attempt, before = self._attempts[key], self._attempts[key].running
        if are_final and self._prometheus and any(map(_may_lack_figures, tries)):
            await self._ask("Prometheus", key.namespace, [attempt], self._query, _LAST_QUERY_SECONDS)
        attempt.running = {
            one.pod: before.get(one.pod, time.time()) for one in tries if one.state == "Running" and one.pod
        }
        ended = (
            attempt.pods.keys()
            if are_final
            else (before.keys() - attempt.running.keys()) & attempt.pods.keys()
        )
        attempt.shown |= {pod: attempt.pods[pod].samples for pod in ended}
        return dict(attempt.shown)

    async def run(self) -> None:
        sources = [self._poll("the metrics API", self._read, self._interval)]
        if self._prometheus:
            sources.append(self._poll("Prometheus", self._query, _PROMETHEUS_INTERVALS * self._interval))
        await asyncio.gather(*sources)

    async def _poll(self, source: str, read: "_Read", interval: float) -> None:
        free = asyncio.Semaphore(_AT_ONCE)

        async def ask(namespace: str, attempts: dict[Key, _Attempt]) -> None:
            async with free:
                await self._ask(source, namespace, list(attempts.values()), read, _TIMEOUT_SECONDS)
            for key, attempt in attempts.items():
                self._show(key, attempt)

        while True:
            await asyncio.sleep(interval)
            if not self._kube.may_write():
                self._attempts.clear()  # A new leader looks at every run.
            working: dict[str, dict[Key, _Attempt]] = defaultdict(dict)
            for key, attempt in self._attempts.items():
                if attempt.running:
                    working[key.namespace][key] = attempt
            await asyncio.gather(*(ask(*pair) for pair in working.items()))

    def _show(self, key: Key, attempt: _Attempt) -> None:
        if attempt.short_of_memory():
            self._wake(key)
        if time.monotonic() - attempt.shown_at >= _SHOWN_FOR_SECONDS:
            latest = {name: pod.samples for name, pod in attempt.pods.items()}
            if latest != attempt.shown:
                attempt.shown, attempt.shown_at = latest, time.monotonic()
                self._wake(key)

    async def _ask(
        self, source: str, namespace: str, attempts: list[_Attempt], read: "_Read", seconds: float
    ) -> None:
        last_fault, paused_until = self._faults.get((source, namespace), ("", 0))
        if time.monotonic() < paused_until:
            return
        try:
            await asyncio.wait_for(read(namespace, {one.workflow: one for one in attempts}), seconds)
            self._faults.pop((source, namespace), None)
        except Exception as error:  # Whatever a source answers, runs go on.
            advice = _ADVICE.get(error.status) if isinstance(error, ApiError) else None
            if (fault := advice or str(error)[:200] or "it is too slow") != last_fault:
                logger.warning("no samples from %s in %s: %s", source, namespace, fault)
            self._faults[source, namespace] = fault, time.monotonic() + _PAUSE_INTERVALS * self._interval

    async def _read(self, namespace: str, attempts: dict[str, _Attempt]) -> None:
        for reading in readings_in(await self._kube.get(metrics_path(namespace)) or {}):
            if (attempt := attempts.get(reading.workflow)) and reading.pod in attempt.running:
                attempt.pods.setdefault(reading.pod, _Pod(Samples())).add(reading, self._interval)

    async def _query(self, namespace: str, attempts: dict[str, _Attempt]) -> None:
        assert self._prometheus
        seconds = max(time.time() - min(one.started for one in attempts.values()), 1)
        for pod, found in (await self._prometheus.read(namespace, attempts, seconds)).items():
            if workflow := workflow_of(pod, attempts):
                attempts[workflow].add(pod, found)


def _may_lack_figures(one: Try) -> bool:
    return not one.counters.peak or any(map(is_extended, one.resources.get("limits", ())))


_Read = Callable[[str, dict[str, _Attempt]], Awaitable[None]]
