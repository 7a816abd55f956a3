"""A run's values as the cells of a table, of JSON and of CSV."""

import csv
import json
import math
import re
import sys
from collections.abc import Iterable, Sequence
from datetime import timedelta

from pipefit.api.model import Json
from pipefit.cli.terminal import printable

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
# What a spreadsheet takes for the start of a formula, also in the full-width forms that some accept.
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def as_text(value: object) -> str:
    """Text as it is, and any other value as in a manifest. A missing one is empty."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def print_json(rows: Iterable[Json]) -> None:
    """JSON has no number for a diverged loss, so that becomes "nan" or "inf"."""

    def carried(value: object) -> object:
        return str(value) if isinstance(value, float) and not math.isfinite(value) else value

    print(json.dumps([{name: carried(value) for name, value in row.items()} for row in rows], indent=2))


def print_csv(columns: Sequence[str], rows: Sequence[Json]) -> None:
    # Every cell is quoted: a spreadsheet that also splits at semicolons would find new cells inside one.
    writer = csv.writer(sys.stdout, quoting=csv.QUOTE_ALL, lineterminator="\n")
    writer.writerow(map(_inert, columns))
    writer.writerows([_inert(as_text(row.get(column))) for column in columns] for row in rows)


def _inert(text: str) -> str:
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) and not _NUMBER.fullmatch(text) else text


def spell_duration(duration: timedelta | None) -> str:
    """Its two largest units, as kubectl prints an age: 45s, 3m20s, 2d4h."""
    if duration is None:
        return ""
    minutes, seconds = divmod(int(duration.total_seconds()), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    units = [(days, "d"), (hours, "h"), (minutes, "m"), (seconds, "s")]
    first = next((index for index, (count, _) in enumerate(units) if count), 3)
    return "".join(f"{count}{unit}" for count, unit in units[first : first + 2] if count) or "0s"
