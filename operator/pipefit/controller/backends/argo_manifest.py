"""The Workflow of one attempt: the rendered pipeline, and what ties it to its run."""

import orjson

from pipefit.api.model import Json
from pipefit.api.names import (
    API_VERSION,
    ATTEMPT_LABEL,
    GROUP,
    RUN_NAME_ANNOTATION,
    RUN_NAME_LABEL,
    RUN_UID_LABEL,
    run_name_label,
    workflow_name,
)
from pipefit.controller.backends.backend import Attempt, Submission
from pipefit.controller.kinds import SIZED_RUN
from pipefit.pipelines.argo.metadata import is_foreign_key

INSTANCE_LABEL = "workflows.argoproj.io/controller-instanceid"
# Both stay until the result is saved. The label selects what is watched. The finalizer keeps a Workflow that
# Argo's TTL or a person deletes, so that no result is lost and no absence is taken for "never submitted".
UNSAVED_LABEL = f"{GROUP}/unsaved"
RESULTS_FINALIZER = f"{GROUP}/results"
# What status records at submission, for an operator that died before writing it.
RECORD_ANNOTATION = f"{GROUP}/submission"
# Tells the run's `suspend` from one that was compiled in or set with `argo suspend`.
SUSPENDED_ANNOTATION = f"{GROUP}/suspended"


def name_of(attempt: Attempt) -> str:
    return workflow_name(attempt.run.name, attempt.run.uid, attempt.number)


def ownership(attempt: Attempt) -> Json:
    """The metadata that ties a Workflow to its run, whoever creates it."""
    run = attempt.run
    inherited = {
        key: value for key, value in run.metadata.get("labels", {}).items() if not is_foreign_key(key)
    }
    own = {
        RUN_UID_LABEL: run.uid,
        RUN_NAME_LABEL: run_name_label(run.name),
        ATTEMPT_LABEL: str(attempt.number),
    }
    owner = {"apiVersion": API_VERSION, "kind": SIZED_RUN.name, "name": run.name, "uid": run.uid}
    return {
        "labels": inherited | own,
        "annotations": {RUN_NAME_ANNOTATION: run.name},
        "ownerReferences": [owner | {"controller": True}],
    }


def workflow_manifest(attempt: Attempt, submission: Submission, instance_id: str | None) -> Json:
    run, workflow = attempt.run, submission.rendered.documents[0]
    compiled, owned = workflow.get("metadata", {}), ownership(attempt)
    labels = compiled.get("labels", {}) | owned["labels"] | {UNSAVED_LABEL: "true"}
    if instance_id:
        labels[INSTANCE_LABEL] = instance_id
    record = {RECORD_ANNOTATION: orjson.dumps(submission.record).decode()}
    metadata = owned | {
        "name": name_of(attempt),
        "namespace": run.namespace,
        "labels": labels,
        "annotations": compiled.get("annotations", {}) | owned["annotations"] | record,
        "finalizers": [RESULTS_FINALIZER],
    }
    spec = workflow["spec"]
    if run.workflow_ttl is not None:
        spec = {name: value for name, value in spec.items() if name != "ttlStrategy"}
    return workflow | {"metadata": metadata, "spec": spec}
