"""Carrying an ended Workflow on, with a pipeline that may have been resized or mended.

The Workflow stays the same object, so its volumes, its artifacts and `{{workflow.name}}` stay too.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import orjson

from pipefit.api.model import Json
from pipefit.api.problems import Problem, Refusal, quote
from pipefit.api.reasons import Reason
from pipefit.pipelines.argo.read.calls import names_of
from pipefit.pipelines.json_paths import listed, part
from pipefit.pipelines.rendered import Rendered
from pipefit.results.argo.nodes import UnreadableNodes
from pipefit.results.argo.notes import read_note
from pipefit.results.argo.templates import Templates, spec_of
from pipefit.results.argo.tree import Place, find_steps
from pipefit.results.step_names import split_name, with_indexes_only, without_items
from pipefit.revisions.authored import as_argo_would_store, authored_annotation
from pipefit.revisions.calls import Pipeline, joined_spec, referenced_templates
from pipefit.revisions.keeping import Keeping
from pipefit.revisions.revision import Revision, mark_kept
from pipefit.sizing.compiled_step import CompiledStep
from pipefit.sizing.rules.step_keys import StepIndex
from pipefit.sizing.sized_step import Resources

_ARGO = "workflows.argoproj.io/"
_OF_THE_END = ("phase", "message", "startedAt", "finishedAt", "conditions", "synchronization")
# Argo makes these again. It takes up the claims that the Workflow still owns.
_OF_THE_END += ("persistentVolumeClaims", "artifactGCStatus", "storedWorkflowTemplateSpec")  # type: ignore[assignment]
_ON_COMPLETION = "OnWorkflowCompletion"
CHANGED_BACKEND = "only one of the two attempts goes through Kubeflow Pipelines"
_START_OVER = "change spec.rerunToken to run from the beginning"


class Retry(NamedTuple):
    # As it is to be written.
    workflow: Json
    # By step: the attempt that ran each one that is kept, and why each other one is not.
    kept: dict[str, int]
    dropped: dict[str, str]
    # The nodes that go, by their pod's name. Argo would take a pod that is left for the new one.
    pods: dict[str, Json]
    # The PersistentVolumeClaims that kept steps may have written to.
    claims: list[str]


def cannot_retry(cause: str, way_out: str = _START_OVER) -> Refusal:
    return Refusal(Problem(Reason.CANNOT_RETRY, f"the run cannot be carried on, because {cause}; {way_out}"))


def carry_on(
    workflow: Json | None, attempt: int, rendered: Rendered, retry_from: Sequence[str], *, same_pipeline: bool
) -> Retry:
    """`attempt` is the one that ran last. `same_pipeline` says that it ran this very file. Raises Refusal."""
    if workflow is None or "deletionTimestamp" in workflow["metadata"]:
        raise cannot_retry(f"the Workflow of attempt {attempt} has been deleted")
    try:
        revision = Revision(workflow)
    except UnreadableNodes as error:
        raise cannot_retry(f"its steps cannot be read ({error.cause})") from None
    written, referenced = orjson.loads(
        orjson.dumps([rendered.documents[0], referenced_templates(rendered.libraries)])
    )
    live, metadata = Pipeline.running_in(revision.workflow), revision.workflow["metadata"]
    new = as_argo_would_store(joined_spec(written["spec"], rendered.libraries), live, metadata, referenced)
    metadata["annotations"] = part(metadata, "annotations") | authored_annotation(rendered)
    # The same file can differ only by its arguments, whatever its sizes have done to it.
    is_same = same_pipeline and _entry(live.spec) == _entry(new.spec)
    old = Pipeline(metadata, new.spec, new.referenced, live.arguments) if is_same else live
    keeping = Keeping(revision, old, new, _named_by(retry_from, revision, live, rendered))

    templates = Templates(revision.workflow)
    steps = {step.name: step.tries[-1].node for step in find_steps(revision.nodes, revision.name)}
    kept = {name: node for name, node in steps.items() if node["id"] not in keeping.dropped}
    gone = (revision.nodes[key] for key in keeping.dropped)
    pods = {templates.pod_name(node): node for node in gone if node.get("type") == "Pod"}
    claims = _check_storage(workflow, kept)
    revision.pin_sizes()
    _reset_nodes(revision, keeping)
    mark_kept(revision, attempt, lambda node: True)
    revision.point_nodes_at(new)
    _reset(revision, written["spec"], new.used)
    return Retry(
        revision.finish(),
        {name: read_note(node).kept_from or attempt for name, node in kept.items()},
        {name: keeping.dropped[node["id"]] for name, node in steps.items() if name not in kept},
        pods,
        claims,
    )


def _entry(spec: Json) -> object:
    template = next(
        (one for one in listed(spec, "templates") if one.get("name") == spec.get("entrypoint")), {}
    )
    return names_of(template)[-1:]


def _named_by(
    keys: Sequence[str], revision: Revision, live: Pipeline, rendered: Rendered
) -> Callable[[Place], bool]:
    """retryFrom takes a step's name in status, or a key as in spec.steps."""
    if not keys:
        return lambda place: False

    def path(place: Place | None) -> Iterator[tuple[str, ...]]:
        if place and (place.group or place.task or place.node.get("type") not in ("DAG", "Steps")):
            yield from path(place.group)
            names = (without_items(place.task), with_indexes_only(place.task), split_name(place.path)[-1])
            yield tuple(
                filter(None, (*names, *names_of(call.template if (call := live.call(place)) else {})))
            )

    ran = [step.tries[-1] for step in find_steps(revision.nodes, revision.name)]
    ran = [place.group if place.node.get("type") == "Container" and place.group else place for place in ran]
    paths = [tuple(path(place)) for place in ran]
    # To name a step that never started is no mistake.
    known = [*(step.name for step in rendered.steps), *(step.name for step in rendered.unsized)]
    paths += [tuple((name,) for name in step.split("/")) for step in known]
    paths += [((one["name"],),) for one in listed(rendered.documents[0]["spec"], "templates")]
    index = StepIndex([CompiledStep(one, Resources(), "") for one in paths if all(one)], ())
    named: set[str] = set()
    for position, key in enumerate(keys):
        match = index.match(key)
        found = {ran[n].node["id"] for n in match.steps if n < len(ran)}
        found |= {place.node["id"] for place in ran if place.path == key}
        if not (found or match.steps):
            message = f"{quote(key)}: {index.advice(key, match)}"
            raise Refusal(Problem(Reason.UNKNOWN_STEP, message, ("spec", "retryFrom", position)))
        named |= found
    return lambda place: place.node["id"] in named


