"""The one place that writes a run's status, and only when it has changed."""

import time
from functools import lru_cache

from prometheus_client import Counter

from pipefit.api.model import Json
from pipefit.api.reasons import Phase
from pipefit.api.status.run import SizedRunStatus
from pipefit.api.status.step import StepStatus
from pipefit.api.status.usage import HOURS
from pipefit.kube.errors import ApiError
from pipefit.lifecycle.conditions import with_conditions
from pipefit.lifecycle.events import NORMAL_REASONS, events_between
from pipefit.lifecycle.run import State, StoredSizedRun, state_of
from pipefit.results.bounds import STEPS_BUDGET, bound_steps
from pipefit.runtime.request import Request

_OOM_RETRIES = Counter("pipefit_oom_retries", "Tries that followed an out-of-memory kill.")
_HOURS = {
    part: Counter(
        f"pipefit_{part}_hours", f"Core-, GiB- and GPU-hours that steps {part}.", ["namespace", "resource"]
    )
    for part in ("requested", "used", "wasted")
}
# What is left for steps where a huge inline pipeline takes nearly all that etcd allows an object.
# The results of the attempt before go first.
_SHRINKING_BUDGETS = (STEPS_BUDGET, 32_000, 0, None)


async def save_status(request: Request, run: StoredSizedRun, status: SizedRunStatus) -> StoredSizedRun:
    """The run as it is stored afterwards."""
    before, status = run.status, with_conditions(run, status, time.time())
    for budget in _SHRINKING_BUDGETS:
        if (stored := _stored(status)) == request.body.get("status"):
            return run
        try:
            await request.write_status(stored)
            break
        except ApiError as error:
            if not error.too_large or budget is None:
                raise
        steps, omitted = bound_steps(stored.get("steps", []), budget)
        status = status.replace(
            steps=[StepStatus.model_validate(step) for step in steps],
            steps_omitted=(status.steps_omitted or 0) + omitted,
            previous_results=None,
        )
        if budget == 0 and (usage := status.usage):
            status = status.replace(usage=usage.without_steps())
    for reason, message in events_between(before, status):
        request.emit(reason, message, warning=reason not in NORMAL_REASONS)
    # An undone edit brings back results that were counted.
    if before.attempt <= status.attempt:
        counted = _oom_retries(before) if before.attempt == status.attempt else 0
        _OOM_RETRIES.inc(max(_oom_retries(status) - counted, 0))
        _count_hours(run.namespace, before, status)
    return StoredSizedRun(request.body)


def _stored(status: SizedRunStatus) -> Json:
    return {name: value for name, value in status.manifest().items() if value}


def _count_hours(namespace: str, before: SizedRunStatus, after: SizedRunStatus) -> None:
    """As an attempt ends, since its figures may still fall until then."""
    is_next, had_ended = before.attempt < after.attempt, state_of(before) is State.ENDED
    ended = [after.previous_results] if is_next and not had_ended else []
    ended += [after] if state_of(after) is State.ENDED and (is_next or not had_ended) else []
    counters = _hours_of(namespace)
    for usage in (results.usage for results in ended if results and results.usage):
        for (resource, part), counter in counters.items():
            counter.inc(getattr(getattr(usage, HOURS[resource]), part, None) or 0)


@lru_cache(maxsize=1024)
def _hours_of(namespace: str) -> dict[tuple[str, str], Counter]:
    """They begin at 0 with a namespace's first run, since increase() misses a series' first value."""
    return {(name, part): one.labels(namespace, name) for name in HOURS for part, one in _HOURS.items()}


def _oom_retries(status: SizedRunStatus) -> int:
    """A failed step's last kill led to no retry."""
    return sum(len(step.oom_kills) - (step.phase == Phase.FAILED) for step in status.steps if step.oom_kills)
