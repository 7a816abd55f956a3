"""The times of a schedule. An expression means what it means in a CronJob, and cronsim steps through it.

The two differ in a few spellings, which are translated here. Daylight saving is cronsim's: a time of day that
is skipped runs as the gap ends, and one that is repeated runs once. With a wildcard for the hour or the
minute, times follow the hours that really pass.
"""

import math
import re
import zoneinfo
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, tzinfo
from itertools import count, takewhile

import durationpy
from cronsim import CronSim, CronSimError

from pipefit.api.problems import quote, suggest

MAX_EXPRESSION_LENGTH = 500
DESCRIPTORS = {
    **dict.fromkeys(("@yearly", "@annually"), "0 0 1 1 *"),
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    **dict.fromkeys(("@daily", "@midnight"), "0 0 * * *"),
    "@hourly": "0 * * * *",
}
EVERY_PATTERN = r"@every +(?:[0-9]{1,6}(?:[.][0-9]{1,6})?[hms]){1,3}"
FIVE_FIELDS = "write the minute, hour, day of the month, month and day of the week, such as 30 2 * * MON-FRI"
_SHORTEST_INTERVAL = 60


def _list_of(value: str) -> str:
    item = f"(?:[*?]|(?:{value})(?:-(?:{value}))?)(?:/0*[1-9][0-9]{{0,3}})?"
    return f"{item}(?:,{item})*"


# By field: what it may hold, and the same in words.
FIELDS = {
    "minute": (_list_of("[0-5]?[0-9]"), "0 to 59"),
    "hour": (_list_of("[01]?[0-9]|2[0-3]"), "0 to 23"),
    "day of the month": (_list_of("0?[1-9]|[12][0-9]|3[01]"), "1 to 31"),
    "month": (_list_of("0?[1-9]|1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"), "1 to 12 or JAN"),
    "day of the week": (_list_of("0?[0-7]|sun|mon|tue|wed|thu|fri|sat"), "0 (Sunday) to 6 or MON"),
}


@dataclass(frozen=True)
class Times:
    """In seconds since the epoch."""

    # One that cronsim reads rightly, or the seconds of `@every`.
    rule: str | int
    zone: tzinfo = UTC
    # The time from which `@every` counts.
    origin: int = 0

    def since(self, start: float) -> Iterator[int]:
        """Those at `start` and after."""
        if isinstance(self.rule, int):
            first = math.ceil((start - self.origin) / self.rule)
            return count(self.origin + first * self.rule, self.rule)
        moments = CronSim(self.rule, datetime.fromtimestamp(math.ceil(start) - 1, self.zone))
        # In the second pass of a repeated hour, cronsim begins with a time of the first.
        return (seconds for moment in moments if (seconds := int(moment.timestamp())) >= start)

    def between(self, start: float, end: float) -> Iterator[int]:
        return takewhile(lambda seconds: seconds <= end, self.since(start))

    def latest(self, start: float, end: float) -> int | None:
        """The last one between the two, without stepping through a long outage."""
        span = 60
        while not (found := list(self.between(max(start, end - span), end))) and end - span > start:
            span *= 4
        return found[-1] if found else None

    def spell(self, seconds: float) -> str:
        """RFC 3339 in the schedule's zone, so that it begins with the local date."""
        return datetime.fromtimestamp(int(seconds), self.zone).isoformat().replace("+00:00", "Z")


def read_expression(expression: str) -> str | int:
    """The rule of `Times`. Raises ValueError with the fix."""
    text, shown = " ".join(expression.lower().split()), quote(expression)
    if re.fullmatch(EVERY_PATTERN, text):
        if (seconds := int(durationpy.from_str(text.split()[1]).total_seconds())) < _SHORTEST_INTERVAL:
            raise ValueError(f"{shown} is too often; write @every 1m or more")
        return seconds
    if text.startswith(("tz=", "cron_tz=")):
        raise ValueError(f"{shown} names a zone; move that to spec.timeZone")
    if text.startswith("@") and text not in DESCRIPTORS:
        raise ValueError(f"{shown} is no known schedule; {suggest(text, [*DESCRIPTORS, '@every 1h30m'])}")
    fields = DESCRIPTORS.get(text, expression).split()
    if len(fields) != len(FIELDS):
        raise ValueError(f"{shown} does not have 5 fields; {FIVE_FIELDS}")
    for field, (name, (pattern, allowed)) in zip(fields, FIELDS.items(), strict=True):
        if not re.fullmatch(pattern, field, re.IGNORECASE | re.ASCII):
            raise ValueError(f"{quote(field)} will not do as the {name}; use {allowed}, with * , - and /")
    fields = [field.replace("?", "*") for field in fields]
    days, weekdays = fields[2], fields[4]
    fields[2], fields[4] = _days(days, 1, 31), _days(weekdays, 0, 6)
    try:
        # Beside a `*` the days as written decide nothing, but they must still make sense.
        CronSim(f"* * {days} * {weekdays}", datetime.fromtimestamp(0, UTC))
        CronSim(rule := " ".join(fields), datetime.fromtimestamp(0, UTC))
    except CronSimError as error:
        fault = "has a range that runs backwards, or a day that none of its months has"
        raise ValueError(f"{shown} {fault} ({error}); write the lower end first, as in FRI-SAT,SUN") from None
    return rule


def _days(field: str, first: int, last: int) -> str:
    """In a CronJob either day field may match, unless one holds a plain `*`. cronsim takes `*/2` for one too.

    And a step from one day of the week ends on Saturday, where cronsim goes on to a second Sunday.
    """
    if any(re.fullmatch(r"\*(/0*1)?", item) for item in field.split(",")):
        return "*"
    return re.sub(r"(^|,)(?!0?7/)(\w+)/", rf"\1\2-{last}/", field).replace("*", f"{first}-{last}")


def read_zone(name: str) -> tzinfo:
    """Raises ValueError with the fix."""
    with suppress(ValueError, zoneinfo.ZoneInfoNotFoundError, OSError):
        # This one is whatever the operator's machine is set to.
        if name != "localtime":
            return zoneinfo.ZoneInfo(name)
    known = zoneinfo.available_timezones() - {"localtime"}
    city = f"/{name.replace(' ', '_').casefold()}"
    advice = suggest(next((zone for zone in sorted(known) if zone.casefold().endswith(city)), name), known)
    advice = advice if advice.endswith("?") else "write one such as Europe/Berlin or UTC"
    raise ValueError(f"{quote(name)} is not a time zone; {advice}")


def read_time(text: str, zone: tzinfo, *, is_end: bool = False) -> int:
    """A time without an offset is in `zone`, and a date stands for its whole day. Raises ValueError."""
    with suppress(ValueError):
        try:
            moment = datetime.combine(date.fromisoformat(text), time.max if is_end else time.min)
        except ValueError:
            moment = datetime.fromisoformat(text)
        if 1970 < moment.year < 3000:
            return int((moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp())
    raise ValueError(f"{quote(text)} is not a time; write it like 2026-03-01 or 2026-03-01T06:30")
