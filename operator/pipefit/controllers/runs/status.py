"""The one place that writes a run's status, and only when it has changed."""

import time

from prometheus_client import Counter

from pipefit.api.model import Json
from pipefit.api.reasons import Phase
from pipefit.api.status import SizedRunStatus
from pipefit.api.step_status import StepStatus
from pipefit.kube.errors import ApiError
from pipefit.lifecycle.conditions import completed
from pipefit.lifecycle.events import NORMAL_REASONS, events_between
from pipefit.lifecycle.run import StoredSizedRun
from pipefit.results.bounds import STEPS_BUDGET, bound_steps
from pipefit.runtime.request import Request

_OOM_RETRIES = Counter("pipefit_oom_retries", "Tries that followed an out-of-memory kill.")
# What is left for steps where a huge inline pipeline takes nearly all that etcd allows an object.
# The results of the attempt before go first.
_SHRINKING_BUDGETS = (STEPS_BUDGET, 32_000, 0, None)


async def save_status(request: Request, run: StoredSizedRun, status: SizedRunStatus) -> StoredSizedRun:
    """The run as it is stored afterwards."""
    before, status = run.status, completed(run, status, time.time())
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
    for reason, message in events_between(before, status):
        request.emit(reason, message, warning=reason not in NORMAL_REASONS)
    # An undone edit brings back results that were counted.
    if before.attempt <= status.attempt:
        counted = _oom_retries(before) if before.attempt == status.attempt else 0
        _OOM_RETRIES.inc(max(_oom_retries(status) - counted, 0))
    return StoredSizedRun(request.body)


def _stored(status: SizedRunStatus) -> Json:
    return {name: value for name, value in status.manifest().items() if value}


def _oom_retries(status: SizedRunStatus) -> int:
    """A failed step's last kill led to no retry."""
    return sum(len(step.oom_kills) - (step.phase == Phase.FAILED) for step in status.steps if step.oom_kills)
