"""Keeping a pod's own resources out of the way of its containers' sizes.

Kubernetes refuses a pod whose containers ask for more than the pod does. What Argo's containers ask for
cannot be known here, so a limit rises by as much as the step grows, and keeps the room that it had for them.
"""

from fractions import Fraction

from pipefit.api.model import Json
from pipefit.api.quantity import amount_of, format_quantity
from pipefit.pipelines.argo.language.effective import amounts_of
from pipefit.pipelines.argo.language.merging import apply_patch
from pipefit.pipelines.argo.write.pod.editor import TemplateEditor
from pipefit.pipelines.json_paths import listed
from pipefit.sizing.compiled_step import SIDES, Decision
from pipefit.sizing.findings import Findings
from pipefit.sizing.sized_step import Resources


def write_pod_level(editor: TemplateEditor, decisions: dict[str, Decision], findings: Findings) -> None:
    if not editor.pod.spec.get("resources"):
        return
    compiled = {side: amounts_of(editor.pod.spec, side) for side in SIDES}
    written: dict[str, Json] = {side: dict(block) for side, block in compiled.items()}
    for resource in ("cpu", "memory"):
        source = next(filter(None, (one.source_of(resource) for one in decisions.values())), None)
        if source is None:
            continue
        request, limit = (compiled[side].get(resource) for side in SIDES)
        before = sum(_most(one.step.resources, resource) for one in decisions.values())
        after = sum(_most(one.resources, resource, one.retry_memory) for one in decisions.values())
        requested = _requested(editor.sized, resource)
        for name, one in decisions.items():
            if editor.pod.list_of(name) == "initContainers":
                requested = max(requested, _most(one.resources, resource))
        grows = resource == "memory" and any(one.retry_memory for one in decisions.values())
        if any(amount_of(value) is None for value in (request, limit) if value):
            text = f"its pod-level {resource} is known only at run time, and must not be below {source}"
            findings.warn(text, editor.pod.call.name)
            continue
        needed = after + _requested(editor.sized, resource, but=tuple(decisions))
        if (bound := amount_of(limit)) is not None and needed >= bound:
            raised = max(bound + max(after - before, 0), needed)
            written["limits"][resource] = limit if raised == bound else format_quantity(raised, resource)
        if (reserved := amount_of(request)) is not None:
            if grows or requested >= reserved:
                written["requests"][resource] = None  # Kubernetes then adds up the containers'.
            else:
                text = f"its pod still reserves {request} of {resource} at pod level, whatever {source} says"
                findings.warn(f"{text}; lower that in the pipeline", editor.pod.call.name)
        editor.pod_changes += tuple(
            (f"pod.{side}.{resource}", compiled[side][resource], written[side][resource] or "-", source)
            for side in SIDES
            if written[side].get(resource) != compiled[side].get(resource)
        )
    if editor.pod_changes:
        change = {"resources": {side: block for side, block in written.items() if block}}
        editor.add_to_patch(change)
        editor.sized = apply_patch(editor.sized, change)


def _most(resources: Resources, resource: str, retry_memory: tuple[str, ...] = ()) -> Fraction:
    values = (resources.requests.get(resource), resources.limits.get(resource))
    ceiling = retry_memory[-1:] if resource == "memory" else ()
    return max(amount_of(value) or Fraction(0) for value in (*values, *ceiling))


def _requested(pod: Json, resource: str, but: tuple[str, ...] = ()) -> Fraction:
    """A limit without a request is the request."""
    containers = (one for one in listed(pod, "containers") if one.get("name") not in but)
    amounts = ((amounts_of(one, "limits") | amounts_of(one, "requests")).get(resource) for one in containers)
    return sum((amount_of(amount) or Fraction(0) for amount in amounts), Fraction(0))
