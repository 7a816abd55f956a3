"""Removing what a request has started that the operator had given up on, or that a proxy has repeated.

This needs no memory. A watch reports each Workflow of Kubeflow's that no attempt has claimed, and
its run id tells whether a SizedRun asked for it. These have a queue of their own: to wake a run that
Kubeflow has refused would send its request again.
"""

import logging
import math
import time
from dataclasses import dataclass

from pipefit.api.model import Json
from pipefit.api.names import RUN_UID_LABEL
from pipefit.api.timestamps import seconds_of
from pipefit.backends.kubeflow.api import KubeflowError
from pipefit.backends.kubeflow.run_ids import RUN_ID_LABEL, id_in, requester_of
from pipefit.backends.kubeflow.runs import Runs
from pipefit.backends.kubeflow.workflows import Workflows
from pipefit.kube.kinds import SIZED_RUN, WORKFLOW
from pipefit.kube.transport import Kube
from pipefit.lifecycle.run import StoredSizedRun
from pipefit.runtime.cache import ObjectCache
from pipefit.runtime.request import Request, Result

logger = logging.getLogger(__name__)


def unclaimed_cache() -> ObjectCache[None]:
    return ObjectCache(
        WORKFLOW,
        idle_until=lambda workflow: 0 if _unclaimed_for(workflow) else math.inf,
        selector=f"{RUN_ID_LABEL},!{RUN_UID_LABEL}",
        metadata_only=True,
    )


@dataclass(frozen=True)
class Strays:
    _kube: Kube
    _runs: Runs
    _workflows: Workflows
    _timeout: float

    async def reconcile(self, request: Request) -> Result:
        if not request.body or not (name := _unclaimed_for(workflow := request.body)):
            return Result()
        # Not from the cache: an id is saved before its Workflow is made, but a watch may lag.
        body = await self._kube.get(SIZED_RUN.path(request.key.namespace, name))
        status = StoredSizedRun(body).status if body else None
        attempts = (status, *status.history) if status else ()
        asker = next(
            (one for one in attempts if one.kubeflow and one.kubeflow.run_id == id_in(workflow)), None
        )
        if asker and asker.workflow_name in (None, request.key.name):
            # The attempt may yet claim it. If not, it is the second of two, or has been given up on.
            return Result(retry=True)
        if asker is None and not await self._workflows.hold(workflow):
            # Kubeflow would delete whichever Workflow has the name now.
            return Result()
        if asker is None and not await self._delete_run(workflow):
            return Result(retry=True)
        await self._workflows.remove(workflow)
        return Result()

    async def _delete_run(self, workflow: Json) -> bool:
        """Whether Kubeflow has no record of it now, and will make none."""
        try:
            was_stored = await self._runs.delete(id_in(workflow))
        except KubeflowError as error:
            logger.warning("the run %s came late, and cannot be deleted yet: %s", id_in(workflow), error)
            return False
        # Kubeflow makes the Workflow first, and its record may yet follow.
        age = time.time() - seconds_of(workflow["metadata"]["creationTimestamp"])
        return was_stored or age > self._timeout + 1


def _unclaimed_for(workflow: Json) -> str | None:
    """The name of the SizedRun that asked for it."""
    return None if RUN_UID_LABEL in workflow["metadata"].get("labels", {}) else requester_of(workflow)
