"""How a run's status moves from one state of an attempt to the next. Each function returns a new status."""

import math

from pipefit.api.model import Json, StatusModel
from pipefit.api.reasons import ENDED_PHASES, Phase, Reason
from pipefit.api.status import AttemptResults, AttemptSummary
from pipefit.controller.backends.backend import Observation
from pipefit.controller.clock import now_text, seconds_of
from pipefit.controller.run import Run

HISTORY_LENGTH = 10

_UNENDED_STEP_PHASES = (Phase.PENDING, Phase.RUNNING)


def is_submitted(status: Json) -> bool:
    return "startTime" in status


def has_ended(status: Json) -> bool:
    return status.get("phase") in ENDED_PHASES


def is_edited(run: Run, status: Json) -> bool:
    return status.get("definitionHash") != run.definition_hash


def next_attempt(status: Json) -> Json:
    """The ended attempt joins the history. Whoever writes the status trims that."""
    return {
        "attempt": status["attempt"] + 1,
        "history": [_part(status, AttemptSummary), *status.get("history", [])],
        "previousResults": _part(status, AttemptResults),
    }


def _part(status: Json, model: type[StatusModel]) -> Json:
    names = (str(field.alias) for field in model.model_fields.values())
    return {name: status[name] for name in names if status.get(name)}


def undone(run: Run, status: Json) -> Json | None:
    """The attempt before, if this one has not started and the spec is again what that one ran."""
    if is_submitted(status) or status.get("previousResults", {}).get("definitionHash") != run.definition_hash:
        return None
    summary, *history = status["history"]
    if summary["reason"] == Reason.REPLACED:
        return None  # It was stopped for the edit, and has no result to go back to.
    restored: Json = summary | status["previousResults"] | {"history": history}
    return restored


def not_started(status: Json, phase: Phase, reason: Reason, message: str) -> Json:
    """Pending or Rejected. Nothing exists yet, so an edit changes this attempt and starts no other."""
    kept = {name: status[name] for name in ("attempt", "history", "previousResults") if name in status}
    return kept | {"phase": phase, "reason": reason, "message": message}


def cancelled_before_start(run: Run, status: Json) -> Json:
    message = "cancelled before it started; to run it, unset spec.cancel and change spec.rerunToken"
    return not_started(status, Phase.CANCELLED, Reason.CANCELLED, message) | {
        "definitionHash": run.definition_hash,
        "completionTime": now_text(),
    }


def observed(run: Run, status: Json, observation: Observation) -> Json:
    outcome = observation.outcome
    phase, reason, message = outcome.phase, outcome.reason, outcome.message
    if observation.stopped and phase == Phase.FAILED:
        phase = Phase.CANCELLED
        reason, message = _why_stopped(run, status | observation.record)
    elif observation.stopped and phase not in ENDED_PHASES:
        reason, message = Reason.CANCELLING, "stopping; exit handlers still run"
    elif observation.suspended and phase not in ENDED_PHASES:
        reason, message = Reason.SUSPENDED, "no further step starts until spec.suspend is unset"
    status = status | observation.record | {"phase": phase, "reason": reason, "message": message}
    status |= {
        "progress": outcome.progress,
        "steps": outcome.steps,
        "stepsOmitted": outcome.steps_omitted,
        "missingResults": outcome.missing_results,
    }
    return _ended(status, outcome.completion_time) if phase in ENDED_PHASES else status


def vanished(status: Json) -> Json:
    """The Workflow, or the Kubeflow run, was deleted before it ended."""
    what = "Kubeflow run" if "kubeflow" in status else f"Workflow {status.get('workflowName')}"
    message = f"the {what} was deleted before it ended; change spec.rerunToken to run again"
    return _ended(
        status | {"phase": Phase.FAILED, "reason": Reason.WORKFLOW_DELETED, "message": message}, None
    )


def _ended(status: Json, completion_time: str | None) -> Json:
    cut_short = {"phase": Phase.FAILED, "message": "the attempt ended before this step did"}
    steps = [
        step | cut_short
        if status["phase"] != Phase.SUCCEEDED and step.get("phase") in _UNENDED_STEP_PHASES
        else step
        for step in status.get("steps", [])
    ]
    return status | {"steps": steps, "completionTime": completion_time or now_text()}


def _why_stopped(run: Run, status: Json) -> tuple[Reason, str]:
    if run.cancel:
        return Reason.CANCELLED, "cancelled; to run again, unset spec.cancel and change spec.rerunToken"
    if is_edited(run, status):
        return Reason.REPLACED, "stopped to make way for the edited run"
    return Reason.CANCELLED, "stopped before it ended; change spec.rerunToken to run again"


def expiry(run: Run, attempt: Json) -> float:
    """When the attempt's Workflow is due for removal, in seconds since the epoch."""
    if run.workflow_ttl is None or not is_submitted(attempt) or not has_ended(attempt):
        return math.inf
    if attempt.get("workflowRemoved"):
        return math.inf
    return seconds_of(attempt["completionTime"]) + run.workflow_ttl


def next_expiry(run: Run, status: Json) -> float:
    return min(expiry(run, attempt) for attempt in (status, *status.get("history", [])))


def rests_until(run: Run) -> float:
    """Until when the run needs nothing unless it is edited: 0 for a run that has not ended."""
    if run.deleting or not has_ended(run.status) or run.status.get("observedGeneration") != run.generation:
        return 0
    return next_expiry(run, run.status)