def _check_storage(workflow: Json, kept: dict[str, Json]) -> list[str]:
    """Raises Refusal if Argo has removed, or is about to remove, what kept steps have made."""
    spec, way_out = spec_of(workflow), f"name it in spec.retryFrom, or {_START_OVER}"
    for name, node in kept.items():
        for artifact in listed(part(node, "outputs"), "artifacts"):
            strategy = part(artifact, "artifactGC").get("strategy") or part(spec, "artifactGC").get(
                "strategy"
            )
            if artifact.get("deleted") or strategy == _ON_COMPLETION:
                what = f"the artifact {quote(artifact.get('name'))} of step {quote(name)}"
                raise cannot_retry(f"artifactGC has collected {what}", way_out)
    if not any(node.get("hostNodeName") for node in kept.values()):
        return []
    own = (part(claim, "metadata").get("name") for claim in listed(spec, "volumeClaimTemplates"))
    claims = [f"{workflow['metadata']['name']}-{name}" for name in own]
    is_collected = part(spec, "volumeClaimGC").get("strategy") == _ON_COMPLETION
    if claims and (is_collected or workflow["status"].get("phase") == "Succeeded"):
        raise cannot_retry(f"volumeClaimGC has deleted the volume {claims[0]}")
    return claims


def _reset_nodes(revision: Revision, keeping: Keeping) -> None:
    nodes = revision.nodes
    for key in keeping.dropped:
        del nodes[key]
    for key, node in nodes.items():
        if phase := keeping.phases.get(key):
            node["phase"] = phase
        if phase == "Running":
            for field in ("finishedAt", "message", "outputs", "outboundNodes"):
                node.pop(field, None)
        for field in node.keys() & {"children", "outboundNodes"}:
            node[field] = [other for other in node[field] or () if other in nodes]
        # No pod is left that could still report.
        if node.get("taskResultSynced") is False:
            node["taskResultSynced"] = True


def _reset(revision: Revision, spec: Json, referenced: Json) -> None:
    """With no phase, Argo checks the spec and starts the deadline as it does for a new Workflow."""
    status, labels = revision.status, revision.workflow["metadata"].setdefault("labels", {})
    for field in _OF_THE_END:
        status.pop(field, None)
    for label in ("completed", "phase", "workflow-archiving-status"):
        labels.pop(_ARGO + label, None)
    reported = part(status, "taskResultsCompletionStatus")
    status["taskResultsCompletionStatus"] = {key: True for key in reported if key in revision.nodes}
    # These would win over the templates as they are now.
    status["storedTemplates"] = referenced
    revision.workflow["spec"] = spec
