"""What pipefit sets on an attempt's Workflow and reads back from it, whichever backend creates it."""

from contextlib import suppress

from pipefit.api import names
from pipefit.api.model import Json
from pipefit.api.timestamps import timestamp
from pipefit.backends.protocol import Attempt
from pipefit.kube.kinds import SIZED_RUN
from pipefit.lifecycle.facts import Resolved
from pipefit.pipelines.argo.language.merging import named, type_of
from pipefit.pipelines.argo.read.sites import sites_of, sites_of_workflow, with_inline_templates
from pipefit.pipelines.argo.write.settings.metadata import is_foreign_key
from pipefit.pipelines.json_paths import listed, part, replaced
from pipefit.results.argo.templates import spec_of
from pipefit.runtime.cache import Key

# Both stay until the result is saved. The label selects what is watched. The finalizer keeps a Workflow that
# Argo's TTL or a person deletes, so that no result is lost and no absence is taken for "never submitted".
UNSAVED_LABEL = f"{names.GROUP}/unsaved"
RESULTS_FINALIZER = f"{names.GROUP}/results"

# What status records at submission, for an operator that died before writing it.
_RESOLVED_ANNOTATION = f"{names.GROUP}/submission"
# On a Workflow that a later attempt has carried on: that attempt's cause, and when it started.
_CAUSE_ANNOTATION, _START_ANNOTATION = f"{names.GROUP}/cause", f"{names.GROUP}/start-time"
# Tells the run's `suspend` from one that was compiled in or set with `argo suspend`.
_SUSPENDED_ANNOTATION = f"{names.GROUP}/suspended"
_SECONDS_PER_NODE = 1e-4


def name_of(attempt: Attempt) -> str:
    return names.workflow_name(attempt.run.name, attempt.run.uid, attempt.status.attempt)


def attempt_in(workflow: Json) -> tuple[str, int]:
    """The UID of its run, and the latest attempt that it has served."""
    labels = workflow["metadata"].get("labels", {})
    number = labels.get(names.ATTEMPT_LABEL, "")
    return labels.get(names.RUN_UID_LABEL, ""), int(number) if number.isdecimal() else 0


def serves(workflow: Json, attempt: Attempt) -> bool:
    return attempt_in(workflow) == (attempt.run.uid, attempt.status.attempt)


def workflow_key(attempt: Attempt) -> Key:
    return Key(attempt.run.namespace, attempt.status.workflow_name or name_of(attempt))


def ownership(attempt: Attempt) -> Json:
    run = attempt.run
    labels = {key: value for key, value in run.metadata.get("labels", {}).items() if not is_foreign_key(key)}
    labels |= {names.RUN_UID_LABEL: run.uid, names.RUN_NAME_LABEL: names.run_name_label(run.name)}
    return {
        "labels": labels | {names.ATTEMPT_LABEL: str(attempt.status.attempt)},
        "annotations": {names.RUN_NAME_ANNOTATION: run.name},
        "ownerReferences": [SIZED_RUN.owner_reference(run.metadata)],
    }


def start_annotations(cause: str, now: float) -> dict[str, str]:
    return {_CAUSE_ANNOTATION: cause, _START_ANNOTATION: timestamp(now)}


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


def has_ended(workflow: Json) -> bool:
    return (workflow.get("status") or {}).get("phase") in ("Succeeded", "Failed", "Error")


def suspend_patch(suspended: bool) -> Json:
    """A merge patch."""
    marker = {"annotations": {_SUSPENDED_ANNOTATION: "true" if suspended else None}}
    return {"metadata": marker, "spec": {"suspend": suspended or None}}


def is_suspended(workflow: Json) -> bool | None:
    """None where the run's `suspend` was undone behind its back, as `argo resume` does."""
    if _SUSPENDED_ANNOTATION not in workflow["metadata"].get("annotations", {}):
        return False
    return True if workflow["spec"].get("suspend") else None


def is_stopped(workflow: Json) -> bool:
    """By either of the ways that `stop_patch` has. Kubeflow always takes the deadline."""
    return workflow["spec"].get("activeDeadlineSeconds") == 0 or bool(workflow["spec"].get("shutdown"))


def stop_patch(workflow: Json) -> Json:
    """A merge patch that stops it, and lets all of its exit handlers run."""
    status = workflow.get("status") or {}
    if status.get("phase") == "Pending" and not status.get("nodes"):
        # Argo's limit on parallel Workflows holds it back, and lets only Terminate through.
        unstarted = {"resourceVersion": workflow["metadata"]["resourceVersion"]}
        return {"metadata": unstarted, "spec": {"shutdown": "Terminate"}}
    # A suspended Workflow would never get to its handlers.
    if not status.get("phase") or _survives_shutdown(workflow):
        return {"spec": {"shutdown": "Stop", "suspend": None}}
    patch: Json = {"spec": {"activeDeadlineSeconds": 0, "suspend": None}}
    if status.get("storedWorkflowTemplateSpec"):
        # Argo runs from this copy, and does not renew it for a deadline.
        patch["status"] = {"storedWorkflowTemplateSpec": {"activeDeadlineSeconds": 0}}
    return patch


def _survives_shutdown(workflow: Json) -> bool:
    """Under Stop, Argo fails every DAG, also one that is an exit handler or lies within one."""
    spec = spec_of(workflow)
    stored = part(workflow, "status", "storedTemplates").values()
    templates = list(with_inline_templates([*listed(spec, "templates"), *stored]))
    if any(site.label.endswith(".onExit") for template in templates for site in sites_of(template)):
        return False
    names = [site.holder.get(site.field) for site in sites_of_workflow(spec) if site.label == "onExit"]
    return all(name and type_of(named(templates, name)) not in ("dag", "steps") for name in names)


def reading_seconds(workflow: Json) -> float:
    """Roughly how long its steps take to read. From about 2,000, Argo packs nodes into 30 bytes each."""
    status = workflow.get("status") or {}
    packed = status.get("compressedNodes")
    return (max(len(packed) // 30, 2000) if packed else len(status.get("nodes") or ())) * _SECONDS_PER_NODE
