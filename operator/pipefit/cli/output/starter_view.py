"""A template, a schedule or a sweep for `pipefit get`: how it stands, and a table of what it has run."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from pipefit.api.model import Json
from pipefit.api.problems import Refusal
from pipefit.api.starting.sweep import parse_sweep
from pipefit.api.starting.template import TemplateStatus
from pipefit.api.timestamps import timestamp
from pipefit.cli.output.cells import as_text, spell_duration
from pipefit.cli.terminal import print_table, printable, warn
from pipefit.lifecycle.run import scheduled_time_of
from pipefit.results.bounds import clip
from pipefit.results.stored.ranking import ranked
from pipefit.results.stored.run import Run
from pipefit.results.stored.starters import Schedule, Starter, Sweep, Template
from pipefit.results.usage.totals import requests_of

_LONGEST_CELL = 60

_Row = dict[str, str]


def print_starter(starter: Starter, runs: Sequence[Run]) -> None:
    facts = [("Name", starter.name), ("Namespace", starter.namespace or ""), ("Status", starter.state)]
    tables: list[list[_Row]] = []
    if isinstance(starter, Sweep):
        tables = [list(_sweep_rows(starter, runs))]
    elif isinstance(starter, Schedule):
        facts += [("Schedule", f"{starter.spec['schedule']} in {starter.spec.get('timeZone', 'UTC')}")]
        facts += [
            ("Missed", f"{one.count} from {one.first} to {one.last}: {one.cause}")
            for one in starter.status.missed
        ]
        tables = [[_run_row(run, {"TIME": timestamp(scheduled_time_of(run.metadata) or 0)}) for run in runs]]
    elif isinstance(starter, Template):
        facts += [
            ("Updated", starter.status.last_update_time or ""),
            ("History", starter.status.usage_key or ""),
        ]
        tables = [list(_size_rows(starter.status)), [_run_row(run, {}, "WORKFLOW") for run in runs]]
    for label, text in facts:
        if text:
            print(f"{label + ':':<11}{printable(text)}")
    for rows in filter(None, tables):
        print()
        header = list(dict.fromkeys(column for row in rows for column in row))
        print_table(header, [[row.get(column) or "-" for column in header] for row in rows])
    for warning in starter.warnings:
        warn(warning)


def _sweep_rows(sweep: Sweep, runs: Sequence[Run]) -> Iterator[_Row]:
    """`runs` are those of its matrix, best first."""
    try:
        combinations = parse_sweep(sweep.spec).combinations
    except Refusal:
        combinations = {}
    key = sweep.spec.get("objective", {}).get("key")
    values = {run.name: value for run, value in ranked(runs, key, descending=False)} if key else {}
    for run in runs:
        found = combinations.get(run.name.rpartition("-")[2])
        varied: Json = found.values if found else {}
        row = {f"parameters.{name}": as_text(value) for name, value in varied.get("parameters", {}).items()}
        row |= {f"steps.{step}": ",".join(_settings(size)) for step, size in varied.get("steps", {}).items()}
        if key not in (None, "duration", "cost"):
            row[key] = _figure(values[run.name])
        yield _run_row(run, {column: clip(text, _LONGEST_CELL) for column, text in row.items()})


def _settings(size: Json, path: str = "") -> Iterator[str]:
    """As --size takes them."""
    for field, value in size.items():
        yield from (
            _settings(value, f"{path}{field}.")
            if isinstance(value, dict)
            else [f"{path}{field}={as_text(value)}"]
        )


def _run_row(run: Run, own: _Row, title: str = "RUN") -> _Row:
    """A run that was carried on shows the time and the cost of all of its attempts, as it is ranked."""
    ((_, seconds),), ((_, cost),) = (ranked([run], key, descending=False) for key in ("duration", "cost"))
    reason = f" ({run.reason})" if run.reason not in ("", "Completed", run.phase) else ""
    duration = run.duration if seconds is None else timedelta(seconds=seconds)
    return {
        title: run.name,
        "PHASE": run.phase + reason,
        **own,
        "DURATION": spell_duration(duration),
        "COST": _figure(cost),
    }


def _size_rows(status: TemplateStatus) -> Iterator[_Row]:
    by_step = {step: size for size in status.sizes for step in size.steps}
    for step, size in sorted(by_step.items()):
        amounts = requests_of(size.resources.manifest()) if size.resources else {}
        measured = ", ".join(f"{resource} from {count}" for resource, count in size.auto.items())
        yield {
            "STEP": step,
            **{name.upper(): amounts.get(name, "") for name in ("cpu", "memory", "gpu")},
            "AUTO": measured,
        }


def _figure(value: float | None) -> str:
    return "" if value is None else f"{value:.6g}"
