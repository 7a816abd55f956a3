"""One entry of status.steps. It holds all that the commands show, because it outlives the Workflow."""

from pydantic import Field

from pipefit.api.model import StatusModel, Timestamp
from pipefit.api.status.usage import StepUsage


class StepResources(StatusModel):
    requests: dict[str, str] = Field(default_factory=dict, description="The container's requests.")
    limits: dict[str, str] = Field(default_factory=dict, description="The container's limits.")


class StepFallback(StatusModel):
    position: int = Field(description="Which entry of fallback it got, from 1.")
    reason: str = Field(description="Why the size before was given up: NoRoom, Preempted or CannotFit.")
    message: str = Field("", description="The same, for people.")


class StepCase(StatusModel):
    name: str = Field(description="What it matches, as in shard=us-*. status.sizes has it as STEP[NAME].")
    key: str | None = Field(None, description="The key of spec.steps that has it. Unset if auto made it.")
    position: int | None = Field(None, description="Which entry of that key's byInput it is, from 1.")


class StepPart(StatusModel):
    name: str = Field(description="The container or role, as in the key step/NAME.")
    resources: StepResources | None = Field(None, description="Its size. For a role, that of each pod.")
    workload: str | None = Field(None, description="For a role, the kind of the workload, such as Job.")
    replicas: int | None = Field(None, description="For a role, the number of its pods, where that is known.")
    container: str | None = Field(None, description="For a role, the container that has the size.")
    oom_killed: bool | None = Field(None, description="It ran out of memory, and the step failed.")


class StepStatus(StatusModel):
    name: str = Field(
        description="The step's path, unique within the attempt: train, inner/train or train(0:small)."
    )
    display_name: str | None = Field(None, description="The name that the pipeline's author gave it to show.")
    template: str | None = Field(None, description="The template or component that it runs.")
    after: list[str] = Field(default_factory=list, description="The steps that it directly follows.")
    phase: str | None = Field(None, description="Pending, Running, Succeeded, Failed or Skipped.")
    message: str | None = Field(None, description="Why the step waits, failed or was skipped.")
    cached: bool | None = Field(None, description="Its results come from a cache, not from running it.")
    kept_from: int | None = Field(None, description="The earlier attempt that ran it. It has not run again.")
    start_time: Timestamp | None = Field(None, description="When the step's first try was created.")
    completion_time: Timestamp | None = Field(None, description="When the step ended.")
    pod_name: str | None = Field(None, description="The pod of the step's latest try.")
    container: str | None = Field(None, description="Its container in that pod. Unset means main.")
    resources: StepResources | None = Field(None, description="The size of the step's latest try.")
    parts: list[StepPart] = Field(
        default_factory=list,
        description="Its other containers that the run sizes, or the roles of the workload that it sizes.",
    )
    usage: StepUsage | None = Field(None, description="What its latest try used.")
    tries: int | None = Field(None, description="How often it was started. Unset means at most once.")
    oom_kills: list[str] = Field(
        default_factory=list, description="The memory limits at which its tries were killed, in order."
    )
    growths: list[str] = Field(
        default_factory=list, description="The memory limits to which it was raised while running, in order."
    )
    preemptions: list[str] = Field(
        default_factory=list, description="The causes for which its pods were taken away, in order."
    )
    fallback: StepFallback | None = Field(None, description="Set where it has one of its fallback sizes.")
    case: StepCase | None = Field(None, description="The case, of byInput or auto, that its inputs match.")
    inputs: dict[str, str] = Field(default_factory=dict, description="Input values by name.")
    outputs: dict[str, str] = Field(
        default_factory=dict, description="Output values by name, with a script's result and the exitCode."
    )
    metrics: dict[str, float] = Field(default_factory=dict, description="Metrics by name.")
    non_finite_metrics: dict[str, str] = Field(
        default_factory=dict, description="Metrics that JSON has no number for: nan, inf or -inf."
    )
    artifacts: dict[str, str] = Field(default_factory=dict, description="Locations of output artifacts.")
    properties: dict[str, str] = Field(default_factory=dict, description="Custom properties in ML Metadata.")
    truncated: list[str] = Field(
        default_factory=list,
        description="What was cut to bound the status: a value (outputs.report) or some entries (outputs).",
    )
