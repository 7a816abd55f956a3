"""What status says in each state. `decide` chooses among these."""

from pipefit.api.model import StatusModel
from pipefit.api.problems import listing, quote
from pipefit.api.reasons import ENDED_PHASES, Cause, Phase, Reason
from pipefit.api.status.run import AttemptResults, AttemptSummary, SizedRunStatus
from pipefit.api.status.step import StepStatus
from pipefit.api.timestamps import timestamp
from pipefit.lifecycle.edits import EditEffect, effect_of_edit, has_pending_edit
from pipefit.lifecycle.facts import Measured, Observation, Resolved
from pipefit.lifecycle.resolved import largest_among
from pipefit.lifecycle.run import StoredSizedRun
from pipefit.results.bounds import thin_loops
from pipefit.results.step_names import without_items

HISTORY_LENGTH = 10
STOPPING = "stopping; exit handlers still run"

_MOST_ABANDONED = 50


def next_attempt(status: SizedRunStatus, cause: Cause) -> SizedRunStatus:
    def part(model: type[StatusModel]) -> dict[str, object]:
        return {name: getattr(status, name) for name in model.model_fields}

    return SizedRunStatus(
        attempt=status.attempt + 1,
        cause=cause,
        history=[AttemptSummary.model_validate(part(AttemptSummary)), *status.history[: HISTORY_LENGTH - 1]],
        previous_results=AttemptResults.model_validate(part(AttemptResults)),
        abandoned_run_ids=status.abandoned_run_ids,
    )


def undone(run: StoredSizedRun, status: SizedRunStatus) -> SizedRunStatus | None:
    """The attempt before, if this one has not started and the spec no longer asks for another."""
    results = status.previous_results
    if status.start_time or not results:
        return None
    summary, *history = status.history
    if summary.reason == Reason.REPLACED:
        return None  # It was stopped for the edit, and has no result to go back to.
    restored = SizedRunStatus(
        **dict(summary), **dict(results), history=history, abandoned_run_ids=_abandoned(status)
    )
    if not run.is_edited(restored):
        return restored
    return defined_by(run, restored) if effect_of_edit(run, restored) is EditEffect.NOTHING else None


def not_started(status: SizedRunStatus, phase: Phase, reason: Reason, message: str) -> SizedRunStatus:
    """Nothing of an earlier spec is left in it, and of a reservation that came to nothing only the id."""
    return SizedRunStatus(
        attempt=status.attempt,
        cause=status.cause,
        history=status.history,
        previous_results=status.previous_results,
        abandoned_run_ids=_abandoned(status),
        phase=phase,
        reason=reason,
        message=message,
    )


def _abandoned(status: SizedRunStatus) -> list[str]:
    """Once its reservation is dropped. Kubeflow may still store a run under that id."""
    dropped = [str(status.kubeflow.run_id)] if status.kubeflow else []
    return [*status.abandoned_run_ids, *dropped][-_MOST_ABANDONED:]


def suspended_before_start(status: SizedRunStatus, resolved: Resolved) -> SizedRunStatus:
    status = not_started(status, Phase.PENDING, Reason.SUSPENDED, "it starts when spec.suspend is unset")
    return status.replace(
        definition_hash=resolved.definition_hash,
        largest_step=resolved.largest_step,
        warnings=resolved.warnings,
    )


def cancelled_before_start(run: StoredSizedRun, status: SizedRunStatus, now: float) -> SizedRunStatus:
    message = "cancelled before it started; to run it, unset spec.cancel and change spec.rerunToken"
    status = not_started(status, Phase.CANCELLED, Reason.CANCELLED, message)
    return defined_by(run, status).replace(completion_time=timestamp(now))


def defined_by(run: StoredSizedRun, status: SizedRunStatus) -> SizedRunStatus:
    """The spec as it is now counts as answered by this attempt."""
    return status.replace(definition_hash=run.definition_hash, part_hashes=run.part_hashes)


def submitted(status: SizedRunStatus, found: Observation) -> SizedRunStatus:
    cause = found.cause or (Cause.EDIT if status.history else status.cause)
    if not found.reservation:
        status = status.replace(abandoned_run_ids=_abandoned(status))
    return status.replace(
        **dict(found.resolved or ()), cause=cause, kubeflow=found.reservation, start_time=found.start_time
    )


