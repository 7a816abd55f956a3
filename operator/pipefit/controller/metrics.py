"""The Prometheus metrics. No label holds a run's name, so their number is fixed."""

from collections.abc import Callable, Iterable, Mapping

from prometheus_client import Counter, Gauge, Histogram

from pipefit.api.model import Json
from pipefit.api.reasons import Phase
from pipefit.controller.run import Run
from pipefit.sizing.largest import gpu_count
from pipefit.sizing.sized_step import Resources

SUBMIT_SECONDS = Histogram(
    "pipefit_submit_seconds",
    "From seeing a run's spec to submitting it, for runs that had nothing to wait for.",
    buckets=(0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60),
)
ERRORS = Counter(
    "pipefit_errors", "Failures that are retried (api), dropped (event) or bugs (internal).", ["kind"]
)
OOM_RETRIES = Counter("pipefit_oom_retries", "Tries that followed an out-of-memory kill.")
QUEUE_DEPTH = Gauge("pipefit_queue_depth", "Runs that wait for a worker.")
LEADER = Gauge("pipefit_leader", "1 on the replica that acts.")
_RUNS = Gauge("pipefit_runs", "SizedRuns by phase.", ["phase"])
_REQUESTED_GPUS = Gauge("pipefit_requested_gpus", "GPUs of the steps that are running or waiting to.")

for _kind in ("api", "event", "internal"):
    ERRORS.labels(_kind)


def report_runs(phases: Callable[[], Mapping[str, int]], working: Callable[[], Iterable[Run]]) -> None:
    """These are computed when they are scraped."""

    def count(phase: Phase) -> Callable[[], float]:
        return lambda: phases().get(phase, 0)

    for phase in Phase:
        _RUNS.labels(phase).set_function(count(phase))
    _REQUESTED_GPUS.set_function(lambda: sum(map(_gpus, working())))


def count_oom_kills(before: Json, after: Json) -> None:
    if before.get("attempt", 0) > after["attempt"]:
        return  # An undone edit brings back results that were counted.
    earlier = _oom_retries(before) if before.get("attempt") == after["attempt"] else 0
    OOM_RETRIES.inc(max(_oom_retries(after) - earlier, 0))


def _oom_retries(status: Json) -> int:
    """A failed step's last kill led to no retry."""
    steps = (step for step in status.get("steps", []) if step.get("oomKills"))
    return sum(len(step["oomKills"]) - (step.get("phase") == Phase.FAILED) for step in steps)


def _gpus(run: Run) -> int:
    steps = (
        step for step in run.status.get("steps", []) if step.get("phase") in (Phase.PENDING, Phase.RUNNING)
    )
    return sum(gpu_count(Resources(limits=step.get("resources", {}).get("limits", {}))) for step in steps)
