"""The words and numbers of usage, which the terminal and the HTML page share."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from pipefit.api.problems import counted
from pipefit.api.status.usage import Basis

if TYPE_CHECKING:
    from pipefit.client.reports.usage import HourSums, Usage, UsageRow

UNITS = {"cpu": "CPU-hours", "memory": "GiB-hours", "gpu": "GPU-hours"}
PARTS = ("used", "wasted", "not measured")
MARKS_LEGEND = "exact unless marked: <= is an upper bound, and ~ is sampled."
PEAK_LEGEND = f"A peak is {MARKS_LEGEND}"

_MARKS: dict[str | None, str] = {Basis.EXACT: "", Basis.UPPER_BOUND: "<="}


def marked(figure: str | None, basis: str | None) -> str:
    """A basis that this release does not know must not pass for exact."""
    return f"{_MARKS.get(basis, '~')}{figure}" if figure else ""


def number(figure: float | None) -> str:
    """Three digits, or two of a small figure, and never an exponent."""
    if not figure:
        return "-" if figure is None else "0"
    magnitude = math.floor(math.log10(abs(figure)))
    return f"{figure:,.{max((2 if magnitude >= 0 else 1) - magnitude, 0)}f}"


def money(figure: float | None) -> str:
    return f"{figure:,.2f}" if figure and figure >= 0.1 else number(figure)


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.0%}"


def cost_share(row: "UsageRow") -> float | None:
    return row.wasted_cost / row.cost if row.cost and row.wasted_cost is not None else None


def peak(row: "UsageRow") -> str:
    """The highest peak of a step, and the most that it asked for."""
    return " of ".join(filter(None, (marked(row.peak_memory, row.memory_basis) or "-", row.memory)))


def known_hours(row: "UsageRow") -> dict[str, "HourSums"]:
    return {name: sums for name, sums in row.hours.items() if (sums.requested, sums.used) != (None, None)}


def parts(sums: "HourSums") -> tuple[float, float, float]:
    """The PARTS of what was asked for. Use beyond the request is not among them."""
    wasted, unmeasured = sums.wasted or 0, sums.unmeasured or 0
    return max((sums.requested or 0) - wasted - unmeasured, 0), wasted, unmeasured


def shared_names(usage: "Usage") -> dict[str, str]:
    """The names that all rows have in common, and that need saying only once."""
    first = [*usage.rows[0].names.items()][:-1] if usage.rows else []
    return {name: value for name, value in first if all(row.names[name] == value for row in usage.rows)}


def label(row: "UsageRow", shared: dict[str, str]) -> str:
    return ": ".join(value for name, value in row.names.items() if name not in shared)


def scope(usage: "Usage") -> str:
    shared = shared_names(usage)
    pipeline = f" of {shared['key']}" if "key" in shared else ""
    where = f" in namespace {shared['namespace']}" if "namespace" in shared else ""
    return f"{counted(usage.total.attempts, 'attempt')}{pipeline}{where}"


def idle_gpus(usage: "Usage") -> Iterator[str]:
    for idle in usage.idle_gpus:
        yield (
            f"{idle.step} of {idle.key} in {idle.namespace} held {number(idle.hours)} GPU-hours "
            f"at no more than {idle.utilization}% utilisation."
        )


def gaps(usage: "Usage") -> Iterator[str]:
    """What the figures leave out."""
    total = usage.total
    if hours := [f"{number(s.unmeasured)} {UNITS[name]}" for name, s in total.hours.items() if s.unmeasured]:
        yield f"Asked for but not measured: {', '.join(hours)}."
    if total.unmeasured_tries:
        yield f"Tries without a figure for memory: {total.unmeasured_tries} of {total.tries}."
    if usage.uncounted_attempts:
        yield f"Not counted, for lack of figures: {counted(usage.uncounted_attempts, 'attempt')}."
    if total.cost is not None and any(row.cost is None for row in usage.rows):
        yield "The cost leaves out what has no price."
