"""A SizedTemplate: a sized WorkflowTemplate of the same name, for whatever submits Workflows from one."""

from collections.abc import Iterator, Mapping
from typing import Literal

from pydantic import Field

from pipefit.api.checks.parsing import parse_spec, validate
from pipefit.api.model import Json, Model, StatusModel, Timestamp
from pipefit.api.names import TEMPLATE_LABEL
from pipefit.api.problems import FieldPath, Problem, Refusal, quote
from pipefit.api.reasons import Reason
from pipefit.api.references import Reference
from pipefit.api.size import Size
from pipefit.api.spec import SizedRunSpec
from pipefit.api.starting.status import StarterStatus
from pipefit.api.status.run import LargestStep, SubmittedSize
from pipefit.api.status.usage import RunUsage

NEEDS_RUN = "it needs a SizedRun, since Argo runs a template without pipefit; remove it, or start SizedRuns"
RUN_FIELDS = (
    *("kubeflow", "capture", "rerunToken", "retryToken", "retryFrom"),
    *("suspend", "cancel", "workflowTTLSeconds"),
)
# Each with the value that a template may give it, as its text.
RUN_SIZE_FIELDS = {"preemptionRetries": "0", "fallback": None, "fallbackAfterSeconds": "0"}


class TemplateOptions(Model):
    """What a template has besides the fields of a run."""

    update_policy: Literal["Immediately", "WhenIdle"] | None = Field(
        None,
        description="When the WorkflowTemplate is updated. WhenIdle waits until none of its Workflows works, "
        "which Argo's Secure mode needs. Unset means Immediately.",
    )


class MeasuredWorkflow(StatusModel):
    name: str = Field(description="The Workflow's name.")
    phase: str = Field(description="Succeeded or Failed.")
    start_time: Timestamp | None = Field(None, description="When it started.")
    completion_time: Timestamp | None = Field(None, description="When it ended.")
    usage_key: str | None = Field(None, description="The key of the SizeHistory that it was added to.")
    usage: RunUsage | None = Field(None, description="What its steps requested, used and wasted.")


class TemplateStatus(StarterStatus):
    last_update_time: Timestamp | None = Field(
        None, description="When the WorkflowTemplate was last written."
    )
    template_generation: int | None = Field(None, description="The WorkflowTemplate's generation then.")
    largest_step: LargestStep | None = Field(
        None, description="The size of the step with the most GPUs, then CPU, then memory."
    )
    sizes: list[SubmittedSize] = Field(default_factory=list, description="The WorkflowTemplate's sizes.")
    sizes_omitted: int | None = Field(None, description="How many steps were left out of sizes to bound it.")
    pipeline_digest: str | None = Field(
        None, description="The SHA-256 of the pipeline that it was made from."
    )
    usage_key: str | None = Field(
        None, description="The key of its SizeHistory. Unset if it is not measured."
    )
    measured: int = Field(0, description="How many of its Workflows have been measured.")
    workflows: list[MeasuredWorkflow] = Field(
        default_factory=list, description="The latest of them, newest first. They outlive the Workflows."
    )


def parse_template(raw: object) -> SizedRunSpec:
    """What it shares with a run. Raises Refusal."""
    if not isinstance(raw, Mapping):
        return parse_spec(raw)
    problems = [_needs_run(name) for name in RUN_FIELDS if raw.get(name) is not None]
    try:
        validate(TemplateOptions, {"updatePolicy": raw.get("updatePolicy")})
    except Refusal as refusal:
        problems += refusal.problems
    try:
        spec = parse_spec({k: v for k, v in raw.items() if k not in (*RUN_FIELDS, "updatePolicy")})
    except Refusal as refusal:
        raise Refusal(*problems, *refusal.problems) from None
    problems += [_needs_run("pipeline", "kubeflowRef")] if spec.pipeline.kubeflow_ref else []
    sizes: dict[FieldPath, Size | None] = {("resources",): spec.resources}
    sizes |= {("steps", key): size for key, size in spec.steps.items()}
    problems += [_needs_run(*path, *field) for path, size in sizes.items() for field in _run_fields(size)]
    if problems:
        raise Refusal(*problems)
    return spec


def check_sources(name: str, objects: Mapping[Reference, Json | None]) -> None:
    """Raises Refusal for a template that would be made from itself, or from another that could be."""
    for reference, found in objects.items():
        is_sized = TEMPLATE_LABEL in ((found or {}).get("metadata", {}).get("labels") or {})
        if reference.kind == "WorkflowTemplate" and reference.name == name and not is_sized:
            message = f"the result would replace its own source; name it otherwise, such as {name}-sized"
            raise Refusal(Problem(Reason.NAME_TAKEN, message, ("metadata", "name")))
        if reference.kind == "WorkflowTemplate" and is_sized:
            message = f"{quote(reference.name)} is itself made by a SizedTemplate; refer to that one's source"
            raise Refusal(Problem(Reason.INVALID_PIPELINE, message, ("spec", "pipeline")))


def _run_fields(size: Size | None) -> Iterator[FieldPath]:
    if size:
        yield from ((name,) for name in RUN_SIZE_FIELDS if size.manifest().get(name))
        for index, one in enumerate((size, *size.by_input), -1):
            if one.oom_retry and one.oom_retry.in_place:
                yield (*(("byInput", index) if index >= 0 else ()), "oomRetry", "inPlace")


def _needs_run(*field: str | int) -> Problem:
    return Problem(Reason.UNSUPPORTED, NEEDS_RUN, ("spec", *field))
