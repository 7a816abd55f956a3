"""One entry of status.steps."""

from pydantic import Field

from pipefit.api.model import StatusModel, Timestamp


class StepResources(StatusModel):
    requests: dict[str, str] = Field(default_factory=dict, description="The main container's requests.")
    limits: dict[str, str] = Field(default_factory=dict, description="The main container's limits.")


class StepStatus(StatusModel):
    name: str = Field(description="The step's name, unique within the attempt.")
    phase: str | None = Field(None, description="Pending, Running, Succeeded, Failed or Skipped.")
    message: str | None = Field(None, description="Why the step waits, or why it failed.")
    start_time: Timestamp | None = Field(None, description="When the step started.")
    completion_time: Timestamp | None = Field(None, description="When the step ended.")
    pod_name: str | None = Field(None, description="The pod of the step's latest try.")
    resources: StepResources | None = Field(None, description="The size of the step's latest try.")
    inputs: dict[str, str] = Field(default_factory=dict, description="Input values by name.")
    outputs: dict[str, str] = Field(default_factory=dict, description="Output values by name.")
    metrics: dict[str, float] = Field(default_factory=dict, description="Metrics by name.")
    artifacts: dict[str, str] = Field(default_factory=dict, description="Locations of output artifacts.")
    properties: dict[str, str] = Field(default_factory=dict, description="Custom properties in ML Metadata.")
