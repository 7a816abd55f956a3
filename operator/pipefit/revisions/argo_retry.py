"""Taking up a Workflow that someone has retried with `argo retry`."""

from pipefit.api.model import Json
from pipefit.results.argo.nodes import UnreadableNodes
from pipefit.revisions.revision import ENDED, Revision, mark_kept


def after_argo_retry(workflow: Json, attempt: int) -> Json:
    """A Workflow that `argo retry` has set to work again, with what it has kept of `attempt` marked."""
    try:
        revision = Revision(workflow)
    except UnreadableNodes:
        return workflow
    started = revision.status.get("startedAt") or ""
    mark_kept(
        revision, attempt, lambda node: node.get("phase") in ENDED and node.get("startedAt", "") < started
    )
    for node in revision.nodes.values():
        # Argo 4.0 would never look at such a loop again, and never end.
        items = [revision.nodes.get(key, {}) for key in node.get("children") or ()]
        if node.get("type") == "TaskGroup" and _is_left_behind(items, revision.nodes):
            node["phase"] = "Succeeded"
    return revision.finish()


def _is_left_behind(items: list[Json], nodes: dict[str, Json]) -> bool:
    """Whether all of a loop's items have succeeded, and something has followed them."""
    if not items or any(item.get("phase") not in ("Succeeded", "Skipped") for item in items):
        return False
    waiting, own = [items[0]], items[0]["name"]
    for node in waiting:
        if not node["name"].startswith(own):
            return True
        waiting += [nodes[key] for key in node.get("children") or () if key in nodes]
    return False
