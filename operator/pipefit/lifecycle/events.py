"""A run's Events. They follow from a change of status, so a restart repeats none."""

from collections.abc import Iterator
from itertools import islice

from pipefit.api.problems import quote
from pipefit.api.reasons import Cause, Phase, Reason
from pipefit.api.status.run import SizedRunStatus
from pipefit.api.status.step import StepStatus
from pipefit.lifecycle.conditions import RESOURCES_AS_REQUESTED, UPDATE_PENDING, find_condition
from pipefit.lifecycle.run import State, state_of

# Every other reason makes a Warning.
NORMAL_REASONS = frozenset(
    {"Submitted", "EditUndone", UPDATE_PENDING, Reason.SUBMITTING, Reason.RUNNING, Reason.COMPLETED}
    | {Reason.SUSPENDED, Reason.CANCELLING, Reason.CANCELLED, Reason.REPLACED, "Resized", "Grown"}
    | {Reason.QUEUED}
)
_TOLD_OTHERWISE = (Reason.WAITING_FOR_ARGO, Reason.RETRYING_AFTER_PREEMPTION, Reason.FALLING_BACK)
_MOST_OF_STEPS = 10


def events_between(before: SizedRunStatus, after: SizedRunStatus) -> Iterator[tuple[str, str]]:
    """Reasons and messages."""
    if before.attempt > after.attempt:
        yield "EditUndone", f"the edit was taken back before it started, so attempt {after.attempt} stands"
        return
    if before.attempt not in (0, after.attempt):
        if state_of(before) is not State.ENDED:
            yield after.history[0].reason, after.history[0].message
        before = SizedRunStatus()
    if after.start_time and not before.start_time:
        where = "to Kubeflow Pipelines" if after.kubeflow else f"as Workflow {after.workflow_name}"
        how = {Cause.RETRY: ", carrying on", Cause.ARGO_RETRY: ", by `argo retry`"}.get(
            Cause(after.cause or Cause.EDIT), ""
        )
        yield "Submitted", f"attempt {after.attempt} submitted {where}{how}"
        yield from (("SizingWarning", warning) for warning in after.warnings)
    elif state_of(after) is State.ACTIVE and before.definition_hash not in (None, after.definition_hash):
        yield "Resized", "the steps that have not started have the edited sizes"
        yield from (
            ("SizingWarning", warning) for warning in after.warnings if warning not in before.warnings
        )
    yield from islice(_of_steps(before, after), _MOST_OF_STEPS)
    reworded = after.phase == Phase.REJECTED and before.message != after.message
    if (before.reason != after.reason or reworded) and after.reason not in _TOLD_OTHERWISE:
        yield after.reason, after.message
    for kind, notable in ((UPDATE_PENDING, "True"), (RESOURCES_AS_REQUESTED, "False")):
        now, then = find_condition(after, kind), find_condition(before, kind)
        if now and now.status == notable and now.reason != (then and then.reason):
            yield now.reason, now.message


def _of_steps(before: SizedRunStatus, after: SizedRunStatus) -> Iterator[tuple[str, str]]:
    """These may happen again, or to several steps, with no change of the run's reason."""
    notable = [
        step
        for step in after.steps
        if (step.growths or step.preemptions or step.fallback) and not step.kept_from
    ]
    known = {step.name: step for step in before.steps} if notable else {}
    for step in notable:
        was, subject = known.get(step.name) or StepStatus(name=step.name), f"step {quote(step.name)}"
        for memory in step.growths[len(was.growths) :]:
            yield "Grown", f"{subject} neared its memory limit, which was raised to {memory} while it runs"
        for cause in step.preemptions[len(was.preemptions) : -1 if step.phase == Phase.FAILED else None]:
            yield Reason.RETRYING_AFTER_PREEMPTION, f"{subject} was preempted: {cause}"
        if step.fallback and step.fallback != was.fallback:
            size = f"its fallback size {step.fallback.position}"
            yield Reason.FALLING_BACK, f"{subject} has {size}, because {step.fallback.message}"
