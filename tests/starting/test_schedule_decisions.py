"""A schedule under a fake clock."""

import random
from collections import Counter

import pytest

from pipefit.api.reasons import Reason
from pipefit.api.starting.schedule import ScheduleStatus, parse_schedule
from pipefit.api.timestamps import seconds_of
from pipefit.lifecycle.facts import Waiting
from pipefit.lifecycle.starting.children import Checked, Child, Verb
from pipefit.lifecycle.starting.schedules import decide_schedule, missed_event
from pipefit.lifecycle.starting.statuses import with_conditions
from tests.starting.objects import schedule

HOUR, DAY = 3600, 86400


class Clock:
    """Does what the controller does, and wakes when that asks to be woken."""

    def __init__(self, start, **spec):
        self.now = self.created = seconds_of(start)
        self.spec = schedule(scheduledTimeParameter="day", **spec)["spec"]
        self.status, self.runs, self.started, self.events = ScheduleStatus(), {}, [], []
        self.checked, self.runs_end = Checked(), True
        self.look()

    def look(self, dies=False):
        parsed = parse_schedule(self.spec, self.created)
        while (plan := decide_schedule("s", parsed, self.status, self.runs, self.checked, self.now)).actions:
            for action in plan.actions:
                if action.verb is Verb.AMEND:
                    self.runs[action.run] = self.runs[action.run]._replace(is_cancelled=True)
                    continue
                assert action.run not in self.runs
                self.started.append(time := action.spec["parameters"]["day"])
                self.runs[action.run] = Child(
                    "SizedRunSchedule",
                    "uid",
                    scheduled_time=seconds_of(time),
                    is_of_backfill=len(action.annotations) > 1,
                )
        if not dies:
            self.events += [message for _, message in missed_event(self.status, plan.status, "s")]
            self.status = with_conditions(self.status, plan.status, plan.obstacle, 1, self.now)
            for name in plan.expired:
                del self.runs[name]
        self.wake_at = self.now + plan.requeue_in

    def end(self, phase="Succeeded"):
        self.runs = {
            name: run._replace(phase=phase) if run.is_active else run for name, run in self.runs.items()
        }
        self.look()

    def run_for(self, seconds):
        until = self.now + seconds
        while self.wake_at <= until:
            self.now = self.wake_at
            self.look()
            if self.runs_end:
                self.end()
        self.now = until

    def edit(self, **spec):
        self.spec = {name: value for name, value in (self.spec | spec).items() if value is not None}
        self.look()


def test_the_hour_that_spring_skips_still_gets_its_run():
    clock = Clock("2026-03-28T00:00:00Z", timeZone="Europe/Berlin")
    clock.run_for(3 * DAY)
    assert clock.started == [
        "2026-03-28T02:30:00+01:00",
        "2026-03-29T03:00:00+02:00",
        "2026-03-30T02:30:00+02:00",
    ]
    assert not clock.status.missed


@pytest.mark.parametrize("restart", ["2026-10-25T00:45:00Z", "2026-10-25T01:10:00Z", "2026-10-25T01:40:00Z"])
def test_the_hour_that_autumn_repeats_gets_one_run_also_after_a_restart_within_it(restart):
    clock = Clock("2026-10-24T00:00:00Z", timeZone="Europe/Berlin", successfulRunsHistoryLimit=0)
    clock.run_for(seconds_of(restart) - clock.now)
    clock.look()
    clock.run_for(1.5 * DAY)
    assert clock.started == [
        "2026-10-24T02:30:00+02:00",
        "2026-10-25T02:30:00+02:00",
        "2026-10-26T02:30:00+01:00",
    ]


@pytest.mark.parametrize("start", ["2026-03-28T22:00:01Z", "2026-10-24T22:00:01Z"])
def test_an_hourly_schedule_follows_the_hours_that_pass(start):
    clock = Clock(start, schedule="@hourly", timeZone="Europe/Berlin")
    clock.run_for(6 * HOUR)
    assert [seconds_of(time) - clock.created for time in clock.started] == [n * HOUR - 1 for n in range(1, 7)]


