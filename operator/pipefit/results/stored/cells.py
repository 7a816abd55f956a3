"""The values of a run's steps, by the keys that people write."""

import copy
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from pipefit.api.model import Json
from pipefit.api.problems import quote
from pipefit.results.stored.run import Run
from pipefit.results.stored.step import SECTIONS, Step, UnknownName, choices


class Cell(NamedTuple):
    """One value of one step."""

    step: Step
    section: str
    key: str

    @property
    def value(self) -> str | float:
        found: str | float = getattr(self.step, self.section)[self.key]
        return found

    @property
    def truncated(self) -> bool:
        return f"{self.section}.{self.key}" in self.step.truncated

    @property
    def column(self) -> str:
        return _column(self.step, self.section, self.key)


def all_values(run: Run) -> Json:
    """The outputs and metrics by column."""
    return {
        _column(step, section, key): value for step in run.steps for section, key, value in results_of(step)
    }


def results_of(step: Step) -> Iterator[tuple[str, str, object]]:
    """An exit code is shown only when asked for."""
    yield from (("outputs", key, value) for key, value in step.outputs.items() if key != "exitCode")
    yield from (("metrics", key, value) for key, value in step.metrics.items())


def find_cells(run: Run, key: str) -> list[Cell]:
    """What `KEY`, `STEP.KEY` or `STEP.SECTION.KEY` names. Steps and keys may hold dots themselves."""
    for dot in re.finditer(r"\.", key):
        with suppress(UnknownName):
            if cells := _cells_of(run.find_steps(key[: dot.start()]), key[dot.end() :]):
                return cells
    return _cells_of(run.steps, key)


def unknown_key(runs: Sequence[Run], key: str) -> UnknownName:
    known = choices(key, (column for run in runs for column in all_values(copy.copy(run))))
    if len(runs) == 1:
        return UnknownName(f"run {runs[0].name} has no value {quote(key)}; {known}{runs[0].gaps()}")
    return UnknownName(f"none of the {len(runs)} runs has a value {quote(key)}; {known}")


def _column(step: Step, section: str, key: str) -> str:
    """`train.accuracy`. The section is left out for a metric, and for an output named like none."""
    plain = section == "metrics" or (section == "outputs" and key not in step.metrics)
    return f"{step.name}.{key}" if plain else f"{step.name}.{section}.{key}"


def _cells_of(steps: Sequence[Step], key: str) -> list[Cell]:
    named, _, rest = key.partition(".")
    places = [(named, rest)] if named in SECTIONS and rest else []
    places += [(section, key) for section in ("metrics", "outputs")]
    for wanted in (places, *([(section, key)] for section in ("inputs", "artifacts", "properties"))):
        cells = []
        for step in steps:
            stored = ((section, getattr(step, section).stored_name(name)) for section, name in wanted)
            cells += [Cell(step, section, name) for section, name in stored if name is not None][:1]
        if cells:
            return cells
    return []
