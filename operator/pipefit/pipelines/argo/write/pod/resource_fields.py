"""Writing a container's requests and limits.

First the template's patch gives up the amounts that change or become concrete. Then the typed fields take
all that they can. Last, the patch repeats the run's amounts and corrects whatever else would be wrong.
"""

from pipefit.api.model import Json
from pipefit.api.names import DEFAULT_GPU_RESOURCE
from pipefit.api.quantity import quantity_text
from pipefit.pipelines.argo.language.cases import Case, annotated, chosen_amount, fewer_retries
from pipefit.pipelines.argo.language.effective import (
    HELPER_LISTS,
    MAIN,
    amounts_of,
    patched_container,
    written_container,
)
from pipefit.pipelines.argo.language.merging import type_of
from pipefit.pipelines.argo.language.placeholders import Traced
from pipefit.pipelines.argo.language.quantities import Quantity
from pipefit.pipelines.argo.language.retries import (
    authors_strategy,
    first_memory,
    growing_memory,
    growing_strategy,
    with_bounded_index,
)
from pipefit.pipelines.argo.read.pods import retry_strategy
from pipefit.pipelines.argo.write.pod.editor import TemplateEditor
from pipefit.pipelines.json_paths import listed, part
from pipefit.sizing.compiled_step import SIDES, Decision, is_deferred, side_of

# By side, then by resource.
_Amounts = dict[str, dict[str, str]]


def write_resources(editor: TemplateEditor, name: str, decision: Decision) -> None:
    first_try = decision.resources.manifest()
    containers = listed(editor.sized, where := editor.pod.list_of(name))
    containers = [c | {"resources": first_try} if c.get("name") == name else c for c in containers]
    editor.sized = editor.sized | {where: containers}

    _write_strategy(editor, decision)
    wanted = _with_growth(editor, name, decision)
    if editor.pod.own_patch.is_exact and editor.kept:
        _take_out_of_patch(editor, name, wanted)
    _write_typed(editor, name, decision)
    typed = part(editor.container(name), "resources")
    # Both sides, or a default's limit could cap the run's request. A run-time block may hold the other side.
    pinned = [] if editor.has_holes else [name for name in ("cpu", "memory") if decision.source_of(name)]
    by_input = _write_cases(editor, name, decision, wanted)
    corrections: Json = {}
    for side in SIDES:
        reached = _reached(editor, name, side, part(typed, side))
        block: Json = {
            resource: value
            for resource, value in wanted[side].items()
            if reached.get(resource) != value
            or resource in pinned
            or decision.is_the_runs(f"{side}.{resource}")
        }
        possible = [*reached, *pinned, *([DEFAULT_GPU_RESOURCE] if decision.hide_gpus else ())]
        block |= {resource: None for resource in possible if resource not in wanted[side]}
        block |= by_input.get(side, {})
        corrections |= {side: block} if block else {}
    if corrections:
        editor.add_to_patch(editor.patch_of(name, {"resources": corrections}))


def _write_cases(editor: TemplateEditor, name: str, decision: Decision, own: _Amounts) -> _Amounts:
    """Returns the amounts that differ between the cases, for the patch."""
    if not decision.cases:
        return {}
    cases = [Case(**dict(one.case or {}), match=dict(one.match)) for one in decision.cases]
    editor.template = annotated(editor.template, cases)
    sizes = [*(_with_growth(editor, name, one) for one in decision.cases), own]
    chosen: _Amounts = {side: {} for side in SIDES}
    for side in SIDES:
        for resource in dict.fromkeys(resource for size in sizes for resource in size[side]):
            if len(set(values := [size[side].get(resource) for size in sizes])) > 1:
                chosen[side][resource] = chosen_amount([one.match for one in cases], values)
    return chosen


