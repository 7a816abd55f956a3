"""Many runs as one table, for `to_dataframe` and `pipefit outputs`: a row per run, a column per value."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from pipefit.api.model import Json
from pipefit.api.problems import quote
from pipefit.client.errors import UnknownName
from pipefit.client.run import Run
from pipefit.client.step import SECTIONS, Step, choices

if TYPE_CHECKING:
    import pandas

_RUN_COLUMNS = ("name", "phase", "reason")
_SIZE_COLUMNS = ("cpu", "memory", "gpu")
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?(e[-+][0-9]+)?")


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
        """`train.accuracy`. The section is left out for a metric, and for an output named like none."""
        plain = self.section == "metrics" or (self.section == "outputs" and self.key not in self.step.metrics)
        return f"{self.step.name}.{'' if plain else f'{self.section}.'}{self.key}"


def all_cells(run: Run) -> list[Cell]:
    """The outputs and metrics. An exit code is shown only when asked for."""
    return [
        Cell(step, section, key)
        for step in run.steps
        for section in ("outputs", "metrics")
        for key in getattr(step, section)
        if (section, key) != ("outputs", "exitCode")
    ]


def find_cells(run: Run, key: str) -> list[Cell]:
    """What `KEY`, `STEP.KEY` or `STEP.SECTION.KEY` names. Steps and keys may hold dots themselves."""
    for dot in re.finditer(r"\.", key):
        with suppress(UnknownName):
            if cells := _cells_of(run.find_steps(key[: dot.start()]), key[dot.end() :]):
                return cells
    return _cells_of(run.steps, key)


def unknown_key(runs: Sequence[Run], key: str) -> UnknownName:
    known = choices(key, (cell.column for run in runs for cell in all_cells(run)))
    if len(runs) == 1:
        return UnknownName(f"run {runs[0].name} has no value {quote(key)}; {known}{runs[0].gaps()}")
    return UnknownName(f"none of the {len(runs)} runs has a value {quote(key)}; {known}")


def compare(runs: Sequence[Run], keys: Sequence[str] | None = None) -> tuple[list[str], list[Json]]:
    """The columns, and a row per run. A run that lacks a value has None there."""
    found = [[find_cells(run, key) for run in runs] for key in keys] if keys else [[*map(all_cells, runs)]]
    for key, cells_by_run in zip(keys or (), found, strict=False):
        # Where nothing succeeded, the table of failures says more than an error about the key would.
        if not any(cells_by_run) and any(run.succeeded for run in runs):
            raise unknown_key(runs, key)
    rows = [
        {"name": run.name, "namespace": run.namespace, **_state(run), **run.size}
        | {f"parameters.{name}": value for name, value in run.parameters.items()}
        | {cell.column: cell.value for cells_by_run in found for cell in cells_by_run[index]}
        for index, run in enumerate(runs)
    ]
    columns = [
        *(["namespace"] if len({run.namespace for run in runs}) > 1 else []),
        *_RUN_COLUMNS,
        *sorted({f"parameters.{name}" for run in runs for name in run.parameters}),
        *_SIZE_COLUMNS,
        *dict.fromkeys(cell.column for cells_by_run in found for cells in cells_by_run for cell in cells),
    ]
    return columns, [{column: row.get(column) for column in columns} for row in rows]


def to_dataframe(runs: Iterable[Run] | Run, keys: Sequence[str] | None = None) -> "pandas.DataFrame":
    """A row per run, indexed by name: its phase, parameters, size, and its outputs and metrics or `keys`."""
    try:
        import pandas
    except ImportError as error:
        raise ImportError(
            "to_dataframe needs pandas; install it with `pip install 'pipefit[pandas]'`"
        ) from error
    columns, rows = compare(
        [runs] if isinstance(runs, Run) else list(runs), [keys] if isinstance(keys, str) else keys
    )
    data = {column: [row[column] for row in rows] for column in columns}
    for column in columns:
        if "." in column:
            data[column] = _as_numbers(data[column])
    return pandas.DataFrame(data).set_index("name")


def _state(run: Run) -> Json:
    """An edited run's values are still those of the attempt before, which must not pass for its result."""
    if run.superseded:
        return {"phase": "Pending", "reason": "UpdatePending"}
    return {"phase": run.phase, "reason": run.reason or None}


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


def _as_numbers(values: list[object]) -> list[object]:
    """Argo's values are text. A column becomes numbers only if nothing is lost: 007 and 1.10 stay text."""
    numbers: list[object] = []
    for value in values:
        if isinstance(value, str):
            if not _PLAIN_NUMBER.fullmatch(value):
                return values
            number = int(value) if value.lstrip("-").isdigit() else float(value)
            if repr(number) != value:
                return values
            value = number
        numbers.append(value)
    return numbers