@pytest.mark.parametrize(
    ("expression", "count"), [("30 2 * * *", 6), ("30 * * * *", 167), ("* * * * *", 1000)]
)
def test_after_a_week_of_outage_the_latest_time_runs_and_the_others_are_reported(expression, count):
    clock = Clock("2026-06-01T02:30:01Z", schedule=expression)
    clock.now += 7 * DAY
    clock.look()
    assert clock.started == ["2026-06-08T02:30:00Z"]
    (missed,) = clock.status.missed
    assert (missed.count, missed.cause) == (count, "the operator was down or late")
    assert missed.first < missed.last < "2026-06-08T02:30:00Z" and missed.last >= "2026-06-07T02:30:00Z"
    assert f"`pipefit backfill s --from {missed.first} --to {missed.last}`" in clock.events[0]


def test_a_time_past_its_deadline_is_missed():
    clock = Clock("2026-06-01T00:00:00Z", startingDeadlineSeconds=600)
    clock.now += 3 * HOUR
    clock.look()
    assert (clock.started, clock.status.missed[0].last) == ([], "2026-06-01T02:30:00Z")
    clock.run_for(DAY)
    assert (clock.started, len(clock.events)) == (["2026-06-02T02:30:00Z"], 1)


def test_forbid_waits_for_the_run_before_and_reports_the_times_that_it_skips():
    clock = Clock("2026-06-01T00:00:00Z", concurrencyPolicy="Forbid")
    clock.runs_end = False
    clock.run_for(4 * DAY)
    assert (len(clock.started), clock.status.reason) == (1, "WaitingForRun")
    assert [(one.count, one.cause) for one in clock.status.missed] == [
        (2, "an earlier run was still working")
    ]
    clock.end()
    assert clock.started[1:] == ["2026-06-04T02:30:00Z"]


@pytest.mark.parametrize(("policy", "cancelled"), [("Allow", [False, False]), ("Replace", [True, False])])
def test_allow_and_replace_start_on_time(policy, cancelled):
    clock = Clock("2026-06-01T00:00:00Z", concurrencyPolicy=policy)
    clock.runs_end = False
    clock.run_for(2 * DAY)
    assert [run.is_cancelled for run in clock.runs.values()] == cancelled


def test_a_suspended_schedule_changes_nothing_and_then_runs_its_latest_time():
    clock = Clock("2026-06-01T00:00:00Z", suspend=True)
    before = clock.status
    clock.run_for(3 * DAY)
    assert (clock.status, clock.started) == (before, [])
    clock.edit(suspend=False)
    assert clock.started == ["2026-06-03T02:30:00Z"]
    assert [(one.count, one.cause) for one in clock.status.missed] == [(2, "the schedule was suspended")]


def test_an_edit_of_the_expression_starts_no_past_time_and_nor_does_a_clock_that_is_set_back():
    clock = Clock("2026-06-01T00:00:00Z", successfulRunsHistoryLimit=0)
    clock.run_for(12 * HOUR)
    clock.edit(schedule="30 2,9 * * *")
    clock.now -= 11 * HOUR
    clock.look()
    clock.run_for(2 * HOUR)
    assert clock.started == ["2026-06-01T02:30:00Z"]


def test_a_time_waits_for_what_is_in_its_way():
    clock = Clock("2026-06-01T00:00:00Z")
    clock.checked = Checked(Waiting(Reason.PIPELINE_NOT_FOUND, "create it"))
    clock.run_for(2 * DAY)
    assert (clock.started, clock.status.reason) == ([], "PipelineNotFound")
    clock.checked = Checked()
    clock.look()
    assert clock.started == ["2026-06-02T02:30:00Z"] and "PipelineNotFound" in clock.status.missed[0].cause


def test_the_history_limits_keep_the_newest_and_never_a_working_run():
    clock = Clock("2026-06-01T00:00:00Z", successfulRunsHistoryLimit=2)
    clock.runs_end = False
    for phase in ("Failed", "Succeeded", "Succeeded", "Cancelled", "Succeeded"):
        clock.run_for(DAY)
        clock.end(phase)
    clock.run_for(DAY)
    assert [name[8:10] for name in clock.runs] == ["03", "04", "05", "06"]


