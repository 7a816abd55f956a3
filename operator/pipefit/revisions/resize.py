"""New sizes for a working Workflow. A pod that has a node keeps its size, and any later one gets the new."""

from collections.abc import Sequence

import orjson

from pipefit.api.model import Json
from pipefit.api.problems import Problem, Refusal
from pipefit.api.quantity import amount_of
from pipefit.api.reasons import Reason
from pipefit.api.status.run import SubmittedSize
from pipefit.pipelines.argo.language.cases import with_first_tries
from pipefit.pipelines.argo.language.effective import pod_resources
from pipefit.pipelines.argo.language.fallback import read_fallbacks, with_fallbacks
from pipefit.pipelines.argo.language.retries import with_bounded_index, without_retry_index
from pipefit.pipelines.argo.read.calls import PLACEMENT
from pipefit.pipelines.argo.read.sites import with_inline_templates
from pipefit.pipelines.argo.write.settings.counters import has_counters, own_parameters
from pipefit.pipelines.json_paths import listed, part
from pipefit.pipelines.rendered import Rendered
from pipefit.results.argo.nodes import UnreadableNodes
from pipefit.results.step_names import without_items
from pipefit.revisions.calls import Pipeline, joined_spec, referenced_templates
from pipefit.revisions.revision import ENDED, REVISED_ANNOTATION, Revision
from pipefit.sizing.findings import Findings

_OF_THE_ATTEMPT = ("arguments", "suspend", "ttlStrategy")
_STARTED = "it had started before the edit, so only a later try or loop item gets the new size"
_WITHOUT_TRIES = (
    "it had been created before the edit, so oomRetry, preemptionRetries and fallback do not reach it, "
    "nor later steps with the same template and size"
)


def cannot_resize(cause: str, way_out: str = "cancel the run and retry it") -> Refusal:
    advice = f"to apply the sizes now, {way_out}"
    return Refusal(
        Problem(Reason.UNSUPPORTED, f"it cannot be resized while it works, because {cause}; {advice}")
    )


def cannot_resize_through_kubeflow() -> Refusal:
    return cannot_resize("Kubeflow Pipelines fixes a run's sizes when it creates the run")


def resize(
    workflow: Json, sizes: Sequence[SubmittedSize], rendered: Rendered, now: float
) -> tuple[Revision, list[str]]:
    """`rendered` differs from the Workflow in sizes alone. Also returns warnings. Raises Refusal."""
    try:
        revision = Revision(workflow, sizes)
    except UnreadableNodes as error:
        raise cannot_resize(f"its steps cannot be read ({error.cause})") from None
    revision.workflow["metadata"].setdefault("annotations", {})[REVISED_ANNOTATION] = repr(now)
    if "workflowTemplateRef" in workflow["spec"] and "workflowTemplateRef" in rendered.documents[0]["spec"]:
        return revision, []
    revision.pin_sizes()
    old, findings = Pipeline.running_in(revision.workflow), Findings()
    written = [
        joined_spec(rendered.documents[0]["spec"], rendered.libraries),
        referenced_templates(rendered.libraries),
    ]
    spec, referenced = orjson.loads(orjson.dumps(written))
    own = old.spec | part(revision.workflow, "spec") | {"arguments": old.arguments}
    spec |= {field: own[field] for field in _OF_THE_ATTEMPT if own.get(field)}
    new = Pipeline(revision.workflow["metadata"], spec, old.referenced | referenced)
    _keep_counters_off(old, spec)
    has_default = _has_default_strategy(old.spec) or _has_default_strategy(spec)

    verdicts: dict[int, bool] = {}
    for tries in revision.pod_tasks():
        place, name = tries[-1], without_items(tries[-1].path)
        before, after = old.call(place), new.call(place)
        if not (before and after):
            continue
        if id(template := after.template) not in verdicts:
            template.update(_at_the_fallback_of(before.template, template))
            verdicts[id(template)] = is_resized = _size(old, before.template) != _size(new, template)
            stamp = part(before.template, "metadata", "annotations").get(REVISED_ANNOTATION)
            if is_resized or stamp:
                revision.replace_template(template, dict(template), now if is_resized else float(stamp or 0))
        if verdicts[id(template)] and place.node.get("hostNodeName"):
            findings.warn(_STARTED, name)
        # Argo would take a step's node for another kind, and start a second pod.
        if tries[0].node["phase"] in ENDED:
            continue
        if len(tries) > 1:
            template.setdefault("retryStrategy", None if has_default else {"limit": "0"})
            template["podSpecPatch"] = with_bounded_index(template.get("podSpecPatch") or "")
        elif template.pop("retryStrategy", None):
            first_try = with_first_tries(template.get("podSpecPatch") or "")
            template.update(with_fallbacks(template, None), podSpecPatch=first_try)
            findings.warn(_WITHOUT_TRIES, name)

    revision.point_nodes_at(new)
    # Argo may be making a node from one of these just now.
    names = {template["name"] for template in spec["templates"]}
    spec["templates"] += [one for one in listed(old.spec, "templates") if one["name"] not in names]
    revision.workflow["spec"] = spec
    revision.status.pop("storedWorkflowTemplateSpec", None)
    revision.status["storedTemplates"] = old.referenced | new.used
    return revision, findings.warnings


def _keep_counters_off(old: Pipeline, spec: Json) -> None:
    """Argo waits for ever for outputs that a template has gained since its pod was made."""
    unmeasured = not any(map(has_counters, with_inline_templates(listed(old.spec, "templates"))))
    for template in with_inline_templates(spec["templates"]):
        if has_counters(template) and (unmeasured or _lacked_counters(old, template)):
            template["outputs"]["parameters"] = own_parameters(template) or None


def _lacked_counters(old: Pipeline, template: Json) -> bool:
    name = template.get("name")
    earlier = [*listed(old.spec, "templates"), *old.referenced.values()]
    return any(one.get("name") == name and not has_counters(one) for one in earlier)


def _has_default_strategy(spec: Json) -> bool:
    return bool(spec.get("retryStrategy") or part(spec, "templateDefaults").get("retryStrategy"))


def _at_the_fallback_of(before: Json, template: Json) -> Json:
    """A step whose sizes the edit has left alone does not go back to one that it has given up."""
    was, offered = read_fallbacks(before), read_fallbacks(template)
    return (
        with_fallbacks(template, was)
        if was and offered and was.alternatives == offered.alternatives
        else template
    )


def _size(pipeline: Pipeline, template: Json) -> object:
    """All that decides where its pod may run. The patch has what the run adds to the node selector."""
    patch = without_retry_index(template.get("podSpecPatch") or "")
    placement = [template.get(field) or None for field in PLACEMENT]
    resources = pod_resources(pipeline.spec, template, "main", {"retries": "0"})
    # Argo respells the amounts that it stores.
    sides = [
        {k: amount_of(v) or v for k, v in side.items()} for side in (resources.requests, resources.limits)
    ]
    manifest = str(part(template, "resource").get("manifest"))
    return sides, pipeline.fill(patch), placement, pipeline.fill(manifest)
