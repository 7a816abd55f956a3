"""A SizedRunSchedule: one SizedRun for each time. Its words mean what they mean in a CronJob."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC
from functools import partial
from itertools import islice
from typing import Literal, TypeVar

from pydantic import Field, StrictBool, StrictInt

from pipefit.api.edits import edited
from pipefit.api.model import Json, Model, StatusModel, Timestamp
from pipefit.api.problems import Problem, Refusal, quote
from pipefit.api.reasons import Reason
from pipefit.api.spec import MAX_SECONDS
from pipefit.api.starting.cron import MAX_EXPRESSION_LENGTH, Times, read_expression, read_time, read_zone
from pipefit.api.starting.run_template import RunTemplate, in_template, parse_with_template, run_spec
from pipefit.api.starting.status import StarterStatus

Value = TypeVar("Value")

MAX_BACKFILL_TIMES = 1000
NO_TIME = Problem(
    Reason.INVALID_SPEC,
    "its runs would all be the same; set spec.scheduledTimeParameter to a parameter that takes the time",
    ("spec", "backfill"),
)


class Backfill(Model):
    start: str = Field(
        alias="from",
        max_length=40,
        description="The first date or time, such as 2026-03-01. Without an offset it is in timeZone.",
    )
    to: str = Field(max_length=40, description="The last one. A date includes its whole day.")
    parallelism: StrictInt | None = Field(
        None,
        ge=1,
        le=MAX_BACKFILL_TIMES,
        description="How many of its runs work at once. Unset means 3 under Allow, and otherwise 1.",
    )


class ScheduleSpec(Model):
    schedule: str = Field(
        max_length=MAX_EXPRESSION_LENGTH, description="A cron expression as in a CronJob, such as 30 2 * * *."
    )
    time_zone: str | None = Field(
        None, min_length=1, max_length=100, description="Such as Europe/Berlin. Unset means UTC."
    )
    concurrency_policy: Literal["Allow", "Forbid", "Replace"] | None = Field(
        None,
        description="What a time does while an earlier run works. Allow (the default) starts beside it, "
        "Forbid waits for it, and Replace cancels it.",
    )
    starting_deadline_seconds: StrictInt | None = Field(
        None, ge=1, le=MAX_SECONDS, description="How late a run may start. Unset means until the next time."
    )
    suspend: StrictBool = Field(False, description="Start no further run. Those that work go on.")
    successful_runs_history_limit: StrictInt = Field(
        3, ge=0, le=MAX_SECONDS, description="How many succeeded runs to keep. Unset means 3."
    )
    failed_runs_history_limit: StrictInt = Field(
        1, ge=0, le=MAX_SECONDS, description="How many of those that ended otherwise to keep. Unset means 1."
    )
    backfill: Backfill | None = Field(
        None, description="A range of past times to run as well. Its runs are kept while it is set."
    )
    scheduled_time_parameter: str | None = Field(
        None, min_length=1, description="The parameter that gets each run's time, as RFC 3339 in timeZone."
    )
    template: RunTemplate = Field(description="What each run is made from.")


class MissedTimes(StatusModel):
    first: Timestamp = Field(description="The first of these times.")
    last: Timestamp = Field(description="The last of them.")
    count: int = Field(description="How many there are. An outage is counted up to 1,000 times.")
    cause: str = Field(description="Why they got no run.")


class BackfillStatus(StatusModel):
    first: Timestamp = Field(description="Where the range begins.")
    last: Timestamp = Field(description="Where it ends, which is no later than when it was asked for.")
    digest: str = Field(description="Of the range as it is written, to tell when it is edited.")
    next_time: Timestamp | None = Field(None, description="The next time to run. Unset once all have a run.")
    total: int = Field(0, description="The number of its times.")
    active: int = Field(0, description="How many of their runs have not ended.")
    succeeded: int = Field(0, description="How many have succeeded.")
    failed: int = Field(0, description="How many have ended otherwise.")


class LastRun(StatusModel):
    name: str = Field(description="Its name.")
    phase: str = Field(description="Pending while it has not ended, and then its phase.")


class ScheduleStatus(StarterStatus):
    next_schedule_time: Timestamp | None = Field(
        None, description="The first time that has not been dealt with. It is past while it has to wait."
    )
    last_schedule_time: Timestamp | None = Field(None, description="The latest time that got a run.")
    last_successful_time: Timestamp | None = Field(None, description="When a run last succeeded.")
    last_run: LastRun | None = Field(None, description="The run of lastScheduleTime.")
    active: list[str] = Field(default_factory=list, description="The runs that have not ended.")
    missed: list[MissedTimes] = Field(
        default_factory=list, description="The latest ten stretches of times that got no run, newest first."
    )
    backfill: BackfillStatus | None = Field(None, description="How spec.backfill stands.")


@dataclass(frozen=True)
class Schedule:
    spec: ScheduleSpec
    times: Times
    _template: Json

    def run_spec(self, time: float) -> Json:
        name = self.spec.scheduled_time_parameter
        return edited(self._template, {"parameters": {name: self.times.spell(time)}} if name else {})

    def locate(self, problem: Problem) -> Problem:
        """The problem of one of its runs, at the field of the schedule."""
        if problem.field[1:] == ("parameters", self.spec.scheduled_time_parameter):
            return Problem(problem.reason, problem.message, ("spec", "scheduledTimeParameter"))
        return in_template(problem)

    def backfill_times(self, now: float) -> list[int]:
        """Raises Refusal. It is no part of `parse_schedule`, since the schedule goes on without it."""
        if not (asked := self.spec.backfill):
            return []
        problems: list[Problem] = []
        start = _read(partial(read_time, zone=self.times.zone), asked.start, problems, "backfill", "from")
        end = _read(
            partial(read_time, zone=self.times.zone, is_end=True), asked.to, problems, "backfill", "to"
        )
        if start is None or end is None:
            raise Refusal(*problems)
        times = list(islice(self.times.between(start, min(end, now)), MAX_BACKFILL_TIMES + 1))
        if 0 < len(times) <= MAX_BACKFILL_TIMES:
            return times
        fault = f"has over {MAX_BACKFILL_TIMES:,} times; run it in parts"
        if not times:
            fault = (
                "runs backwards; swap them" if end < start else "has no past time of the schedule; widen it"
            )
        message = f"{quote(asked.start)} to {quote(asked.to)} {fault}"
        raise Refusal(Problem(Reason.INVALID_SPEC, message, ("spec", "backfill")))


def parse_schedule(raw: object, created: float = 0) -> Schedule:
    """Raises Refusal."""
    fields, problems = raw if isinstance(raw, Mapping) else {}, list[Problem]()
    rule = _read(read_expression, fields.get("schedule"), problems, "schedule")
    zone = _read(read_zone, fields.get("timeZone"), problems, "timeZone")
    spec = parse_with_template(ScheduleSpec, raw, *problems)
    assert rule
    return Schedule(spec, Times(rule, zone or UTC, int(created)), run_spec(dict(fields)))


def _read(read: Callable[[str], Value], text: object, problems: list[Problem], *field: str) -> Value | None:
    """What is no text, or is too long, is the model's to report."""
    try:
        return read(text) if isinstance(text, str) and len(text) <= MAX_EXPRESSION_LENGTH else None
    except ValueError as error:
        problems.append(Problem(Reason.INVALID_SPEC, str(error), ("spec", *field)))
        return None
