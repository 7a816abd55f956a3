from itertools import islice

import pytest

from pipefit.api.problems import Refusal
from pipefit.api.starting.schedule import parse_schedule
from pipefit.api.timestamps import seconds_of
from tests.starting.objects import schedule


def times(expression, start="2026-06-01T00:00:01Z", count=4, zone="UTC"):
    parsed = parse_schedule(schedule(schedule=expression, timeZone=zone)["spec"], seconds_of(start)).times
    return [parsed.spell(time) for time in islice(parsed.since(seconds_of(start)), count)]


# The days are those that robfig/cron 3.0.1, the parser of Kubernetes' CronJob, gives from Monday, June 1.
@pytest.mark.parametrize(
    ("expression", "days"),
    [
        ("0 0 */2 * MON", "06-03 06-05 06-07 06-08"),
        ("0 0 13 * */3", "06-03 06-06 06-07 06-10"),
        ("0 0 */1 * MON", "06-08 06-15 06-22 06-29"),
        ("0 0 5,* * MON", "06-08 06-15 06-22 06-29"),
        ("0 0 ? * fri", "06-05 06-12 06-19 06-26"),
        ("0 0 10 * ?", "06-10 07-10 08-10 09-10"),
        ("0 0 * * 1/2", "06-03 06-05 06-08 06-10"),
        ("0 0 * * TUE/5", "06-02 06-09 06-16 06-23"),
        ("0 0 25/3 * *", "06-25 06-28 07-25 07-28"),
        ("0 0 31 JUN MON", "06-08 06-15 06-22 06-29"),
        ("  0\t0 1 * *\n", "07-01 08-01 09-01 10-01"),
        ("@weekly", "06-07 06-14 06-21 06-28"),
        ("@midnight", "06-02 06-03 06-04 06-05"),
    ],
)
def test_an_expression_means_what_it_means_in_a_cron_job(expression, days):
    assert [time[5:10] for time in times(expression)] == days.split()


def test_an_interval_counts_from_when_the_schedule_was_made():
    assert times("@every 1h30m", count=3)[1:] == ["2026-06-01T01:30:01Z", "2026-06-01T03:00:01Z"]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"schedule": "0 0 2 * * *"}, 'spec.schedule: "0 0 2 * * *" does not have 5 fields'),
        ({"schedule": "0 24 * * *"}, 'spec.schedule: "24" will not do as the hour; use 0 to 23'),
        ({"schedule": "0 0 L * *"}, '"L" will not do as the day of the month'),
        ({"schedule": "*/0 * * * *"}, '"*/0" will not do as the minute'),
        ({"schedule": "0 0 30 2 *"}, "a day that none of its months has"),
        ({"schedule": "0 0 * * FRI-MON"}, "runs backwards"),
        ({"schedule": "@dayly"}, 'did you mean "@daily"?'),
        ({"schedule": "@every 5s"}, "too often"),
        ({"schedule": "TZ=UTC 0 0 * * *"}, "move that to spec.timeZone"),
        ({"schedule": 5}, 'spec.schedule: "5" will not do; write text'),
        (
            {"timeZone": "new york"},
            'spec.timeZone: "new york" is not a time zone; did you mean "America/New_York"?',
        ),
        ({"timeZone": "../../etc/passwd"}, "is not a time zone"),
        ({"timeZone": "Europe"}, "is not a time zone"),
        ({"timezone": "UTC"}, 'spec.timezone: there is no such field; did you mean "timeZone"?'),
        ({"resources": {"cpu": 1}}, "put it under spec.template.spec"),
    ],
)
def test_a_wrong_field_is_named(fields, words):
    with pytest.raises(Refusal) as refusal:
        parse_schedule(schedule(**fields)["spec"])
    assert words in str(refusal.value)
