"""A SizeHistory: what the steps of one pipeline have used. The operator writes all of it."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, ValidationError

from pipefit.api.model import Json, StatusModel, Timestamp
from pipefit.api.problems import quote, spell_path
from pipefit.api.quantity import parse_quantity

MAX_HISTORY_BYTES = 256 * 1024
# The only field of what stands for a SizeHistory that could not be read. It says why.
UNREADABLE = "unreadable"
_LARGEST = 2**50


def _checked(text: str) -> str:
    if parse_quantity(text) > _LARGEST:
        raise ValueError("no step uses so much")
    return text


_Quantity = Annotated[str, AfterValidator(_checked)]


class Measurement(StatusModel):
    peak_memory: _Quantity | None = Field(None, description="The memory that the try needed.")
    basis: Literal["UpperBound", "Sampled", "Killed"] | None = Field(
        None, description="Unset means exact. With Killed, peakMemory is the limit that was too small."
    )
    limit: _Quantity | None = Field(None, description="Beside an upper bound, the memory that was enough.")
    grown_to: _Quantity | None = Field(None, description="The limit to which it was raised while running.")
    seconds: int = Field(1, ge=1, le=2**31, description="How long it ran.")
    cpu: _Quantity | None = Field(None, description="The mean number of cores that it used.")


class ItemHistory(StatusModel):
    inputs: dict[str, str] = Field(
        min_length=1, description="The inputs that tell it from the loop's other items."
    )
    attempts: int = Field(1, description="How many attempts have measured it.")
    missed: int = Field(0, description="How many have measured the loop without it since.")
    requests: dict[str, _Quantity] = Field(
        default_factory=dict, description="The cpu and memory that it last started with."
    )
    measurements: list[Measurement] = Field(default_factory=list, description="Its tries, oldest first.")


class StepHistory(StatusModel):
    name: str = Field(description="The step's path, without loop items.")
    requests: dict[str, _Quantity] = Field(
        default_factory=dict, description="The cpu and memory that it last started with."
    )
    suggested: dict[str, _Quantity] = Field(
        default_factory=dict, description="The cpu and memory that its measurements suggest."
    )
    measurements: list[Measurement] = Field(
        default_factory=list, description="Its tries that succeeded or ran out of memory, oldest first."
    )
    items: list[ItemHistory] = Field(
        default_factory=list, description="For a loop, its hungriest items, each with its own measurements."
    )


class HistorySpec(StatusModel):
    key: str = Field(description="The usageKey of its runs, or else their pipeline's name.")


class HistoryStatus(StatusModel):
    attempts: int = Field(0, description="How many attempts have been recorded.")
    last_record_time: Timestamp | None = Field(None, description="When the latest one was.")
    recorded: list[str] = Field(
        default_factory=list, description="Marks of the latest attempts, so that none is counted twice."
    )
    steps: list[StepHistory] = Field(default_factory=list, description="The most recently measured first.")


def read_history(name: str, body: Json | None) -> tuple[HistoryStatus, str | None]:
    """The record in a SizeHistory. A damaged one is empty, and comes with a warning."""
    if body and UNREADABLE in body:
        return HistoryStatus(), f"auto has no history: {body[UNREADABLE]}"
    try:
        return HistoryStatus.model_validate((body or {}).get("status") or {}), None
    except ValidationError as error:
        first = error.errors()[0]
        fault = f"{spell_path(('status', *first['loc']))} is {quote(first['input'])}"
    return HistoryStatus(), (
        f"the SizeHistory {quote(name)} is damaged ({fault}), so it counts as empty; correct that, "
        "or let the next measured run replace it"
    )
