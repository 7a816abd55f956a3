"""Which times of a schedule get a run now.

`nextScheduleTime` divides the times that have been dealt with from those that have not. It moves past a time
only once that has its run, and a run is deleted only once it has moved, so the run's name keeps out a second.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import dropwhile, islice

from pipefit.api.definition import short_digest
from pipefit.api.names import BACKFILL_ANNOTATION, SCHEDULED_TIME_ANNOTATION, scheduled_run_name
from pipefit.api.problems import Refusal, counted, listing
from pipefit.api.reasons import Phase, Reason
from pipefit.api.starting.schedule import (
    NO_TIME,
    BackfillStatus,
    LastRun,
    MissedTimes,
    Schedule,
    ScheduleStatus,
)
from pipefit.api.timestamps import seconds_of, timestamp
from pipefit.lifecycle.starting.children import Action, Checked, Child, Plan, Verb, cancellations, holds

_MOST_COUNTED = 1000
_MOST_MISSED, _MOST_ACTIVE = 10, 100
_BACKFILL_PARALLELISM = 3
# Timers do not follow a clock that is set, or a machine that sleeps.
_LONGEST_WAIT = 300
_CAUSES: dict[str, str] = {
    Reason.SUSPENDED: "the schedule was suspended",
    Reason.WAITING_FOR_RUN: "an earlier run was still working",
    **dict.fromkeys(("", Reason.SCHEDULED), "the operator was down or late"),
}


def decide_schedule(
    name: str,
    schedule: Schedule,
    before: ScheduleStatus,
    children: Mapping[str, Child],
    checked: Checked,
    now: float,
) -> Plan[ScheduleStatus]:
    return _Turn(name, schedule, before, children, checked, now).plan()


def missed_event(before: ScheduleStatus, after: ScheduleStatus, name: str) -> Iterator[tuple[str, str]]:
    if after.missed[:1] != before.missed[:1]:
        first, last = after.missed[0].first, after.missed[0].last
        times = first if first == last else f"{after.missed[0].count} times from {first} to {last}"
        advice = f"`pipefit backfill {name} --from {first} --to {last}` makes up for that"
        yield "Missed", f"no run for {times}, since {after.missed[0].cause}; {advice}"


@dataclass(frozen=True)
class _Turn:
    name: str
    schedule: Schedule
    before: ScheduleStatus
    children: Mapping[str, Child]
    checked: Checked
    now: float

    def plan(self) -> Plan[ScheduleStatus]:
        spec, now = self.schedule.spec, self.now
        status, due = self._advanced()
        backfill, fault = self._backfill()
        active = {name: child for name, child in self.children.items() if child.is_active}
        regular = {
            name: child
            for name, child in active.items()
            if not (child.is_of_backfill or _covers(backfill, child))
        }
        in_the_way = {"Forbid": active.keys(), "Replace": active.keys() - regular.keys()}.get(
            spec.concurrency_policy or "", ()
        )
        actions: list[Action] = []
        reason, message = Reason.SCHEDULED, self._outlook(status, backfill)
        if spec.suspend:
            reason, message = Reason.SUSPENDED, "no run starts until spec.suspend is unset"
        elif due and in_the_way:
            reason = Reason.WAITING_FOR_RUN
            message = f"the run for {self.schedule.times.spell(due)} waits for {listing(sorted(in_the_way))}"
        elif due:
            actions = cancellations(regular) if spec.concurrency_policy == "Replace" else []
            actions.append(self._creation(due))
        elif backfill and not fault and (self._allows_overlap() or not regular):
            actions = list(self._backfill_creations(backfill))
        status = self._with_runs(status, sorted(active)).replace(
            reason=reason, message=message, backfill=backfill, warnings=list(self.checked.warnings)
        )
        wake_at = [now + _LONGEST_WAIT, *islice(self.schedule.times.since(now + 1e-3), 1)]
        wake_at += (
            [due + spec.starting_deadline_seconds + 1] if due and spec.starting_deadline_seconds else []
        )
        obstacle = self.checked.obstacle
        return Plan(
            status,
            holds(self.children) or (() if obstacle else actions),
            self._expired(status),
            min(wake_at) - now,
            obstacle or fault,
        )

    def _advanced(self) -> tuple[ScheduleStatus, int | None]:
        """Past the times that have a run or will get none. Also the time that is due, if any."""
        before, spec, times, now = self.before, self.schedule.spec, self.schedule.times, self.now
        # After an edit, only the times that are still to come count. For a new schedule, all of them.
        start: float = times.origin if before.observed_generation < 0 else now
        if before.next_schedule_time:
            start = min(seconds_of(before.next_schedule_time), now)
        if before.last_schedule_time:
            start = max(start, seconds_of(before.last_schedule_time) + 1)
        if spec.suspend or (latest := times.latest(start, now)) is None:
            return before.replace(next_schedule_time=_first(times.since(start))), None
        is_late = now - latest > (spec.starting_deadline_seconds or math.inf)
        due = None if is_late or self._has_run(latest) else latest
        passed = list(islice(times.between(start, latest - 1 if due else latest), _MOST_COUNTED))
        status = before.replace(next_schedule_time=_first(times.since(due or latest + 1)))
        if missed := [time for time in passed if not self._has_run(time)]:
            last = latest if is_late and not self._has_run(latest) else times.latest(start, latest - 1)
            status = _with_missed(status, missed, last if last and not self._has_run(last) else missed[-1])
        if ran := [time for time in (*passed, latest) if self._has_run(time)]:
            name = scheduled_run_name(self.name, ran[-1])
            status = status.replace(
                last_schedule_time=timestamp(ran[-1]), last_run=LastRun(name=name, phase=Phase.PENDING)
            )
        return status, due

    def _backfill(self) -> tuple[BackfillStatus | None, Refusal | None]:
        """A wrong edit leaves the range as it was, so that its runs are still kept."""
        spec, status = self.schedule.spec, self.before.backfill
        if not spec.backfill:
            return None, None
        if self.checked.ignores_time and not spec.scheduled_time_parameter:
            return status, Refusal(NO_TIME)
        digest = short_digest([spec.backfill.start, spec.backfill.to])
        if not status or status.digest != digest:
            try:
                times = self.schedule.backfill_times(self.now)
            except Refusal as refusal:
                return status, refusal
            first, last = timestamp(times[0]), timestamp(times[-1])
            status = BackfillStatus(first=first, last=last, digest=digest, next_time=first, total=len(times))
        phases = [child.phase for child in self.children.values() if _covers(status, child)]
        active, succeeded = phases.count(Phase.PENDING), phases.count(Phase.SUCCEEDED)
        return status.replace(
            next_time=_first(dropwhile(self._has_run, self._remaining(status))),
            active=active,
            succeeded=succeeded,
            failed=len(phases) - active - succeeded,
        ), None

    def _remaining(self, backfill: BackfillStatus) -> Iterator[int]:
        if backfill.next_time:
            yield from self.schedule.times.between(seconds_of(backfill.next_time), seconds_of(backfill.last))

    def _backfill_creations(self, backfill: BackfillStatus) -> Iterator[Action]:
        asked = self.schedule.spec.backfill
        most = (asked and asked.parallelism) or (_BACKFILL_PARALLELISM if self._allows_overlap() else 1)
        waiting = (time for time in self._remaining(backfill) if not self._has_run(time))
        return map(
            partial(self._creation, is_of_backfill=True),
            islice(waiting, max(most - backfill.active, 0)),
        )

    def _with_runs(self, status: ScheduleStatus, active: list[str]) -> ScheduleStatus:
        if last := status.last_run:
            gone = "Deleted" if last.phase == Phase.PENDING else last.phase
            last = last.replace(phase=self.children[last.name].phase if last.name in self.children else gone)
        successes = [one.completion_time for one in self.children.values() if one.phase == Phase.SUCCEEDED]
        latest = max(filter(None, (status.last_successful_time, *successes)), default=None)
        return status.replace(last_run=last, last_successful_time=latest, active=active[-_MOST_ACTIVE:])

    def _expired(self, status: ScheduleStatus) -> list[str]:
        spec, dealt_with = self.schedule.spec, seconds_of(status.next_schedule_time or timestamp(self.now))
        # By their ends, or one that was retried would go the moment that it succeeds.
        newest_first = sorted(
            self.children.items(),
            key=lambda entry: (entry[1].completion_time or timestamp(entry[1].scheduled_time), entry[0]),
            reverse=True,
        )
        ended = {
            name: child.phase == Phase.SUCCEEDED
            for name, child in newest_first
            if child.scheduled_time < dealt_with
            and not (child.is_active or child.is_being_deleted or _covers(status.backfill, child))
            and not (spec.backfill and child.is_of_backfill)
        }
        return [
            *[name for name, is_success in ended.items() if is_success][spec.successful_runs_history_limit :],
            *[name for name, is_success in ended.items() if not is_success][spec.failed_runs_history_limit :],
        ]

    def _outlook(self, status: ScheduleStatus, backfill: BackfillStatus | None) -> str:
        upcoming = status.next_schedule_time and self.schedule.times.spell(
            seconds_of(status.next_schedule_time)
        )
        message = f"the next run is for {upcoming}"
        if backfill:
            failed = f" and {backfill.failed} failed" * bool(backfill.failed)
            runs = counted(backfill.total, "run")
            message += f"; of the backfill's {runs}, {backfill.succeeded} succeeded{failed}"
        return message

    def _allows_overlap(self) -> bool:
        return self.schedule.spec.concurrency_policy in (None, "Allow")

    def _has_run(self, time: int) -> bool:
        return scheduled_run_name(self.name, time) in self.children

    def _creation(self, time: int, is_of_backfill: bool = False) -> Action:
        annotations = {SCHEDULED_TIME_ANNOTATION: self.schedule.times.spell(time)}
        annotations |= {BACKFILL_ANNOTATION: "true"} if is_of_backfill else {}
        return Action(
            Verb.CREATE, scheduled_run_name(self.name, time), self.schedule.run_spec(time), annotations
        )


def _first(times: Iterator[int]) -> str | None:
    return next(map(timestamp, times), None)


def _covers(backfill: BackfillStatus | None, child: Child) -> bool:
    return bool(backfill and seconds_of(backfill.first) <= child.scheduled_time <= seconds_of(backfill.last))


def _with_missed(status: ScheduleStatus, times: list[int], last: int) -> ScheduleStatus:
    """The reason in the stored status is what held at the time."""
    cause = _CAUSES.get(status.reason) or f"the schedule could not start it ({status.reason})"
    entry = MissedTimes(first=timestamp(times[0]), last=timestamp(last), count=len(times), cause=cause)
    earlier = status.missed
    if earlier and earlier[0].cause == cause and earlier[0].last > (status.last_schedule_time or ""):
        entry, earlier = (
            entry.replace(first=earlier[0].first, count=earlier[0].count + entry.count),
            earlier[1:],
        )
    return status.replace(missed=[entry, *earlier][:_MOST_MISSED])
