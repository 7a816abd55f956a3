"""What runs requested, used and wasted, added up by step, run or namespace.

Runs are read one at a time and only the sums are kept, so memory follows the number of rows. A figure that
no run knows stays None: a sum of unknowns must not pass for zero.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from pipefit.api.model import Json
from pipefit.api.quantity import amount_of
from pipefit.api.status.usage import HOURS, WEIGHTS, Hours, RunUsage, StepTotals, UsageTotals
from pipefit.results.stored.run import Run
from pipefit.results.stored.step import parse_time

By = Literal["step", "run", "namespace"]

NAMED_BY = {"step": ("namespace", "key", "step"), "run": ("namespace", "run"), "namespace": ("namespace",)}
IDLE_PERCENT = 5
OTHER_STEPS = "(other steps)"

# Status holds rounded figures, so this share of a request may be left over though all was measured.
_ROUNDING = 0.005


@dataclass(slots=True)
class HourSums:
    requested: float | None = None
    used: float | None = None
    wasted: float | None = None
    # What was requested by tries that have no figure.
    unmeasured: float | None = None

    @property
    def wasted_share(self) -> float | None:
        return self.wasted / self.requested if self.requested and self.wasted is not None else None


@dataclass(slots=True)
class UsageRow:
    """`names` says what is added up in it. The fields about memory are known only of a step."""

    names: dict[str, str] = field(default_factory=dict)
    attempts: int = 0
    tries: int = 0
    unmeasured_tries: int = 0
    hours: dict[str, HourSums] = field(default_factory=lambda: {resource: HourSums() for resource in HOURS})
    cost: float | None = None
    wasted_cost: float | None = None
    memory: str | None = None
    peak_memory: str | None = None
    memory_basis: str | None = None

    def as_dict(self) -> Json:
        """Flat, as a row of CSV or of a DataFrame."""
        counts = {"attempts": self.attempts, "tries": self.tries, "unmeasuredTries": self.unmeasured_tries}
        figures = {
            f"{UsageTotals.model_fields[HOURS[resource]].alias}{name.title()}": figure
            for resource, sums in self.hours.items()
            for name, figure in asdict(sums).items()
        } | {"cost": self.cost, "wastedCost": self.wasted_cost}
        # Without the noise of adding floats.
        figures = {name: figure and float(f"{figure:.10g}") for name, figure in figures.items()}
        peak = {"memory": self.memory, "peakMemory": self.peak_memory, "memoryBasis": self.memory_basis}
        return self.names | counts | figures | (peak if "step" in self.names else {})


class IdleGpu(NamedTuple):
    """A step's GPUs, over the attempts in which they were idle. `utilization` is the highest of those."""

    namespace: str
    key: str
    step: str
    attempts: int = 0
    utilization: int = 0
    hours: float = 0


@dataclass(frozen=True)
class Usage:
    by: By
    # The most wasteful first.
    rows: list[UsageRow]
    total: UsageRow
    idle_gpus: list[IdleGpu]
    # Attempts that started and are in no row, since they have no figures.
    uncounted_attempts: int

    def as_dict(self) -> Json:
        return {
            "by": self.by,
            "total": self.total.as_dict(),
            "rows": [row.as_dict() for row in self.rows],
            "idleGpus": [idle._asdict() for idle in self.idle_gpus],
            "uncountedAttempts": self.uncounted_attempts,
        }


def add_up(runs: Iterable[Run], by: By = "step", since: datetime | None = None) -> Usage:
    """An attempt counts whole if it was still working at `since`."""
    if by not in NAMED_BY:
        raise ValueError(f"by={by!r} will not do; choose from {', '.join(NAMED_BY)}")
    rows: dict[tuple[str, ...], UsageRow] = {}
    idle: dict[tuple[str, ...], IdleGpu] = {}
    total, uncounted = UsageRow(), 0

    def row_of(**known: str) -> UsageRow:
        names = {name: known[name] for name in NAMED_BY[by]}
        return rows.get(place := (*names.values(),)) or rows.setdefault(place, UsageRow(names))

    for run in runs:
        for key, usage in _attempts(run, since):
            if usage is None:
                uncounted += 1
                continue
            namespace, steps = run.namespace or "", _steps(usage)
            _add(total, usage, steps)
            if by != "step":
                _add(row_of(namespace=namespace, run=run.name), usage, steps)
            for step in steps:
                if by == "step":
                    _add_step(row_of(namespace=namespace, key=key, step=step.name), step)
                _note_if_idle(idle, (namespace, key, step.name), step)
    idlest = sorted(idle.values(), key=lambda gpu: -gpu.hours)
    return Usage(by, _worst_first([*rows.values()]), total, idlest, uncounted)


