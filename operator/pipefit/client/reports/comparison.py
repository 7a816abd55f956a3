"""Many runs as one table, for `to_dataframe` and `pipefit outputs`: a row per run, or per step."""

import copy
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from pipefit.api.model import Json
from pipefit.api.quantity import amount_of
from pipefit.api.reasons import Cause
from pipefit.client.errors import TooWide
from pipefit.client.reports.usage import row_of_attempt
from pipefit.results.stored.cells import all_values, find_cells, results_of, unknown_key
from pipefit.results.stored.run import Run
from pipefit.results.stored.step import Step

if TYPE_CHECKING:
    import pandas

_RUN_COLUMNS = ("name", "phase", "reason")
_STEP_COLUMNS = ("step", "stepPhase")
_SIZE_COLUMNS = ("cpu", "memory", "gpu")
_MOST_EMPTY_CELLS = 10_000_000
_DENSE_ROWS = 1000
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?(e[-+][0-9]+)?")

# What a row is about, its own fields, and for each key, or else for all at once, its values by column.
_Row = tuple[Run | Step | None, Json, list[Json]]


def compare(
    runs: Sequence[Run], keys: Sequence[str] | None = None, *, long: bool = False, usage: bool = False
) -> tuple[list[str], list[Json]]:
    """The columns, and a row for each run, or for each step of each. A row lacks the values it has not."""
    rows: list[Json] = []
    value_columns: list[dict[str, None]] = [{} for _ in keys or [""]]
    usage_columns: dict[str, None] = {}
    values = 0
    has_causes = any(run.cause not in (None, Cause.CREATED) for run in runs)
    for run in runs:
        parameters = run.default_parameters | run.parameters
        shared = {"name": run.name, "namespace": run.namespace, **_state(run)}
        shared |= {f"parameters.{name}": value for name, value in parameters.items()}
        # A run keeps the steps that it has built. A copy's go with it, so only one run's are held at once.
        for subject, own, found in (_step_rows if long else _run_row)(copy.copy(run), keys):
            rows.append(row := shared | own)
            if usage:
                further = (
                    {"cause": run.cause if has_causes else None} | _retry_columns(subject) | _used(subject)
                )
                usage_columns.update(dict.fromkeys(further))
                row.update((name, value) for name, value in further.items() if value is not None)
            for columns, by_column in zip(value_columns, found, strict=True):
                columns.update(dict.fromkeys(by_column))
                row.update(by_column)
            values += len(row)
    for key, seen in zip(keys or (), value_columns, strict=False):
        # Where nothing succeeded, the table of failures says more than an error about the key would.
        if not seen and any(run.succeeded for run in runs):
            raise unknown_key(runs, key)
    header = [
        *(["namespace"] if len({run.namespace for run in runs}) > 1 else []),
        *_RUN_COLUMNS,
        *sorted({f"parameters.{name}" for run in runs for name in run.default_parameters | run.parameters}),
        *(_STEP_COLUMNS if long else ()),
        *_SIZE_COLUMNS,
        *(column for column in usage_columns if any(row.get(column) is not None for row in rows)),
        *dict.fromkeys(column for columns in value_columns for column in columns),
    ]
    if not long and len(header) * len(rows) - values > _MOST_EMPTY_CELLS:
        raise TooWide(
            f"these {len(rows):,} runs would need {len(header):,} columns, nearly all of them empty; ask "
            "for a row for each step, with `pipefit outputs --long` or `to_dataframe(runs, long=True)`"
        )
    return header, rows


