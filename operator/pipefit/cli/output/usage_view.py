"""Usage as a table. A terminal gets bars and the worst rows; a pipe gets every row, each line complete."""

import sys
from collections.abc import Iterator
from itertools import accumulate, pairwise

from rich.console import Console
from rich.table import Table
from rich.text import Text

from pipefit.cli.output import usage_text as words
from pipefit.cli.output.console import console_on, print_trimmed
from pipefit.cli.terminal import print_table, printable
from pipefit.client.reports.usage import HourSums, Usage, UsageRow

_FIGURES = ("RESOURCE", "ASKED", "USED", "WASTED", "WASTE")
_MOST_ROWS = 15
_WIDEST = 100
_BAR_LENGTHS = (10, 16)
_COLOURS = ("green", "red", "dim")


def print_usage(usage: Usage) -> None:
    shared = words.shared_names(usage)
    named = [(words.label(row, shared), row) for row in usage.rows]
    total = [("TOTAL", usage.total)] if len(named) > 1 else []
    print(printable(f"Usage of {words.scope(usage)}"), end="\n\n")
    notes = [f"Idle GPUs: {text}" for text in words.idle_gpus(usage)] + [*words.gaps(usage)]
    has_peak = usage.by == "step"
    if sys.stdout.isatty():
        console = console_on(sys.stdout)
        console.width = min(console.width, _WIDEST)
        has_peak &= console.width == _WIDEST
        print_trimmed(console, _chart(_header(usage, has_peak), named[:_MOST_ROWS] + total, console))
        if more := len(named[_MOST_ROWS:]):
            notes.insert(0, f"The total includes {more} more that waste less; -o csv and -o html list all.")
    else:
        lines = [[name, *cells] for name, row in named + total for cells, _ in _lines(row, has_peak)]
        print_table(_header(usage, has_peak), lines)
    if has_peak and any(row.memory_basis not in (None, "Exact") for row in usage.rows):
        notes.append(words.PEAK_LEGEND)
    if notes:
        print("", *map(printable, notes), sep="\n")


def _header(usage: Usage, has_peak: bool) -> list[str]:
    return [usage.by.upper(), *_FIGURES, *["PEAK"] * has_peak]


def _lines(row: UsageRow, has_peak: bool) -> Iterator[tuple[list[str], HourSums]]:
    peak = words.peak(row) if row.memory or row.peak_memory else ""
    last = [""] * has_peak
    for resource, sums in (words.known_hours(row) or {"memory": HourSums()}).items():
        figures = map(words.number, (sums.requested, sums.used, sums.wasted))
        cells = [words.UNITS[resource], *figures, words.percent(sums.wasted_share)]
        yield cells + ([peak] if last and resource == "memory" else last), sums
    if row.cost is not None:
        share = words.percent(words.cost_share(row))
        yield ["cost", words.money(row.cost), "-", words.money(row.wasted_cost), share, *last], HourSums()


def _chart(header: list[str], named: list[tuple[str, UsageRow]], console: Console) -> Table:
    glyphs = "#-." if console.options.ascii_only else "█░·"
    legend = Text("  ").join(
        Text.assemble((glyph, colour), f" {part}")
        for glyph, colour, part in zip(glyphs, _COLOURS, words.PARTS, strict=True)
    )
    table = Table(box=None, padding=(0, 2, 0, 0), pad_edge=False, caption=legend, caption_style="none")
    table.caption_justify = "left"
    first, *others = header
    others.insert(len(_FIGURES), "")
    table.add_column(first, overflow="fold")
    for name in others:
        table.add_column(name, no_wrap=True, justify="right" if name in _FIGURES[1:] else "left")
    length = _BAR_LENGTHS[console.width >= _WIDEST]
    for name, row in named:
        lines = []
        for cells, sums in _lines(row, "PEAK" in header):
            lines.append([Text(printable(cell)) for cell in cells])
            lines[-1].insert(len(_FIGURES), _bar(sums, glyphs, length))
        # One row of several lines, so that a long name folds beside them.
        table.add_row(Text(printable(name)), *(Text("\n").join(cell) for cell in zip(*lines, strict=True)))
    return table


def _bar(sums: HourSums, glyphs: str, length: int) -> Text:
    if not (whole := sum(parts := words.parts(sums))):
        return Text()
    ends = [round(length * reached / whole) for reached in accumulate(parts, initial=0)]
    pieces = zip(glyphs, _COLOURS, pairwise(ends), strict=True)
    return Text.assemble(*((glyph * (end - start), colour) for glyph, colour, (start, end) in pieces))