def row_of_attempt(usage: RunUsage) -> UsageRow:
    _add(row := UsageRow(), usage, _steps(usage))
    return row


def _attempts(run: Run, since: datetime | None) -> Iterator[tuple[str, RunUsage | None]]:
    """Those that started. Status keeps the results of only the latest two."""
    status = run.status
    kept = iter([status, status.get("previousResults") or {}])
    for summary in (status, *status.get("history", ())):
        results = next(kept, {})
        usage, ended = results.get("usage"), parse_time(summary.get("completionTime"))
        if (usage or summary.get("startTime")) and not (since and ended and ended < since):
            yield results.get("usageKey") or run.name, RunUsage.model_validate(usage) if usage else None


def _steps(usage: RunUsage) -> list[StepTotals]:
    """With one more for those that status left out, so that the rows add up to the total."""
    if not usage.steps_omitted:
        return usage.steps

    def rest(whole: object, parts: Iterable[object], *names: str) -> Json:
        listed = [part for part in parts if part is not None]
        return {
            name: max(figure - sum(getattr(part, name) or 0 for part in listed), 0)
            for name in names
            if (figure := getattr(whole, name, None)) is not None
        }

    others = rest(usage, usage.steps, "cost", "wasted_cost", "tries", "unmeasured_tries")
    for name in HOURS.values():
        hours = rest(getattr(usage, name), (getattr(step, name) for step in usage.steps), *Hours.model_fields)
        others[name] = hours if any(hours.values()) else None
    return [*usage.steps, StepTotals(name=OTHER_STEPS, **others)]


def _add(row: UsageRow, totals: UsageTotals, steps: Sequence[UsageTotals]) -> None:
    row.attempts += 1
    row.tries += totals.tries
    row.unmeasured_tries += totals.unmeasured_tries
    row.cost, row.wasted_cost = _plus(row.cost, totals.cost), _plus(row.wasted_cost, totals.wasted_cost)
    for resource, name in HOURS.items():
        if (hours := getattr(totals, name)) is None:
            continue
        sums = row.hours[resource]
        sums.requested = _plus(sums.requested, hours.requested)
        sums.used = _plus(sums.used, hours.used)
        sums.wasted = _plus(sums.wasted, hours.wasted)
        # Step by step, or one that uses more than it requests would hide another that was not measured.
        for part in steps or [totals]:
            sums.unmeasured = _plus(sums.unmeasured, _unmeasured(getattr(part, name)))


def _unmeasured(hours: Hours | None) -> float | None:
    if hours is None or hours.requested is None:
        return None
    rest = hours.requested - (hours.used or 0) - (hours.wasted or 0)
    return rest if rest > hours.requested * _ROUNDING else 0.0


def _add_step(row: UsageRow, step: StepTotals) -> None:
    _add(row, step, [step])
    if _is_more(step.requests.get("memory"), row.memory):
        row.memory = step.requests["memory"]
    if _is_more(step.peak_memory, row.peak_memory):
        row.peak_memory, row.memory_basis = step.peak_memory, step.memory_basis


def _note_if_idle(
    idle: dict[tuple[str, ...], IdleGpu], place: tuple[str, str, str], step: StepTotals
) -> None:
    held = step.gpu_hours and step.gpu_hours.requested
    if held and step.gpu_utilization is not None and step.gpu_utilization <= IDLE_PERCENT:
        seen = idle.get(place) or IdleGpu(*place)
        busiest = max(seen.utilization, step.gpu_utilization)
        idle[place] = IdleGpu(*place, seen.attempts + 1, busiest, seen.hours + held)


def _worst_first(rows: list[UsageRow]) -> list[UsageRow]:
    """By money only if all waste has a price. Otherwise what has none would always come last."""

    def weight(row: UsageRow) -> float:
        return sum((row.hours[resource].wasted or 0) * factor for resource, factor in WEIGHTS.items())

    is_priced = all(row.wasted_cost is not None for row in rows if weight(row))
    return sorted(
        rows, key=lambda row: (-(row.wasted_cost or 0) * is_priced, -weight(row), *row.names.values())
    )


def _plus(total: float | None, figure: float | None) -> float | None:
    return total if figure is None else (total or 0) + figure


def _is_more(quantity: str | None, than: str | None) -> bool:
    return (amount := amount_of(quantity)) is not None and (than is None or amount > (amount_of(than) or 0))
