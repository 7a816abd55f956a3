"""The Workflow of one attempt: the rendered pipeline, and what ties it to its run."""

import time
from contextlib import suppress

from pipefit.api.model import Json
from pipefit.api.names import GROUP
from pipefit.backends.protocol import Attempt, Submission
from pipefit.backends.workflows import name_of, ownership
from pipefit.lifecycle.facts import Resolved

# Both stay until the result is saved. The label selects what is watched. The finalizer keeps a Workflow that
# Argo's TTL or a person deletes, so that no result is lost and no absence is taken for "never submitted".
UNSAVED_LABEL = f"{GROUP}/unsaved"
RESULTS_FINALIZER = f"{GROUP}/results"

_INSTANCE_LABEL = "workflows.argoproj.io/controller-instanceid"
# What status records at submission, for an operator that died before writing it.
_RESOLVED_ANNOTATION = f"{GROUP}/submission"


def workflow_manifest(attempt: Attempt, submission: Submission, instance_id: str | None) -> Json:
    run = attempt.run
    workflow = submission.rendered.workflow(time.time(), has_ttl=run.workflow_ttl is not None)
    compiled, owned = workflow.get("metadata", {}), ownership(attempt)
    labels = compiled.get("labels", {}) | owned["labels"] | {UNSAVED_LABEL: "true"}
    if instance_id:
        labels[_INSTANCE_LABEL] = instance_id
    resolved = {_RESOLVED_ANNOTATION: submission.resolved.model_dump_json(exclude_defaults=True)}
    metadata = owned | {
        "name": name_of(attempt),
        "namespace": run.namespace,
        "labels": labels,
        "annotations": compiled.get("annotations", {}) | owned["annotations"] | resolved,
        "finalizers": [RESULTS_FINALIZER],
    }
    return workflow | {"metadata": metadata}


def resolved_of(workflow: Json) -> Resolved | None:
    with suppress(KeyError, ValueError):
        return Resolved.model_validate_json(workflow["metadata"]["annotations"][_RESOLVED_ANNOTATION])
    return None