def test_a_backfill_runs_its_range_a_few_at_once_and_keeps_the_runs():
    clock = Clock("2026-06-10T12:00:00Z", timeZone="Asia/Tokyo")
    clock.edit(backfill={"from": "2026-06-01", "to": "2026-06-05", "parallelism": 2})
    assert clock.started == ["2026-06-01T02:30:00+09:00", "2026-06-02T02:30:00+09:00"]
    for phase in ("Failed", "Succeeded", "Succeeded"):
        clock.end(phase)
    assert [time[8:10] for time in clock.started] == ["01", "02", "03", "04", "05"]
    assert (clock.status.backfill.next_time, clock.status.backfill.failed, len(clock.runs)) == (None, 2, 5)

    clock.edit(backfill={"from": "2026-06-05", "to": "2026-06-01"})
    assert "runs backwards" in clock.status.message and len(clock.runs) == 5
    clock.run_for(DAY)
    assert clock.started[5:] == ["2026-06-11T02:30:00+09:00"]
    clock.edit(backfill={"from": "2026-05-31", "to": "2026-06-05"})
    assert clock.started[6:] == ["2026-05-31T02:30:00+09:00"]
    clock.end()
    clock.edit(backfill=None)
    assert len(clock.runs) == 3 + 1


def test_a_finished_backfill_outlasts_an_edit_of_the_expression_and_the_next_backfill():
    clock = Clock("2026-06-10T12:00:00Z", successfulRunsHistoryLimit=0)
    clock.edit(backfill={"from": "2026-06-01", "to": "2026-06-02"})
    clock.end()
    clock.edit(schedule="45 2 * * *", timeZone="Asia/Tokyo")
    assert len(clock.started) == 2
    clock.edit(backfill={"from": "2026-05-01", "to": "2026-05-01"})
    assert len(clock.runs) == 3


def test_a_run_that_succeeds_late_is_the_newest():
    clock = Clock("2026-06-01T00:00:00Z", successfulRunsHistoryLimit=1)
    clock.runs_end = False
    clock.run_for(2 * DAY)
    for name, ended in zip(list(clock.runs), ("2026-06-02T09:00:00Z", "2026-06-02T03:00:00Z"), strict=True):
        clock.runs[name] = clock.runs[name]._replace(phase="Succeeded", completion_time=ended)
    clock.look()
    assert list(clock.runs) == ["s-20260601-0230"]


def test_under_forbid_a_backfill_overlaps_nothing():
    clock = Clock("2026-06-10T02:00:00Z", concurrencyPolicy="Forbid")
    clock.runs_end = False
    clock.edit(backfill={"from": "2026-06-01", "to": "2026-06-02"})
    clock.run_for(HOUR)
    for count in (1, 2, 3):
        assert len(clock.started) == count
        clock.end()
    assert [time[8:10] for time in clock.started] == ["01", "10", "02"]


def test_a_backfill_whose_runs_could_not_tell_their_time_is_refused():
    clock = Clock("2026-06-10T00:00:00Z")
    clock.checked = Checked(ignores_time=True)
    clock.edit(backfill={"from": "2026-06-01", "to": "2026-06-02"}, scheduledTimeParameter=None)
    assert not clock.runs and "set spec.scheduledTimeParameter" in clock.status.message


@pytest.mark.parametrize("seed", range(20))
def test_through_crashes_and_outages_each_time_is_run_once_or_reported(seed):
    chance = random.Random(seed)
    limits = {"successfulRunsHistoryLimit": 0, "failedRunsHistoryLimit": 0}
    policy = chance.choice(["Allow", "Forbid", "Replace"])
    clock = Clock(
        "2026-10-24T20:00:01Z",
        schedule="*/20 * * * *",
        timeZone="Europe/Berlin",
        concurrencyPolicy=policy,
        **limits,
    )
    missed = {}
    for _ in range(60):
        clock.now += chance.choice([1, 600, 1200, 5000])
        clock.look(dies=chance.random() < 0.4)
        missed |= {one.first: one.count for one in clock.status.missed}
        if chance.random() < 0.5:
            clock.end(chance.choice(["Succeeded", "Failed"]))
    clock.end()
    missed |= {one.first: one.count for one in clock.status.missed}
    assert max(Counter(clock.started).values()) == 1
    assert len(clock.started) + sum(missed.values()) == (clock.now - clock.created + 1) // 1200
