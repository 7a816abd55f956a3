"""What is remembered of every run, and the gauges that are computed from that when they are scraped."""

from functools import partial
from typing import NamedTuple

from prometheus_client import Gauge

from pipefit.api.model import Json
from pipefit.api.reasons import ENDED_PHASES, Phase
from pipefit.kube.kinds import SIZED_RUN
from pipefit.lifecycle.run import StoredSizedRun
from pipefit.lifecycle.starting.children import Child, child_of
from pipefit.runtime.cache import ObjectCache
from pipefit.sizing.largest import gpu_count
from pipefit.sizing.sized_step import Resources

_RUNS = Gauge("pipefit_runs", "SizedRuns by phase.", ["phase"])
_REQUESTED_GPUS = Gauge("pipefit_requested_gpus", "GPUs of the steps that are running or waiting to.")


class RunSummary(NamedTuple):
    phase: str
    gpus: int
    # Where a schedule or a sweep has made it.
    child: Child | None


def run_cache() -> ObjectCache[RunSummary]:
    cache = ObjectCache(SIZED_RUN, _summarize, idle_until=_idle_until)

    def count(phase: Phase) -> int:
        return sum(entry.summary.phase == phase for entry in cache.entries().values())

    for phase in Phase:
        _RUNS.labels(phase).set_function(partial(count, phase))
    _REQUESTED_GPUS.set_function(lambda: sum(entry.summary.gpus for entry in cache.entries().values()))
    return cache


def _summarize(body: Json) -> RunSummary:
    status = body.get("status") or {}
    steps = (step for step in status.get("steps", ()) if step.get("phase") in (Phase.PENDING, Phase.RUNNING))
    gpus = sum(gpu_count(Resources(limits=step.get("resources", {}).get("limits", {}))) for step in steps)
    return RunSummary(status.get("phase", Phase.PENDING), gpus, child_of(body))


def _idle_until(body: Json) -> float:
    if (status := body.get("status") or {}).get("phase") not in ENDED_PHASES:
        return 0
    # The steps are nearly all of a status, and say nothing about this.
    return StoredSizedRun(body | {"status": status | {"steps": [], "previousResults": None}}).idle_until()
