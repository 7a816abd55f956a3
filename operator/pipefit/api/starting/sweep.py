"""A SizedRunSweep: one SizedRun for each combination of a matrix."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, StrictBool, StrictInt

from pipefit.api.checks.parsing import parse_spec, without_shallow_nulls
from pipefit.api.definition import definition_hash, short_digest
from pipefit.api.edits import edited
from pipefit.api.model import AnyJson, Json, Model, StatusModel, Timestamp
from pipefit.api.problems import Problem, Refusal, spell_path
from pipefit.api.reasons import Reason
from pipefit.api.size import Size
from pipefit.api.starting.run_template import RunTemplate, in_template, parse_with_template, run_spec
from pipefit.api.starting.status import StarterStatus

MAX_COMBINATIONS = 1000
# The admission policy takes each list by its position, and could not afford more sizes.
MAX_AXES = {"parameters": 20, "steps": 8}
MAX_SIZES = 50
TOO_MANY = f"combinations, and a sweep may have {MAX_COMBINATIONS}; drop values, or split it"
NO_AXIS = "it has nothing to vary; give it parameters or steps, each with a list"
_ID_LENGTH = 10


class Matrix(Model):
    parameters: dict[str, Annotated[list[AnyJson], Field(min_length=1)]] = Field(
        default_factory=dict,
        max_length=MAX_AXES["parameters"],
        description="The values to try for each of these parameters.",
    )
    steps: dict[str, Annotated[list[Size], Field(min_length=1, max_length=MAX_SIZES)]] = Field(
        default_factory=dict,
        max_length=MAX_AXES["steps"],
        description="The sizes to try for each of these keys of spec.steps, each laid over the template's.",
    )


class Objective(Model):
    key: str = Field(
        min_length=1,
        description="A metric or an output, such as train.accuracy; or duration, cost, STEP.duration or "
        "STEP.cost.",
    )
    goal: Literal["Maximize", "Minimize"] = Field(description="Maximize or Minimize.")


class SweepSpec(Model):
    matrix: Matrix = Field(description="What to vary. Every combination gets one run, up to 1,000.")
    parallelism: StrictInt = Field(
        3, ge=1, le=MAX_COMBINATIONS, description="How many runs work at once. Unset means 3."
    )
    max_failures: StrictInt | None = Field(
        None,
        ge=0,
        le=MAX_COMBINATIONS,
        description="How many runs may fail. After one more, no further run starts. Unset runs them all, "
        "and the sweep fails if any did.",
    )
    objective: Objective | None = Field(None, description="What makes a run the best.")
    suspend: StrictBool = Field(False, description="Start no further run. Those that work go on.")
    cancel: StrictBool = Field(False, description="Cancel the runs that work, and start no other.")
    template: RunTemplate = Field(
        description="What each run is made from. An edit holds for the runs that are yet to be made."
    )


class BestRun(StatusModel):
    run: str = Field(description="Its name.")
    value: float = Field(description="Its value of the objective. A duration is in seconds.")
    parameters: dict[str, AnyJson] = Field(default_factory=dict, description="Its values from the matrix.")
    steps: dict[str, AnyJson] = Field(default_factory=dict, description="Its sizes from the matrix.")


class SweepStatus(StarterStatus):
    phase: str = Field("", description="Pending, Running, Rejected, Succeeded, Failed or Cancelled.")
    progress: str | None = Field(None, description="Runs that have ended out of all, such as 4/6.")
    total: int = Field(0, description="The number of combinations.")
    active: int = Field(0, description="How many of their runs have not ended.")
    succeeded: int = Field(0, description="How many have succeeded.")
    failed: int = Field(0, description="How many have ended otherwise.")
    best: BestRun | None = Field(None, description="The best of the succeeded runs so far.")
    start_time: Timestamp | None = Field(None, description="When the first run was made.")
    completion_time: Timestamp | None = Field(None, description="When the sweep ended.")
    ranked_by: str | None = Field(None, description="The objective that chose the best run.")
    unranked: str | None = Field(None, description="Why a succeeded run has no value, if any has none.")
    retry_token: str | None = Field(None, description="That of the template, when it was last seen.")
    started: str = Field(
        "", description="The operator's record of each combination that has had a run, so that none has two."
    )

    def manifest(self) -> Json:
        """A count of 0 is stored too, or its column would be empty."""
        return super().manifest() | {
            "active": self.active,
            "succeeded": self.succeeded,
            "failed": self.failed,
        }


class Combination(NamedTuple):
    # By `parameters` or `steps` and the name there: the position in that list.
    positions: dict[tuple[str, str], int]
    values: Json


@dataclass(frozen=True)
class Sweep:
    spec: SweepSpec
    _template: Json
    _axes: dict[tuple[str, str], list[object]]

    @cached_property
    def combinations(self) -> dict[str, Combination]:
        """By an id that follows from the values, whatever their order or spelling, and from rerunToken."""
        digests = {axis: _digests(axis, values) for axis, values in self._axes.items()}
        token, found = self.spec.template.spec.rerun_token or "", {}
        for chosen in product(*(range(len(values)) for values in self._axes.values())):
            positions, values = dict(zip(self._axes, chosen, strict=True)), dict[str, Json]()
            for (part, name), position in positions.items():
                values.setdefault(part, {})[name] = self._axes[part, name][position]
            parts = sorted(digests[axis][position] for axis, position in positions.items())
            found[short_digest([token, parts])[:_ID_LENGTH]] = Combination(positions, values)
        return found

    def run_spec(self, combination: Combination) -> Json:
        # No cache looks at a size, so all sizes but the first would be cache hits.
        uncached = {"cache": False} if self.spec.matrix.steps else {}
        return edited(uncached | self._template, combination.values)

    def locate(self, combination: Combination, problem: Problem) -> Problem:
        """The problem of one of its runs, at the field of the sweep."""
        for axis, position in combination.positions.items():
            if problem.field[1:3] == axis:
                is_of_name = problem.reason in (Reason.UNKNOWN_PARAMETER, Reason.UNKNOWN_STEP)
                inner, value = problem.field[3:], self._axes[axis][position]
                if not inner or (isinstance(value, dict) and inner[0] in value):
                    return replace(
                        problem, field=("spec", "matrix", *axis, *(() if is_of_name else (position, *inner)))
                    )
        return in_template(problem)

    def samples(self) -> list[Combination]:
        """Few combinations, in which every value occurs."""
        found = {tuple(one.positions.values()): one for one in self.combinations.values()}
        lengths = [len(values) for values in self._axes.values()]
        return [found[tuple(min(n, length - 1) for length in lengths)] for n in range(max(lengths))]


def parse_sweep(raw: object) -> Sweep:
    """Raises Refusal."""
    matrix = raw.get("matrix") if isinstance(raw, Mapping) else None
    axes = {
        (part, str(name)): [without_shallow_nulls(value) if part == "steps" else value for value in values]
        for part in MAX_AXES
        if isinstance(matrix, Mapping) and isinstance(matrix.get(part), Mapping)
        for name, values in sorted(matrix[part].items(), key=lambda entry: str(entry[0]))
        if isinstance(values, list)
    }
    if (count := math.prod(len(values) or 1 for values in axes.values())) > MAX_COMBINATIONS:
        raise Refusal(Problem(Reason.INVALID_SPEC, f"it has {count} {TOO_MANY}", ("spec", "matrix")))
    if sizes := {name: values for (part, name), values in axes.items() if part == "steps"}:
        assert isinstance(raw, Mapping) and isinstance(matrix, Mapping)
        raw = {**raw, "matrix": {**matrix, "steps": {**matrix["steps"], **sizes}}}
    spec = parse_with_template(SweepSpec, raw)
    assert isinstance(raw, dict)
    if problems := list(_value_problems(axes)):
        raise Refusal(*problems)
    sweep = Sweep(spec, run_spec(raw), axes)
    for combination in sweep.samples():
        try:
            parse_spec(sweep.run_spec(combination))
        except Refusal as refusal:
            problems += (sweep.locate(combination, problem) for problem in refusal.problems)
    if problems:
        raise Refusal(*problems)
    return sweep


def _digests(axis: tuple[str, str], values: list[object]) -> list[str]:
    return [definition_hash({axis[0]: {axis[1]: value}}) for value in values]


def _value_problems(axes: dict[tuple[str, str], list[object]]) -> Iterator[Problem]:
    if not axes:
        yield Problem(Reason.INVALID_SPEC, NO_AXIS, ("spec", "matrix"))
    for axis, values in axes.items():
        first: dict[str, int] = {}
        for position, digest in enumerate(_digests(axis, values)):
            field = ("spec", "matrix", *axis, position)
            if values[position] is None:
                yield Problem(Reason.INVALID_SPEC, 'null is no value; remove it, or write "null"', field)
            elif (earlier := first.setdefault(digest, position)) != position:
                message = f"it is the same as {spell_path((axis[1], earlier))}; remove one"
                yield Problem(Reason.INVALID_SPEC, f"{message}, or repeat runs with a seed parameter", field)
