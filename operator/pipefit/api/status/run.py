"""The status of a SizedRun. It is the operator's only memory, so every field is read by later releases."""

from typing import Literal

from pydantic import Field

from pipefit.api.model import AnyJson, StatusModel, Timestamp
from pipefit.api.status.step import StepResources, StepStatus
from pipefit.api.status.usage import RunUsage


class Condition(StatusModel):
    type: str = Field(
        description="Reconciling, Stalled, Ready, Finished, Succeeded, UpdatePending or ResourcesAsRequested."
    )
    status: Literal["True", "False", "Unknown"] = Field(description="True, False or Unknown.")
    reason: str = Field(description="The cause, as one word in CamelCase.")
    message: str = Field("", description="The cause, for people.")
    last_transition_time: Timestamp = Field(description="When the condition's status last changed.")
    observed_generation: int | None = Field(None, description="The generation that it was decided for.")


class LargestStep(StatusModel):
    cpu: str | None = Field(None, description="Its CPU request, or else its limit.")
    memory: str | None = Field(None, description="Its memory request, or else its limit.")
    gpu: str | None = Field(None, description="Its number of GPUs.")


class KubeflowStatus(StatusModel):
    run_id: str | None = Field(None, description="The run's id in Kubeflow Pipelines.")
    experiment_id: str | None = Field(None, description="The id of its experiment.")
    requested_time: Timestamp | None = Field(
        None, description="When the operator set out to create the run. From then on the run may exist."
    )
    uncached_steps: list[str] | None = Field(
        None, description="KFP v2: the steps that a retry would not find in the cache, or * for all."
    )


class SubmittedSize(StatusModel):
    steps: list[str] = Field(
        description="The steps of this size, by the paths that spec.steps uses. A case is STEP[NAME]."
    )
    resources: StepResources | None = Field(None, description="The size of their first try.")
    replicas: int | None = Field(None, description="For roles of workloads, the number of pods of each.")
    max_memory: str | None = Field(None, description="The most memory that oomRetry may give them.")
    in_place: bool | None = Field(None, description="False where oomRetry may not grow a running pod.")
    shared_memory: str | None = Field(None, description="The size of /dev/shm, where the run sets it.")
    auto: dict[str, int] = Field(
        default_factory=dict,
        description="For cpu or memory that is auto, how many measurements chose it. 0 is as compiled.",
    )
    price_per_hour: float | None = Field(None, description="That of their SizeProfile, where it has one.")


class AttemptSummary(StatusModel):
    attempt: int = Field(0, description="The attempt's number, from 1.")
    cause: str | None = Field(None, description="Why it was made: Created, Edit, Retry or ArgoRetry.")
    phase: str = Field(
        "", description="Pending, Submitted, Running, Rejected, Succeeded, Failed or Cancelled."
    )
    reason: str = Field("", description="The cause of the phase, as one word in CamelCase.")
    message: str = Field("", description="The cause of the phase and the way out, for people.")
    workflow_name: str | None = Field(None, description="The attempt's Argo Workflow, once submitted.")
    start_time: Timestamp | None = Field(None, description="When the attempt was submitted.")
    completion_time: Timestamp | None = Field(None, description="When the attempt ended.")
    largest_step: LargestStep | None = Field(
        None, description="The size of the step with the most GPUs, then CPU, then memory."
    )
    pipeline_digest: str | None = Field(
        None, description="The SHA-256 of the pipeline that was submitted, and of the templates it refers to."
    )
    part_hashes: dict[str, str] = Field(
        default_factory=dict, description="Digests of parts of the spec, which tell what an edit has changed."
    )
    kubeflow: KubeflowStatus | None = Field(
        None, description="Set where the attempt goes through Kubeflow Pipelines."
    )
    workflow_removed: bool | None = Field(None, description="The operator has enforced workflowTTLSeconds.")


class AttemptResults(StatusModel):
    definition_hash: str | None = Field(
        None, description="A digest of the fields that define the attempt. A different one starts another."
    )
    progress: str | None = Field(None, description="Steps done out of the steps known so far, such as 2/5.")
    warnings: list[str] = Field(
        default_factory=list, description="What may surprise you, found when the attempt was submitted."
    )
    sizes: list[SubmittedSize] = Field(default_factory=list, description="The sizes that were submitted.")
    sizes_omitted: int | None = Field(None, description="How many steps were left out of sizes to bound it.")
    default_parameters: dict[str, AnyJson] = Field(
        default_factory=dict, description="The values of the parameters that spec.parameters left alone."
    )
    usage_key: str | None = Field(
        None, description="The key of its SizeHistory. Unset if it is not measured."
    )
    usage: RunUsage | None = Field(None, description="What the attempt's steps requested, used and wasted.")
    conditions: list[Condition] = Field(
        default_factory=list, description="The state, for kubectl wait, Flux and Argo CD."
    )
    steps: list[StepStatus] = Field(
        default_factory=list, description="The attempt's steps in execution order. They outlive the Workflow."
    )
    steps_omitted: int | None = Field(None, description="How many steps were left out to bound the status.")
    missing_results: str | None = Field(None, description="Which results could not be read, and why.")


class SizedRunStatus(AttemptResults, AttemptSummary):
    observed_generation: int = Field(-1, description="The generation of the spec that this status answers.")
    history: list[AttemptSummary] = Field(
        default_factory=list, description="The ten attempts before this one, newest first."
    )
    abandoned_run_ids: list[str] = Field(
        default_factory=list,
        description="The last 50 Kubeflow run ids that were given up on. A run that has one is deleted.",
    )
    previous_results: AttemptResults | None = Field(
        None,
        description="The results of the attempt before. Undoing an edit that never started brings them back.",
    )
