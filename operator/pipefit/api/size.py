"""A size: what a container gets, and where its pod may run."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, StrictBool, StrictFloat, StrictInt

from pipefit.api.model import Model, ScalarText

# In place of a request for CPU or memory: take it from the pipeline's SizeHistory.
AUTO = "auto"
DEFAULT_FALLBACK_SECONDS = 600
MAX_FALLBACK_ENTRIES = 8
MAX_CASES = 32
MAX_MATCHED_INPUTS = 8
MAX_PATTERN_LENGTH = 512


class Toleration(Model):
    key: str | None = Field(None, description="The taint's key. Empty, with Exists, matches every taint.")
    operator: Literal["Equal", "Exists"] | None = Field(None, description="Equal (the default) or Exists.")
    value: str | None = Field(None, description="The taint's value, for Equal.")
    effect: Literal["", "NoSchedule", "PreferNoSchedule", "NoExecute"] | None = Field(
        None, description="The taint's effect. Empty matches every effect."
    )
    toleration_seconds: StrictInt | None = Field(None, description="How long a NoExecute taint is tolerated.")


class OomRetry(Model):
    max_memory: ScalarText = Field(description="The most memory that a retry may get, such as 128Gi.")
    factor: StrictFloat | None = Field(
        None, gt=1, le=16, description="How much memory grows after each kill. Unset means 2."
    )
    in_place: StrictBool | None = Field(
        None, description="Whether to raise a running step's memory before it is killed. Unset means yes."
    )


class ContainerSize(Model):
    """The fields that can differ between the pods of one template."""

    cpu: ScalarText | None = Field(None, description="Short for requests.cpu: 16, 0.5, 500m or auto.")
    memory: ScalarText | None = Field(None, description="Short for requests.memory: 32G, 1.5Gi or auto.")
    gpu: ScalarText | None = Field(
        None, description="A whole number of GPUs. 0 removes the GPU and hides the node's GPUs from the step."
    )
    gpu_resource: str | None = Field(
        None,
        description="The GPU's resource name. Unset means the one the step already uses, or nvidia.com/gpu.",
    )
    requests: dict[str, ScalarText] = Field(
        default_factory=dict, max_length=32, description="Resource requests, as in a Pod."
    )
    limits: dict[str, ScalarText] = Field(
        default_factory=dict, max_length=32, description="Resource limits, as in a Pod."
    )
    oom_retry: OomRetry | None = Field(
        None, description="After an out-of-memory kill, run the step again with more memory."
    )


def _as_typed(pattern: object) -> object:
    if isinstance(pattern, float):
        raise ValueError("put it in quotes, since YAML forgets how a number was spelled")
    return pattern


class InputCase(ContainerSize):
    match: dict[str, Annotated[ScalarText, BeforeValidator(_as_typed)]] = Field(
        min_length=1,
        max_length=MAX_MATCHED_INPUTS,
        description="The text or glob that each of these input parameters must match.",
    )

    @property
    def size(self) -> "FallbackSize":
        """It is laid over the step's own as a fallback entry is."""
        return FallbackSize(**{name: getattr(self, name) for name in ContainerSize.model_fields})


class ProfileSize(ContainerSize):
    """The fields that a SizeProfile shares with a run's sizes."""

    shared_memory: ScalarText | None = Field(None, description="The size of /dev/shm, such as 8Gi.")
    node_selector: dict[str, str] = Field(
        default_factory=dict, description="Node labels, added to those that the step already selects."
    )
    tolerations: list[Toleration] = Field(
        default_factory=list, description="Tolerations, added to those that the step already has."
    )
    inherit_placement: StrictBool | None = Field(
        None, description="False drops the compiled node selector, tolerations and node affinity first."
    )
    preemption_retries: StrictInt | None = Field(
        None,
        ge=0,
        le=100,
        description="How often to run the step again after an eviction, a preemption or a lost node.",
    )


class ProfileSpec(ProfileSize):
    price_per_hour: StrictFloat | None = Field(
        None, ge=0, le=1e9, description="What a step of this size costs in an hour, in your own currency."
    )


class FallbackSize(ProfileSize):
    profile: str | None = Field(
        None, min_length=1, description="The name of a SizeProfile to start from. Fields beside it win."
    )


class Size(FallbackSize):
    replicas: StrictInt | None = Field(
        None,
        ge=1,
        le=100_000,
        description="The number of pods of a role of the step's workload. Only under spec.steps.",
    )
    by_input: list[InputCase] = Field(
        default_factory=list,
        max_length=MAX_CASES,
        description="Sizes for the calls of the step, such as loop items, whose inputs match. Each is laid "
        "over this one, and the first match wins. Only under spec.steps.",
    )
    fallback: list[FallbackSize] = Field(
        default_factory=list,
        max_length=MAX_FALLBACK_ENTRIES,
        description="Sizes to try in order, each laid over this one, when the step finds no room or has "
        "used up its preemptionRetries.",
    )
    fallback_after_seconds: StrictInt | None = Field(
        None,
        ge=0,
        le=2**31 - 1,
        description="How long to wait for room before falling back. Unset means 600.",
    )
