"""A run's Events. They follow from a change of status, so a restart repeats none."""

from collections.abc import Iterator

from pipefit.api.reasons import Phase, Reason
from pipefit.api.status import SizedRunStatus
from pipefit.lifecycle.conditions import RESOURCES_AS_REQUESTED, UPDATE_PENDING, find_condition
from pipefit.lifecycle.run import State, state_of

# Every other reason makes a Warning.
NORMAL_REASONS = frozenset(
    {"Submitted", "EditUndone", UPDATE_PENDING, Reason.SUBMITTING, Reason.RUNNING, Reason.COMPLETED}
    | {Reason.SUSPENDED, Reason.CANCELLING, Reason.CANCELLED, Reason.REPLACED}
)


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
        yield "Submitted", f"attempt {after.attempt} submitted {where}"
        yield from (("SizingWarning", warning) for warning in after.warnings)
    reworded = after.phase == Phase.REJECTED and before.message != after.message
    if (before.reason != after.reason or reworded) and after.reason != Reason.WAITING_FOR_ARGO:
        yield after.reason, after.message
    for kind, notable in ((UPDATE_PENDING, "True"), (RESOURCES_AS_REQUESTED, "False")):
        now, then = find_condition(after, kind), find_condition(before, kind)
        if now and now.status == notable and now.reason != (then and then.reason):
            yield now.reason, now.message
