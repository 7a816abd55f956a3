"""The Workflow of one attempt: the rendered pipeline, and what ties it to its run."""

import time

from pipefit.api.model import Json
from pipefit.api.names import INSTANCE_LABEL
from pipefit.api.reasons import Cause
from pipefit.backends.protocol import Attempt, Submission
from pipefit.backends.workflows import (
    RESULTS_FINALIZER,
    UNSAVED_LABEL,
    name_of,
    ownership,
    start_annotations,
    with_resolved,
)
from pipefit.revisions.authored import authored_annotation


def sized_workflow(attempt: Attempt, submission: Submission) -> Json:
    run = attempt.run
    return submission.rendered.workflow(
        run.scheduled_time or time.time(), has_ttl=run.workflow_ttl is not None
    )


def workflow_manifest(attempt: Attempt, submission: Submission, instance_id: str | None) -> Json:
    workflow = sized_workflow(attempt, submission)
    compiled, owned = workflow.get("metadata", {}), ownership(attempt)
    labels = compiled.get("labels", {}) | owned["labels"] | {UNSAVED_LABEL: "true"}
    if instance_id:
        labels[INSTANCE_LABEL] = instance_id
    metadata = owned | {
        "name": name_of(attempt),
        "namespace": attempt.run.namespace,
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
    changes = {
        "labels": metadata["labels"] | ownership(attempt)["labels"] | {UNSAVED_LABEL: "true"},
        "annotations": metadata.get("annotations", {}) | start_annotations(cause, time.time()),
        "finalizers": list(dict.fromkeys([*metadata.get("finalizers", []), RESULTS_FINALIZER])),
    }
    return workflow | {"metadata": metadata | changes}
