"""What the status of every kind that starts runs has."""

from pydantic import Field

from pipefit.api.model import StatusModel
from pipefit.api.status.run import Condition


class StarterStatus(StatusModel):
    observed_generation: int = Field(-1, description="The generation of the spec that this status answers.")
    reason: str = Field("", description="How it stands, as one word in CamelCase.")
    message: str = Field("", description="How it stands and the way out, for people.")
    warnings: list[str] = Field(default_factory=list, description="What may surprise you about the sizes.")
    conditions: list[Condition] = Field(
        default_factory=list, description="The state, for kubectl wait, Flux and Argo CD."
    )
