"""The edits behind `retry` and `resize`, and what the operator would make of them.

It is the operator's own reasoning, done first, because a rejected attempt replaces the steps in status.
"""

import time
import warnings
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from pipefit.api.edits import edited, sets_resource
from pipefit.api.model import Json
from pipefit.api.problems import Problem, Refusal, quote
from pipefit.api.reasons import Cause, Phase, Reason
from pipefit.api.status.run import AttemptSummary, SizedRunStatus
from pipefit.client.attempts.workflows import find_workflow
from pipefit.client.cluster import Cluster
from pipefit.client.edits import as_json, retry_fields
from pipefit.client.errors import ClusterWarning, ForbiddenError, NotFoundError
from pipefit.client.submitting import submission
from pipefit.lifecycle.edits import EditEffect, changed_parts, effect_of_edit, last_started, with_part_hashes
from pipefit.lifecycle.run import State, StoredSizedRun, state_of
from pipefit.lifecycle.statuses import next_attempt
from pipefit.pipelines.rendered import Rendered
from pipefit.results.step_names import without_items
from pipefit.results.stored.run import Run
from pipefit.revisions.cached_retry import carry_on_from_cache
from pipefit.revisions.keeping import REMOVED
from pipefit.revisions.resize import cannot_resize_through_kubeflow
from pipefit.revisions.retry import cannot_retry, carry_on


class RetryPlan(NamedTuple):
    # By step: the attempt that ran each one that is kept, and why each other one runs.
    kept: dict[str, int]
    to_run: dict[str, str]


@dataclass(frozen=True)
class Edit:
    run: Run
    spec: Json
    # The attempt whose work is carried on, if any.
    before: AttemptSummary | None
    # It holds a mended pipeline, and does not exist yet.
    config_map: Json | None = None


def retry_edit(
    run: Run, parameters: Mapping[str, object] | None, *, pipeline: object = None, **changes: Any
) -> Edit:
    """Raises Refusal for a run that has nothing to carry on."""
    if not run.finished:
        raise _refusal(
            f"run {run.name} has not ended; wait for it or cancel it, or give its later steps other sizes "
            f"with `pipefit resize`. It is {run.state}"
        )
    fields = _under_own_keys(run, retry_fields(parameters, **changes)) | {"cancel": None}
    config_map, spec = submission.with_pipeline(pipeline, run.name, edited(run.spec, fields))
    effect, before = _effect_and_last_attempt(run, spec)
    if run.phase == Phase.REJECTED and not before:
        raise _refusal(f"run {run.name} has not started; correct it with `pipefit rerun`. It is {run.state}")
    if before and before.phase == Phase.SUCCEEDED and "retryFrom" not in spec:
        raise _refusal(
            f"attempt {before.attempt} of run {run.name} has succeeded; name the steps to run again with "
            "--from (retry_from in Python), or run from the beginning with `pipefit rerun`"
        )
    if before and effect is EditEffect.START_OVER:
        raise _would_start_over(run)
    return Edit(run, spec, before, config_map)


def resize_edit(run: Run, sizes: Json) -> Edit:
    """Raises Refusal where finished steps could not be kept."""
    if not sizes:
        message = "no size was given; give one, such as --step train:memory=8Gi (steps in Python)"
        raise Refusal(Problem(Reason.INVALID_SPEC, message))
    if run.status.get("kubeflow") and not run.completion_time:
        raise cannot_resize_through_kubeflow()
    changes = _under_own_keys(run, sizes) | {"updatePolicy": "KeepProgress", "cancel": None}
    if run.start_time and run.observed:
        changes["retryFrom"] = None  # It has served, and would run those steps once more.
    spec = edited(run.spec, changes)
    stored = StoredSizedRun(run.manifest | {"spec": spec})
    if run.start_time and not with_part_hashes(stored, stored.status).part_hashes:
        raise _refusal(
            f"run {run.name} was started by an earlier release, so this edit would be taken for one of its "
            "pipeline; first set spec.updatePolicy to KeepProgress with no other edit, and then resize it"
        )
    effect, before = _effect_and_last_attempt(run, spec)
    if before and effect is EditEffect.START_OVER and run.completion_time:
        raise _would_start_over(run)
    return Edit(run, spec, before if effect is EditEffect.CARRY_ON else None)


