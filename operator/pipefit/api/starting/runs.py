"""The runs that a template, a schedule or a sweep stands for, to check them before any exists."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from pipefit.api.model import Json
from pipefit.api.problems import Problem
from pipefit.api.starting.schedule import Schedule
from pipefit.api.starting.sweep import Sweep


class Sample(NamedTuple):
    spec: Json
    # Moves a problem of the run to the field that the run had it from.
    locate: Callable[[Problem], Problem]


def sample_of(schedule: Schedule, time: float) -> Sample:
    return Sample(schedule.run_spec(time), schedule.locate)


def samples_of(sweep: Sweep, most: int = 1) -> list[Sample]:
    """Each size at least once. A parameter's value is seldom at fault, and then only for its own runs."""
    count = max(map(len, sweep.spec.matrix.steps.values()), default=1)
    return [
        Sample(sweep.run_spec(one), partial(sweep.locate, one)) for one in sweep.samples()[: max(count, most)]
    ]
