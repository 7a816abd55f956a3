"""The Workflows that are watched: those whose result is not saved, and those after an `argo retry`."""

import math
from typing import NamedTuple

from pipefit.api.model import Json
from pipefit.api.names import RUN_NAME_ANNOTATION, RUN_UID_LABEL
from pipefit.backends.amendments import amendments
from pipefit.backends.workflows import UNSAVED_LABEL, attempt_in, is_suspended, reading_seconds
from pipefit.kube.kinds import WORKFLOW
from pipefit.runtime.cache import ObjectCache

_RESTARTED = f"{RUN_UID_LABEL},!{UNSAVED_LABEL},workflows.argoproj.io/phase in (Pending,Running)"


class Progress(NamedTuple):
    attempt: tuple[str, int]
    phase: str | None
    deleting: bool
    reading_seconds: float
    # It needs a change of ours before Argo goes on.
    urgent: bool


def workflow_cache() -> ObjectCache[Progress]:
    def progress(workflow: Json) -> Progress:
        phase, deleting = (
            (workflow.get("status") or {}).get("phase"),
            "deletionTimestamp" in workflow["metadata"],
        )
        urgent = phase == "Running" and (is_suspended(workflow) is None or bool(amendments(workflow)))
        return Progress(attempt_in(workflow), phase, deleting, reading_seconds(workflow), urgent)

    return ObjectCache(WORKFLOW, progress, owner_of=_run_of, selector=UNSAVED_LABEL)


def restarted_cache() -> ObjectCache[tuple[str, int]]:
    return ObjectCache(
        WORKFLOW,
        attempt_in,
        idle_until=lambda _: math.inf,
        owner_of=_run_of,
        selector=_RESTARTED,
        metadata_only=True,
    )


def coalescing_seconds(before: Progress, after: Progress) -> float:
    """Changes of nodes within this time become one status write. A large Workflow waits longer."""
    if after.urgent or (before.phase, before.deleting) != (after.phase, after.deleting):
        return 0
    return min(1 + 20 * after.reading_seconds, 5)


def _run_of(workflow: Json) -> str:
    """Not the owner reference, which a deletion with --cascade=orphan removes."""
    return str(
        workflow["metadata"].get("annotations", {}).get(RUN_NAME_ANNOTATION, workflow["metadata"]["name"])
    )
