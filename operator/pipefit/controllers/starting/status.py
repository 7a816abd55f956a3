"""The one place that writes the status of a template, a schedule or a sweep, and only when it has changed."""

import time
from collections.abc import Iterable

from pipefit.api.problems import Problem, Refusal
from pipefit.api.reasons import Reason
from pipefit.kube.errors import ApiError
from pipefit.kube.kind import Kind
from pipefit.lifecycle.facts import Obstacle, Waiting
from pipefit.lifecycle.starting.children import Status
from pipefit.lifecycle.starting.statuses import NORMAL_REASONS, events_between, with_conditions
from pipefit.results.bounds import brief
from pipefit.runtime.request import Request


async def save_status(
    request: Request,
    before: Status,
    status: Status,
    obstacle: Obstacle | None,
    events: Iterable[tuple[str, str]] = (),
) -> None:
    status = with_conditions(before, status, obstacle, request.body["metadata"]["generation"], time.time())
    if (stored := status.manifest()) != request.body.get("status"):
        await request.write_status(stored)
        for reason, message in (*events, *events_between(before, status)):
            request.emit(reason, message, warning=reason not in NORMAL_REASONS)


def obstacle_in(error: ApiError, kind: Kind, verbs: str) -> Obstacle:
    """For a write that was refused. Raises any other error again, since that passes."""
    if error.kind_is_missing:
        return Waiting(Reason.ARGO_NOT_INSTALLED, f"the cluster has no {kind.name} CRD; install it")
    if not (error.is_invalid or error.is_blocked):
        raise error
    message = f"the API server refused the {kind.name}: {brief(error.message)}"
    if error.is_invalid:
        return Refusal(Problem(Reason.SUBMISSION_REFUSED, message))
    advice = f"; let the operator {verbs} {kind.plural}" if " cannot " in error.message else ""
    return Waiting(Reason.SUBMISSION_BLOCKED, message + advice)
