"""Writing a container's requests and limits.

First the template's patch gives up the amounts that change or become concrete. Then the typed fields take
all that they can. Last, the patch corrects whatever the container would still get wrong.
"""

from pipefit.api.model import Json
from pipefit.api.names import DEFAULT_GPU_RESOURCE
from pipefit.api.quantity import quantity_text
from pipefit.pipelines.argo.draft import Draft, of_container
from pipefit.pipelines.argo.effective import resources_of
from pipefit.pipelines.argo.merging import apply_patch, type_of
from pipefit.pipelines.argo.placeholders import Traced
from pipefit.pipelines.argo.pods import retry_strategy
from pipefit.pipelines.argo.quantities import Quantity
from pipefit.pipelines.argo.retries import authors_strategy, first_memory, growing_memory, growing_strategy
from pipefit.pipelines.shapes import listed, part
from pipefit.sizing.compiled_step import SIDES, Decision, is_deferred, side_of

# By side, then by resource.
_Amounts = dict[str, dict[str, str]]


def write_resources(draft: Draft, name: str, decision: Decision) -> None:
    first_try = {side: found for side in SIDES if (found := side_of(decision.resources, side))}
    containers = listed(draft.sized, "containers")
    containers = [c | {"resources": first_try} if c.get("name") == name else c for c in containers]
    draft.sized = draft.sized | {"containers": containers}

    wanted = _with_growth(draft, name, decision)
    if draft.pod.own_patch.is_exact and draft.kept:
        _take_out_of_patch(draft, name, wanted)
    _write_typed(draft, name, decision)
    corrections: Json = {}
    for side in SIDES:
        reached = _reached(draft, name, side, part(draft.container(name), "resources", side))
        block: Json = {
            resource: value
            for resource, value in wanted[side].items()
            if reached.get(resource) != value or (draft.has_holes and _is_the_runs(decision, side, resource))
        }
        possible = [*reached, DEFAULT_GPU_RESOURCE] if draft.has_holes and decision.hide_gpus else reached
        block |= {resource: None for resource in possible if resource not in wanted[side]}
        corrections |= {side: block} if block else {}
    if corrections:
        draft.add_to_patch(of_container(name, {"resources": corrections}))


def _with_growth(draft: Draft, name: str, decision: Decision) -> _Amounts:
    wanted = {side: dict(side_of(decision.resources, side)) for side in SIDES}
    if decision.retry_memory:
        own = retry_strategy(draft.pod.call, draft.workflow)
        draft.set("retryStrategy", growing_strategy(decision.retry_memory, own, draft.pod.call.lookup))
        for block in wanted.values():
            block["memory"] = growing_memory(block["memory"], decision.retry_memory, own)
    elif draft.kept and not any(_is_the_runs(decision, side, "memory") for side in SIDES):
        # Memory that was compiled to grow still does.
        for side, block in wanted.items():
            compiled = str(part(draft.pod.container(name), "resources", side).get("memory"))
            block |= {"memory": compiled} if first_memory(compiled) != compiled else {}
    elif draft.kept and (written := draft.template.get("retryStrategy")):
        draft.set("retryStrategy", authors_strategy(written) or {})
    return wanted


def _take_out_of_patch(draft: Draft, name: str, wanted: _Amounts) -> None:
    def stays(side: str, resource: str, value: object) -> bool:
        if value is None or resource not in wanted[side]:
            return value is None
        is_traced = isinstance(value, Traced) or isinstance(resource, Traced)
        becomes_concrete = is_traced and not is_deferred(f"{resource}{value}")
        return quantity_text(value) == wanted[side][resource] and not becomes_concrete

    containers = []
    for container in listed(draft.kept, "containers"):
        resources = dict(part(container, "resources")) if container.get("name") == name else {}
        for side in SIDES:
            if block := resources.get(side):
                resources[side] = {key: value for key, value in block.items() if stays(side, key, value)}
        if resources and resources != container["resources"]:
            container = _without_empty(container | {"resources": _without_empty(resources)})
            if container.keys() == {"name"}:
                continue
        containers.append(container)
    if containers != listed(draft.kept, "containers"):
        draft.kept = {field: value for field, value in draft.kept.items() if field != "containers"}
        draft.kept |= {"containers": containers} if containers else {}


def _write_typed(draft: Draft, name: str, decision: Decision) -> None:
    written = part(draft.container(name), "resources")
    changed = {}
    for side in SIDES:
        wanted, compiled = side_of(decision.resources, side), side_of(decision.step.resources, side)
        block = {
            resource: value
            for resource, value in part(written, side).items()
            if Quantity((), value, resource).is_typed and (resource in wanted or resource not in compiled)
        }
        reached = _reached(draft, name, side, block)
        for resource, value in wanted.items():
            grows = resource == "memory" and decision.retry_memory
            if (grows or reached.get(resource) != value) and not is_deferred(resource + value):
                block[resource] = value
        if block != part(written, side):
            changed[side] = block
    if changed:
        draft.set_in_container(name, "resources", _without_empty(written | changed))


def _reached(draft: Draft, name: str, side: str, typed: Json) -> dict[str, str]:
    """What the container would get from these typed values and the patches as they now are."""
    defaults = part(draft.workflow, "templateDefaults", type_of(draft.template) or "")
    inherited = {} if draft.pod.is_set else part(defaults, "resources", side)
    container = {"resources": {side: inherited | typed}}
    for patch in (draft.workflow_patch.tree, draft.kept):
        for entry in listed(patch, "containers"):
            if entry.get("name") == name:
                container = apply_patch(container, entry)
    return side_of(resources_of(container), side)


def _is_the_runs(decision: Decision, side: str, resource: str) -> bool:
    source = decision.decided_by.get(f"{side}.{resource}")
    return source is not None and source.startswith(("spec.resources", "spec.steps"))


def _without_empty(mapping: Json) -> Json:
    return {key: value for key, value in mapping.items() if value != {}}
