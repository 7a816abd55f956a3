"""Once its result is saved, a Workflow loses its finalizer, and the label for which it is watched."""

from pipefit.api.model import Json
from pipefit.api.names import workflow_name
from pipefit.backends.caches import Progress
from pipefit.backends.workflows import RESULTS_FINALIZER, UNSAVED_LABEL, attempt_in
from pipefit.kube.errors import ApiError
from pipefit.kube.kinds import WORKFLOW
from pipefit.kube.transport import Kube
from pipefit.lifecycle.run import State, StoredSizedRun, state_of
from pipefit.runtime.cache import Key, ObjectCache


async def release_saved(
    kube: Kube, workflows: ObjectCache[Progress], key: Key, run: StoredSizedRun | None
) -> None:
    owner = run if run and not run.deletion_time else None
    for owned in workflows.owned_by(key):
        if owner and (entry := workflows.entry(owned)) and _is_unsaved(owner, entry.summary.attempt):
            continue
        if workflow := workflows.get(owned) or await kube.get(WORKFLOW.path(*owned)):
            if owner and _is_unsaved(owner, attempt_in(workflow)):
                continue
            if owner and _came_late(owner, workflow["metadata"]):
                await kube.delete(WORKFLOW.path(*owned))
            await _release(kube, workflows, owned, workflow["metadata"])
        workflows.forget(owned)


async def _release(kube: Kube, workflows: ObjectCache[Progress], key: Key, metadata: Json) -> None:
    kept = [name for name in metadata.get("finalizers", []) if name != RESULTS_FINALIZER]
    # The version guards other controllers' finalizers, since a merge patch replaces the whole list.
    patch = {"resourceVersion": metadata["resourceVersion"], "finalizers": kept}
    try:
        await kube.merge(WORKFLOW.path(*key), {"metadata": patch | {"labels": {UNSAVED_LABEL: None}}})
    except ApiError as error:
        workflows.invalidate(key)
        if error.status != 404:
            raise


def _is_unsaved(run: StoredSizedRun, attempt: tuple[str, int]) -> bool:
    current, following = ((run.uid, run.status.attempt + n) for n in (0, 1))
    return attempt == following or (attempt == current and state_of(run.status) is not State.ENDED)


def _came_late(run: StoredSizedRun, metadata: Json) -> bool:
    """A create that had timed out took effect after its attempt had ended."""
    return any(
        metadata["name"] == workflow_name(run.name, run.uid, attempt.attempt)
        and metadata["creationTimestamp"] > (attempt.start_time or "")
        for attempt in (run.status, *run.status.history)
        if not attempt.kubeflow
    )