def _write_strategy(editor: TemplateEditor, decision: Decision) -> None:
    counts = [len(one.retry_memory) for one in (*decision.cases, decision)]
    if any(counts):
        own = retry_strategy(editor.pod.call, editor.workflow)
        fewer = fewer_retries([one.match for one in decision.cases], counts)
        editor.set("retryStrategy", growing_strategy(max(counts), own, editor.pod.call.lookup, fewer=fewer))
    elif editor.kept and _sets_memory(decision) and not decision.step.part:
        written = editor.template.get("retryStrategy")
        if written:
            editor.set("retryStrategy", authors_strategy(written) or {})


def _sets_memory(decision: Decision) -> bool:
    return any(decision.is_the_runs(f"{side}.memory") for side in SIDES)


def _with_growth(editor: TemplateEditor, name: str, decision: Decision) -> _Amounts:
    wanted: _Amounts = {side: dict(side_of(decision.resources, side)) for side in SIDES}
    if decision.retry_memory:
        own = retry_strategy(editor.pod.call, editor.workflow)
        for block in wanted.values():
            memory = growing_memory(block["memory"], decision.retry_memory, own)
            # As it will be submitted, so that sizing it again finds nothing to change.
            block["memory"] = memory if decision.preemption_retries is None else with_bounded_index(memory)
    elif editor.kept and not _sets_memory(decision):
        # Memory that was compiled to grow still does.
        for side, block in wanted.items():
            compiled = str(part(editor.pod.container(name), "resources", side).get("memory"))
            block |= {"memory": compiled} if first_memory(compiled) != compiled else {}
    return wanted


def _take_out_of_patch(editor: TemplateEditor, name: str, wanted: _Amounts) -> None:
    def stays(side: str, resource: str, value: object) -> bool:
        if value is None or resource not in wanted[side]:
            return value is None
        is_traced = isinstance(value, Traced) or isinstance(resource, Traced)
        becomes_concrete = is_traced and not is_deferred(f"{resource}{value}")
        return quantity_text(value) == wanted[side][resource] and not becomes_concrete

    containers, where = [], editor.pod.list_of(name)
    for container in listed(editor.kept, where):
        resources = dict(part(container, "resources")) if container.get("name") == name else {}
        for side in SIDES:
            if block := resources.get(side):
                resources[side] = {key: value for key, value in block.items() if stays(side, key, value)}
        if resources and resources != container["resources"]:
            container = _without_empty(container | {"resources": _without_empty(resources)})
            if container.keys() == {"name"}:
                continue
        containers.append(container)
    if containers != listed(editor.kept, where):
        editor.kept = {field: value for field, value in editor.kept.items() if field != where}
        editor.kept |= {where: containers} if containers else {}


def _write_typed(editor: TemplateEditor, name: str, decision: Decision) -> None:
    written = part(editor.container(name), "resources")
    changed = {}
    for side in SIDES:
        wanted, compiled = side_of(decision.resources, side), side_of(decision.step.resources, side)
        if not wanted and not written.get(side):
            continue
        block = {
            resource: value
            for resource, value in part(written, side).items()
            if Quantity((), value, resource).is_typed and (resource in wanted or resource not in compiled)
        }
        reached = _reached(editor, name, side, block)
        for resource, value in wanted.items():
            grows = resource == "memory" and decision.retry_memory
            if (grows or reached.get(resource) != value) and not is_deferred(resource + value):
                block[resource] = value
        if block != part(written, side):
            changed[side] = block
    if changed:
        editor.set_in_container(name, "resources", _without_empty(written | changed))


def _reached(editor: TemplateEditor, name: str, side: str, typed: Json) -> dict[str, str]:
    """What the container would get from these typed values and the patches as they now are."""
    if defaults := editor.workflow.get("templateDefaults"):
        is_main = name == MAIN and not editor.pod.is_set
        helpers = {field: defaults.get(field) for field in HELPER_LISTS}
        default = (
            part(defaults, type_of(editor.template) or "") if is_main else written_container(helpers, name)
        )
        typed = part(default, "resources", side) | typed
    container = {"resources": {side: typed}}
    for patch in (editor.workflow_patch.tree, editor.kept):
        container = patched_container(container, name, patch)
    return amounts_of(container, side)


def _without_empty(mapping: Json) -> Json:
    return {key: value for key, value in mapping.items() if value != {}}
