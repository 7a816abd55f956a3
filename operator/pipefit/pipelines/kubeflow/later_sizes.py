"""The sizes that a task may come to need, for oomRetry, preemptionRetries and fallback.

The IR has a field for a task's first size only. The others travel in an annotation of its pod, so they reach
the Workflow in the very request that creates it. The operator reads them there, and needs no memory of them.
"""

from collections.abc import Iterator

import orjson

from pipefit.api.model import Json, StatusModel
from pipefit.api.names import GROUP
from pipefit.api.status.run import SubmittedSize
from pipefit.api.status.step import StepFallback
from pipefit.pipelines.json_paths import annotation_json, part, replaced
from pipefit.pipelines.kubeflow.write_ir import SETTINGS_PATH, pod_settings_of
from pipefit.pipelines.typecheck import broken
from pipefit.sizing.compiled_step import SIDES, Decision, is_deferred, side_of
from pipefit.sizing.rules.gpus import HIDING_VARIABLE, hides_gpus
from pipefit.sizing.sized_step import SizedStep

ANNOTATION = f"{GROUP}/later-sizes"

_PATH = ("podMetadata", "annotations", ANNOTATION)
_PLACEMENT: Json = {"nodeSelector": {}, "tolerations": []}


class TaskSize(StatusModel):
    # As in an Argo step's fallback.
    position: int = 0
    size: SubmittedSize | None = None
    # What to lay over the driver's patch. None removes an amount.
    container: Json
    pod: Json = {}  # noqa: RUF012
    retry_memory: list[str] = []  # noqa: RUF012
    preemption_retries: int | None = None


class LaterSizes(StatusModel):
    # The first is the one in the IR.
    sizes: list[TaskSize]
    fallback_after: int | None = None
    chosen: StepFallback | None = None


def without_later_sizes(platform: Json) -> Json:
    """The operator applies what the annotation says, so a pipeline must not bring its own."""
    for label, settings in pod_settings_of(platform).items():
        if ANNOTATION in part(settings, *_PATH[:-1]):
            platform = replaced(platform, (*SETTINGS_PATH, label, *_PATH), None)
    # Protobuf would read it under other spellings of the fields too.
    if ANNOTATION.encode() in orjson.dumps(platform):
        raise broken(f"its platform document holds {ANNOTATION}, which only pipefit may write; remove it")
    return platform


def with_later_sizes(settings: Json, first: Decision, sizes: list[tuple[Json, SizedStep]]) -> Json:
    """`sizes` has the IR's container and the report, for `first` and for each size that follows it."""
    if not first.retry_memory and first.preemption_retries is None:
        return settings
    later = LaterSizes(
        sizes=list(_task_sizes(first, sizes)),
        fallback_after=first.fallback_after,
        chosen=first.starting_fallback,
    )
    return replaced(settings, _PATH, annotation_json(later.manifest(), sort_keys=False))


def _task_sizes(first: Decision, sizes: list[tuple[Json, SizedStep]]) -> Iterator[TaskSize]:
    was_hidden, placed = _hides_gpus(sizes[0][0]), sizes[0][1].pod
    for decision, (container, step) in zip((first, *first.following), sizes, strict=True):
        changes: Json = {"resources": _amounts(first, decision)}
        if _hides_gpus(container) != was_hidden:
            shown = {"name": HIDING_VARIABLE["name"], "$patch": "delete"}
            changes["env"] = [shown if was_hidden else dict(HIDING_VARIABLE)]
        yield TaskSize(
            position=decision.position,
            size=None if first.fallback_after is None else step.submitted([step.name]),
            container=changes,
            pod={k: step.pod.get(k, no) for k, no in _PLACEMENT.items() if step.pod.get(k) != placed.get(k)},
            retry_memory=list(decision.retry_memory),
            preemption_retries=decision.preemption_retries,
        )


def _amounts(first: Decision, size: Decision) -> Json:
    """The limits come first: growth takes the first memory in a patch for the one that a kill is about."""
    sides: Json = {}
    for side in reversed(SIDES):
        had, wanted = side_of(first.resources, side), side_of(size.resources, side)
        known = {k: v for k, v in wanted.items() if not is_deferred(k + v) and (v != "0" or "/" not in k)}
        gone = (name for name in had if name not in known and not is_deferred(name + wanted.get(name, "")))
        if amounts := known | dict.fromkeys(gone):
            sides[side] = amounts
    return sides


def _hides_gpus(container: Json) -> bool:
    return any(map(hides_gpus, container.get("env") or ()))
