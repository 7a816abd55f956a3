"""What steps used, as status shows it. A figure that is not known is absent, never zero."""

from enum import StrEnum
from typing import Self

from pydantic import Field

from pipefit.api.model import StatusModel

# The fields of UsageTotals, by resource.
HOURS = {"cpu": "cpu_hours", "memory": "memory_gib_hours", "gpu": "gpu_hours"}
# Roughly what an hour of each costs, to rank waste where there are no prices.
WEIGHTS = {"cpu": 8, "memory": 1, "gpu": 500}


class Basis(StrEnum):
    """How a figure was obtained."""

    # From the kernel's counters, as the step ended.
    EXACT = "Exact"
    # Likewise, but it includes page cache that the step could have done without.
    UPPER_BOUND = "UpperBound"
    # From readings some seconds apart, which miss a short peak.
    SAMPLED = "Sampled"


class StepUsage(StatusModel):
    seconds: int | None = Field(None, description="How long it ran, without the time spent waiting.")
    peak_memory: str | None = Field(None, description="The most memory that it used.")
    memory_basis: str | None = Field(None, description="Of peakMemory: Exact, UpperBound or Sampled.")
    working_set: str | None = Field(
        None, description="Beside an upper bound, the most memory that was sampled, without idle page cache."
    )
    cpu: str | None = Field(None, description="The mean number of cores that it used.")
    cpu_basis: str | None = Field(None, description="Of cpu: Exact or Sampled.")
    gpu_memory: str | None = Field(None, description="The most memory that it used on any one GPU.")
    gpu_utilization: int | None = Field(None, description="The mean utilisation of its GPUs, in percent.")
    gpu_basis: str | None = Field(None, description="Of the two GPU figures: Sampled.")


class Hours(StatusModel):
    requested: float | None = Field(None, description="The request times the duration, over all tries.")
    used: float | None = Field(None, description="The use times the duration, over the measured tries.")
    wasted: float | None = Field(
        None,
        description="What measured tries requested and did not use, and all that was requested by "
        "tries that ran out of memory.",
    )


class UsageTotals(StatusModel):
    cpu_hours: Hours | None = Field(None, description="Core-hours. The use is the mean.")
    memory_gib_hours: Hours | None = Field(
        None,
        alias="memoryGiBHours",
        description="GiB-hours. The use is the peak, less the page cache where samples tell the two apart.",
    )
    gpu_hours: Hours | None = Field(None, description="GPU-hours. The use is the mean utilisation.")
    cost: float | None = Field(None, description="The price of what was requested, where there are prices.")
    wasted_cost: float | None = Field(None, description="The part of cost that was wasted.")
    tries: int = Field(0, description="How many tries are counted.")
    unmeasured_tries: int = Field(0, description="How many of them have no figure for memory.")


class StepTotals(UsageTotals):
    name: str = Field(description="The step's path, without loop items.")
    requests: dict[str, str] = Field(
        default_factory=dict, description="The most cpu, memory and gpu that a try requested."
    )
    peak_memory: str | None = Field(None, description="The highest peak of any try.")
    memory_basis: str | None = Field(None, description="Of that peak: Exact, UpperBound or Sampled.")
    gpu_utilization: int | None = Field(None, description="The mean over the measured tries, in percent.")


class RunUsage(UsageTotals):
    steps: list[StepTotals] = Field(
        default_factory=list, description="The same for each step, a loop as one, the most wasteful first."
    )
    steps_omitted: int | None = Field(None, description="How many steps were left out to bound the list.")

    def without_steps(self) -> Self:
        return self.replace(steps=[], steps_omitted=(self.steps_omitted or 0) + len(self.steps) or None)