def plan(cluster: Cluster, edit: Edit) -> RetryPlan:
    """Raises Refusal as the operator would, and ClusterError or NotFound for what cannot be read."""
    run, before = edit.run, edit.before
    rendered, digest = submission.render_and_warn(cluster, edit.spec, edit.config_map, run.namespace)
    kept, dropped = dict[str, int](), dict[str, str]()
    if before and (before.kubeflow or rendered.through_kubeflow):
        kept, dropped = _from_cache(edit, before, rendered, digest)
    elif before:
        workflow = find_workflow(cluster, run, before.workflow_name)
        if workflow and workflow.get("status", {}).get("phase") == "Running":
            raise _refusal(
                f"run {run.name} is at work again, as after `argo retry`; wait for it or cancel it"
            )
        rendered = replace(rendered, documents=[rendered.workflow(time.time())])
        retry_from, is_same = edit.spec.get("retryFrom", ()), before.pipeline_digest == digest
        retry = carry_on(workflow, before.attempt, rendered, retry_from, same_pipeline=is_same)
        _check_claims(cluster, run, retry.claims)
        kept, dropped = retry.kept, retry.dropped
    # A group that was skipped has one entry for all of its steps.
    known = {f"{without_items(name)}/" for name in (*kept, *dropped)}
    # Roles and other containers run with their step.
    names = dict.fromkeys(step.name.rpartition("/")[0] if step.pods else step.name for step in rendered.steps)
    steps = (name for name in names if name.rpartition("/")[0] not in names)
    new = (name for name in steps if not f"{name}/".startswith((*known,)))
    again = {name: why for name, why in dropped.items() if why != REMOVED}
    return RetryPlan(kept, again | dict.fromkeys(new, "it has not run yet"))


def _from_cache(
    edit: Edit, before: AttemptSummary, rendered: Rendered, digest: str
) -> tuple[dict[str, int], dict[str, str]]:
    stored = StoredSizedRun(edit.run.manifest | {"spec": edit.spec})
    _, kept, dropped, _ = carry_on_from_cache(
        _status_after_edit(stored), before, rendered, edit.spec.get("retryFrom", ())
    )
    if before.pipeline_digest == digest and "work" not in changed_parts(stored, before):
        return kept, dropped
    why = "only if the edit has changed it or its inputs; the cache decides"
    return {}, dict.fromkeys(kept, why) | dropped


def _under_own_keys(run: Run, given: Json) -> Json:
    """A failure's advice names the task. If the run sizes it by its template, the two keys would disagree."""
    changes, present = as_json(given), run.spec.get("steps", {})
    sizes = changes.get("steps", {})
    new = [key for key, size in sizes.items() if key not in present and isinstance(size, dict)]
    reach = defaultdict[str, list[str]](list)
    for step in run.steps if new and present else ():
        for name in step.spellings():
            reach[name].append(step.name)
    for key in filter(reach.get, new):
        resources = [name for name in ("cpu", "memory", "gpu") if sets_resource(sizes[key], name)]
        for own in (own for own in present if own not in sizes and reach[own] == reach[key]):
            if any(sets_resource(present[own], name) for name in resources):
                sizes[own] = sizes.pop(key)
                message = f"the run sizes step {quote(key)} by the key {quote(own)}, so that entry is changed"
                warnings.warn(message, ClusterWarning, stacklevel=4)
                break
    return changes


def _effect_and_last_attempt(run: Run, spec: Json) -> tuple[EditEffect, AttemptSummary | None]:
    """What this spec would ask of an attempt that has ended, and the attempt that has the work to keep."""
    stored = StoredSizedRun(run.manifest | {"spec": spec})
    status = _status_after_edit(stored)
    if state_of(status) is not State.UNSUBMITTED or not status.history:
        return EditEffect.NOTHING, None
    return effect_of_edit(stored, status.history[0]), last_started(status)


def _status_after_edit(stored: StoredSizedRun) -> SizedRunStatus:
    status = with_part_hashes(stored, stored.status)
    is_followed = state_of(status) is State.ENDED and stored.is_edited(status)
    return next_attempt(status, Cause.EDIT) if is_followed else status


def _check_claims(cluster: Cluster, run: Run, names: list[str]) -> None:
    for name in names:
        with suppress(ForbiddenError):
            with suppress(NotFoundError):
                claim = cluster.get(cluster.path("PersistentVolumeClaim", name, run.namespace))
                if "deletionTimestamp" not in claim["metadata"]:
                    continue
            raise cannot_retry(f"its volume {quote(name)} has been deleted")


def _would_start_over(run: Run) -> Refusal:
    return _refusal(
        f"run {run.name} would start from the beginning, because of an earlier edit such as a new "
        "spec.rerunToken; undo that edit, or go ahead with `pipefit rerun`"
    )


def _refusal(message: str) -> Refusal:
    return Refusal(Problem(Reason.CANNOT_RETRY, message))
