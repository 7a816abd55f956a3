"""The Workflow of one attempt: the rendered pipeline, and what ties it to its run."""

import time
from contextlib import suppress

from pipefit.api.model import Json
from pipefit.api.names import GROUP, INSTANCE_LABEL
from pipefit.api.reasons import Cause
from pipefit.api.timestamps import timestamp
from pipefit.backends.protocol import Attempt, Submission
from pipefit.backends.workflows import name_of, ownership
from pipefit.lifecycle.facts import Resolved
from pipefit.pipelines.typecheck import replaced
from pipefit.revisions.authored import authored_annotation

# Both stay until the result is saved. The label selects what is watched. The finalizer keeps a Workflow that
# Argo's TTL or a person deletes, so that no result is lost and no absence is taken for "never submitted".
UNSAVED_LABEL = f"{GROUP}/unsaved"
RESULTS_FINALIZER = f"{GROUP}/results"

# What status records at submission, for an operator that died before writing it.
_RESOLVED_ANNOTATION = f"{GROUP}/submission"
# On a Workflow that a later attempt has carried on: that attempt's cause, and when it started.
_CAUSE_ANNOTATION, _START_ANNOTATION = f"{GROUP}/cause", f"{GROUP}/start-time"


def workflow_manifest(attempt: Attempt, submission: Submission, instance_id: str | None) -> Json:
    run = attempt.run
    workflow = submission.rendered.workflow(
        run.scheduled_time or time.time(), has_ttl=run.workflow_ttl is not None
    )
    compiled, owned = workflow.get("metadata", {}), ownership(attempt)
    labels = compiled.get("labels", {}) | owned["labels"] | {UNSAVED_LABEL: "true"}
    if instance_id:
        labels[INSTANCE_LABEL] = instance_id
    metadata = owned | {
        "name": name_of(attempt),
        "namespace": run.namespace,
        "labels": labels,
        "annotations": compiled.get("annotations", {})
        | owned["annotations"]
        | authored_annotation(submission.rendered),
        "finalizers": [RESULTS_FINALIZER],
    }
    return with_resolved(workflow | {"metadata": metadata}, submission.resolved)


def handed_to(attempt: Attempt, workflow: Json, cause: Cause) -> Json:
    """An earlier attempt's Workflow as that of `attempt`. It is watched and held again."""
    metadata = workflow["metadata"]
    start = {_CAUSE_ANNOTATION: cause, _START_ANNOTATION: timestamp(time.time())}
    changes = {
        "labels": metadata["labels"] | ownership(attempt)["labels"] | {UNSAVED_LABEL: "true"},
        "annotations": metadata.get("annotations", {}) | start,
        "finalizers": list(dict.fromkeys([*metadata.get("finalizers", []), RESULTS_FINALIZER])),
    }
    return workflow | {"metadata": metadata | changes}


def start_of(workflow: Json) -> tuple[str, str | None]:
    """When its attempt started, and the cause of one that carries on."""
    annotations = workflow["metadata"].get("annotations", {})
    return annotations.get(_START_ANNOTATION) or workflow["metadata"]["creationTimestamp"], annotations.get(
        _CAUSE_ANNOTATION
    )


def with_resolved(workflow: Json, resolved: Resolved) -> Json:
    text = resolved.model_dump_json(exclude_defaults=True)
    return replaced(workflow, ("metadata", "annotations", _RESOLVED_ANNOTATION), text)


def resolved_of(workflow: Json) -> Resolved | None:
    with suppress(KeyError, ValueError):
        return Resolved.model_validate_json(workflow["metadata"]["annotations"][_RESOLVED_ANNOTATION])
    return None
