"""The entries of `spec.steps` that would start each step at the memory that oomRetry grew it to."""

from collections.abc import Sequence

from pipefit.api.model import Json
from pipefit.api.quantity import parse_quantity
from pipefit.client.edits import edited, sets_resource
from pipefit.client.step import Step
from pipefit.results.step_names import size_key, without_items


def grown_sizes(spec: Json, steps: Sequence[Step]) -> dict[str, Json]:
    """Each entry is whole, so that it can replace the one in the manifest."""
    present: dict[str, Json] = spec.get("steps") or {}
    grown = [step for step in steps if _has_grown(step)]
    changes: Json = {}
    # The items of a loop share a key, and the hungriest decides.
    for step in sorted(grown, key=lambda step: parse_quantity(step.resources.limits["memory"])):
        limit = step.resources.limits["memory"]
        request = {"memory": step.resources.requests.get("memory", limit)}
        for key in _keys_to_edit(present, step):
            spelled_out = "requests" in present.get(key, {})
            changes[key] = ({"requests": request} if spelled_out else request) | {"limits": {"memory": limit}}
    sizes = edited({"steps": present}, {"steps": changes})["steps"]
    # The lines that change come first.
    return {key: change | sizes[key] for key, change in changes.items()}


def _has_grown(step: Step) -> bool:
    limit = step.resources.limits.get("memory")
    is_raised = bool(step.growths) or (bool(step.oom_kills) and limit != step.oom_kills[0])
    return step.phase == "Succeeded" and bool(limit) and is_raised


def _keys_to_edit(present: dict[str, Json], step: Step) -> list[str]:
    """Exact keys that disagree are an error, so all that already set the step's memory have to change."""
    own = [key for key in present if key in step.spellings()]
    groups = [key for key in present if f"/{key}/" in f"/{without_items(step.name)}"]
    deciding = [key for key in (*own, *groups) if sets_resource(present[key], "memory")]
    return deciding or own[:1] or [size_key(step.name, step.template)]