def apply_observation(
    run: StoredSizedRun, status: SizedRunStatus, found: Observation, now: float
) -> SizedRunStatus:
    outcome = found.outcome
    if found.is_revised:
        status = status.replace(**dict(found.resolved or ()))
    phase, reason, message, steps = outcome.phase, outcome.reason, outcome.message, outcome.steps
    works = phase not in ENDED_PHASES
    if found.stopped and phase == Phase.FAILED:
        phase, (reason, message) = Phase.CANCELLED, _why_stopped(run, status)
    elif found.stopped and works:
        reason, message = Reason.CANCELLING, STOPPING
    elif found.suspended and works:
        reason, message = Reason.SUSPENDED, "no further step starts until spec.suspend is unset"
    if works and outcome.steps_omitted and not found.deleted:
        steps = thin_loops(steps)
    status = status.replace(
        phase=phase,
        reason=reason,
        message=message,
        workflow_name=found.workflow_name or None,
        start_time=found.start_time,
        progress=outcome.progress,
        steps=[StepStatus.model_validate(step) for step in steps],
        steps_omitted=outcome.steps_omitted + len(outcome.steps) - len(steps) or None,
        missing_results=outcome.missing_results,
        warnings=list(dict.fromkeys([*status.warnings, *outcome.warnings])),
    )
    if works:
        return status
    return _without_cached_sizes(run, _ended(status, outcome.completion_time or timestamp(now)))


def _without_cached_sizes(run: StoredSizedRun, status: SizedRunStatus) -> SizedRunStatus:
    """Kubeflow's cache ignores sizes, so a size may have reached no pod. That is never silent."""
    hits = {without_items(step.name): None for step in status.steps if step.cached and not step.kept_from}
    if not (status.kubeflow and hits and (run.spec.get("resources") or run.spec.get("steps"))):
        return status
    warning = (
        f"no pod ran for {listing([quote(name) for name in hits])}: Kubeflow's cache answered, and it "
        f"ignores sizes. To run at this run's sizes, use `pipefit rerun {run.name} --no-cache`"
    )
    ran = {without_items(step.name) for step in status.steps if not step.cached or step.kept_from}
    had = [size.replace(steps=[n for n in size.steps if n in ran or n not in hits]) for size in status.sizes]
    return status.replace(warnings=[warning, *status.warnings], largest_step=largest_among(had))


def vanished(status: SizedRunStatus, now: float) -> SizedRunStatus:
    what = "Kubeflow run" if status.kubeflow else f"Workflow {status.workflow_name}"
    message = f"the {what} was deleted before it ended; change spec.rerunToken to run again"
    failed = status.replace(phase=Phase.FAILED, reason=Reason.WORKFLOW_DELETED, message=message)
    return _ended(failed, timestamp(now))


def _ended(status: SizedRunStatus, completion_time: str) -> SizedRunStatus:
    steps = [
        step.replace(phase=Phase.FAILED, message="the attempt ended before this step did")
        if status.phase != Phase.SUCCEEDED and step.phase in (Phase.PENDING, Phase.RUNNING)
        else step
        for step in status.steps
    ]
    return status.replace(steps=steps, completion_time=completion_time)


def _why_stopped(run: StoredSizedRun, status: SizedRunStatus) -> tuple[Reason, str]:
    is_v1 = status.kubeflow and status.kubeflow.uncached_steps is None
    onward = "" if is_v1 else f", or carry on with `pipefit retry {run.name}`"
    if run.cancel:
        return (
            Reason.CANCELLED,
            "cancelled; to run again, unset spec.cancel and change spec.rerunToken" + onward,
        )
    if has_pending_edit(run, status):
        return Reason.REPLACED, "stopped to make way for the edited run"
    return Reason.CANCELLED, "stopped before it ended; change spec.rerunToken to run again" + onward


def with_usage(status: SizedRunStatus, measured: Measured) -> SizedRunStatus:
    """A step that was kept from an earlier attempt keeps what it used there."""
    before = status.previous_results.steps if status.previous_results else []
    earlier = {step.name: step.usage for step in before}

    def with_own(step: StepStatus) -> StepStatus:
        usage = earlier.get(step.name) if step.kept_from else measured.by_pod.get(step.pod_name or "")
        return step.replace(usage=usage) if usage else step

    return status.replace(usage=measured.usage, steps=[with_own(step) for step in status.steps])
