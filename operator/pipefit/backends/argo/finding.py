"""Finding the Workflow of an attempt, which a retry may have handed on to a later one."""

from pipefit.api.model import Json
from pipefit.backends.argo.errors import explained
from pipefit.backends.caches import Progress
from pipefit.backends.protocol import Attempt
from pipefit.backends.workflows import RESULTS_FINALIZER, UNSAVED_LABEL, attempt_in, serves, workflow_key
from pipefit.kube.errors import ApiError
from pipefit.kube.kinds import WORKFLOW
from pipefit.kube.transport import Kube
from pipefit.lifecycle.edits import last_started
from pipefit.lifecycle.run import State, state_of
from pipefit.runtime.cache import Key, ObjectCache


class WorkflowFinder:
    def __init__(self, kube: Kube, workflows: ObjectCache[Progress]) -> None:
        self._kube, self._workflows = kube, workflows

    async def earlier(self, attempt: Attempt) -> Json | None:
        """The one that a retry would carry on, as the API server has it now."""
        before = last_started(attempt.status)
        if not before or before.kubeflow or not before.workflow_name:
            return None
        return await self._read(attempt, Key(attempt.run.namespace, before.workflow_name))

    async def current(self, attempt: Attempt) -> Json | None:
        known = self._workflows.get(key := workflow_key(attempt))
        if known and UNSAVED_LABEL in known["metadata"]["labels"] and serves(known, attempt):
            return known
        workflow = await self._read(attempt, key)
        if workflow is None and not attempt.status.workflow_name:
            workflow = await self.earlier(attempt)
            return workflow if workflow and serves(workflow, attempt) else None
        if (
            workflow
            and attempt_in(workflow)[1] > attempt.status.attempt
            and state_of(attempt.status) is State.ACTIVE
        ):
            raise ApiError(409, "a later attempt has the Workflow, so the run was read too early")
        return workflow if workflow and attempt_in(workflow)[1] <= attempt.status.attempt else None

    async def _read(self, attempt: Attempt, key: Key) -> Json | None:
        try:
            workflow = await self._kube.get(WORKFLOW.path(*key))
        except ApiError as error:
            if error.kind_is_missing and not attempt.status.start_time:
                return None
            raise explained(error, key.name) from error
        if workflow is None or attempt_in(workflow)[0] != attempt.run.uid:
            return None
        # Someone may have removed the label alone, and the finalizer must still come off in the end.
        metadata = workflow["metadata"]
        if UNSAVED_LABEL in metadata["labels"] or RESULTS_FINALIZER in metadata.get("finalizers", []):
            self._workflows.put(workflow)
        return workflow
