"""The Workflow of an attempt, which a later attempt may have carried on since."""

from pipefit.api.model import Json
from pipefit.api.names import RUN_UID_LABEL
from pipefit.client.cluster import Cluster
from pipefit.client.errors import NotFoundError
from pipefit.results.stored.run import Run


def find_workflow(cluster: Cluster, run: Run, name: str | None) -> Json | None:
    """None where it is gone, or the name is now that of someone else's."""
    try:
        workflow = cluster.get(cluster.path("Workflow", name, run.namespace)) if name else None
    except NotFoundError:
        return None
    is_own = workflow and workflow["metadata"].get("labels", {}).get(RUN_UID_LABEL) == run.uid
    return workflow if is_own else None