def to_dataframe(
    runs: Iterable[Run] | Run, keys: Sequence[str] | None = None, *, long: bool = False
) -> "pandas.DataFrame":
    """A row per run, indexed by name: its phase, parameters, size, usage, and its values or `keys`.

    With `long` it has a row per step, indexed by name and step, and columns such as `metrics.accuracy`.
    """
    try:
        import pandas
    except ImportError as error:
        raise ImportError(
            "to_dataframe needs pandas; install it with `pip install 'pipefit[pandas]'`"
        ) from error
    chosen = [runs] if isinstance(runs, Run) else list(runs)
    columns, rows = compare(chosen, [keys] if isinstance(keys, str) else keys, long=long, usage=True)
    cells: dict[str, dict[int, object]] = defaultdict(dict)
    for number, row in enumerate(rows):
        for column, value in row.items():
            cells[column][number] = value
    data: Json = {}
    for column in columns:
        held = cells.pop(column, {})
        values = _as_numbers([*held.values()]) if "." in column else [*held.values()]
        # Steps that name their values after their items would otherwise explode this form too.
        if long and "." in column and len(rows) > _DENSE_ROWS and len(held) < len(rows) // 100:
            data[column] = pandas.arrays.SparseArray(
                pandas.Series(values, list(held)).reindex(range(len(rows)))
            )
        else:
            data[column] = list(map(dict(zip(held, values, strict=True)).get, range(len(rows))))
    return pandas.DataFrame(data).set_index(["name", "step"] if long else "name")


def _run_row(run: Run, keys: Sequence[str] | None) -> Iterator[_Row]:
    by_key = [{cell.column: cell.value for cell in find_cells(run, key)} for key in keys or ()]
    yield run, dict(run.size), by_key or [all_values(run)]


def _step_rows(run: Run, keys: Sequence[str] | None) -> Iterator[_Row]:
    """A run that has no step to show gets one row all the same."""
    found: dict[Step, list[Json]] = defaultdict(lambda: [{} for _ in keys or [""]])
    for position, key in enumerate(keys or ()):
        for cell in find_cells(run, key):
            found[cell.step][position][f"{cell.section}.{cell.key}"] = cell.value
    for step in () if keys else run.steps:
        found[step][0] = {f"{section}.{key}": value for section, key, value in results_of(step)}
    for step, values in found.items():
        yield step, {"step": step.name, "stepPhase": step.phase, **step.size}, values
    if not found:
        yield None, {}, [{} for _ in keys or [""]]


def _retry_columns(subject: Run | Step | None) -> Json:
    if not isinstance(subject, Step):
        return {}
    fallback = subject.fallback
    return {
        "keptFrom": subject.kept_from,
        "growths": subject.growths or None,
        "preemptions": subject.preemptions or None,
        "fallback": fallback and fallback.position,
        "fallbackReason": fallback and fallback.reason,
    }


def _used(subject: Run | Step | None) -> Json:
    """No name here has a dot, so none can be that of a step's value."""
    if isinstance(subject, Run):
        figures = row_of_attempt(subject.usage).as_dict() if subject.usage else {}
        return {name: figure for name, figure in figures.items() if name != "attempts"}
    if subject is None or (usage := subject.usage) is None:
        return {}

    def number(quantity: str | None, unit: int = 1) -> float | None:
        return None if (amount := amount_of(quantity)) is None else float(amount / unit)

    size = subject.size
    return {
        "cpuRequested": number(size.get("cpu")),
        "cpuUsed": number(usage.cpu),
        "cpuBasis": usage.cpu_basis,
        "memoryGiBRequested": number(size.get("memory"), 2**30),
        "memoryGiBUsed": number(usage.peak_memory, 2**30),
        "memoryBasis": usage.memory_basis,
        "gpuUtilization": usage.gpu_utilization,
        "gpuMemoryGiBUsed": number(usage.gpu_memory, 2**30),
        "gpuBasis": usage.gpu_basis,
        "seconds": usage.seconds,
    }


def _state(run: Run) -> Json:
    """An edited run's values are still those of the attempt before, which must not pass for its result."""
    if run.superseded:
        return {"phase": "Pending", "reason": "UpdatePending"}
    return {"phase": run.phase, "reason": run.reason or None}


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
