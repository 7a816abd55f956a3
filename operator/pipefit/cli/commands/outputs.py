"""`pipefit outputs`: one value for a script, the values of one run, or a comparison of several.

The shape depends only on the command line, never on how many runs a selector happens to match.
"""

import sys
from collections.abc import Sequence
from typing import Annotated, Literal

from pipefit.api.problems import listing, quote
from pipefit.cli.options import cluster
from pipefit.cli.options.flags import flag
from pipefit.cli.output.cells import as_text, print_csv, print_json
from pipefit.cli.terminal import Failure, note, print_table, printable, warn
from pipefit.client.errors import NotFoundError
from pipefit.client.finding import split_kind
from pipefit.client.reports.comparison import compare
from pipefit.results.bounds import clip
from pipefit.results.stored.cells import find_cells, unknown_key
from pipefit.results.stored.ranking import ranked, value_of
from pipefit.results.stored.run import Run
from pipefit.results.stored.step import SECTIONS, choices

_LONGEST_CELL = 200
_KEY_HELP = "A value to show: accuracy, train.accuracy or train.inputs.epochs. Repeatable."
_SORT_HELP = (
    "Order the runs by a value, duration, cost or parameters.NAME. --sort=-KEY puts the largest first."
)

Output = Literal["table", "json", "csv"]


def command(
    *,
    names: cluster.RunNames = None,
    keys: Annotated[list[str] | None, flag("-k --key", "KEY", _KEY_HELP)] = None,
    selector: cluster.Selector = None,
    all_namespaces: cluster.AllNamespaces = False,
    output: Annotated[Output | None, flag("-o --output", None, "A row for each run, in this format.")] = None,
    sort: Annotated[str | None, flag("--sort", "KEY", _SORT_HELP)] = None,
    long: Annotated[bool, flag("--long", None, "A row for each step of each run.")] = False,
    target: cluster.Target,
) -> None:
    """Print a run's values, or compare runs. One run and one key give the bare value."""
    with target.connect() as client:
        try:
            runs = cluster.choose_runs(client, names, selector, all_namespaces)
        except NotFoundError as error:
            if len(names or ()) > 1 and not keys:
                raise Failure(f"{error}; to pick a value, write -k KEY") from None
            raise
    if not runs:
        raise Failure(f"{listing(names or ())} has no runs yet")
    if sort:
        runs = _sorted(runs, sort)
    # A sweep's name stands for its runs.
    is_one_run = len(runs) == 1 and [split_kind(name)[1] for name in names or ()] == [runs[0].name]
    alone = output is None and not long and is_one_run
    if alone and keys and len(keys) == 1:
        _print_value(runs[0], keys[0])
        return
    for run in runs:
        for gap in run.missing():
            warn(f"run {run.name}: {gap}")
    if alone and not keys:
        _print_values(runs[0])
    else:
        _print_comparison(runs, keys, output, long)


def _sorted(runs: list[Run], sort: str) -> list[Run]:
    found = ranked(runs, key := sort.removeprefix("-"), descending=key != sort)
    if found[0][1] is None and (succeeded := [run for run in runs if run.succeeded]):
        value_of(succeeded[0], key)  # It raises, and says why there is none.
    return [run for run, _ in found]


def _print_value(run: Run, key: str) -> None:
    """A script must not go on with a value that is stale, cut short, or one of several."""
    if run.superseded:
        raise Failure(f"run {run.name} was edited, and its values are still those of the attempt before")
    cells = find_cells(run, key)
    if not cells:
        raise unknown_key([run], key)
    if len(cells) > 1:
        raise Failure(
            f"{quote(key)} fits several values, so name one; {choices('', (c.column for c in cells))}"
        )
    if cells[0].truncated:
        raise Failure(f"{quote(key)} was cut to bound the run's status; -o json shows its beginning")
    text = as_text(cells[0].value)
    if sys.stdout.isatty():
        text = "\n".join(map(printable, text.split("\n")))
    sys.stdout.buffer.write(f"{text}\n".encode(errors="replace"))


def _print_values(run: Run) -> None:
    rows = [
        [step.name, section, key, _shown(value)]
        for step in run.steps
        for section in SECTIONS
        for key, value in getattr(step, section).items()
    ]
    if rows:
        print_table(["STEP", "SECTION", "KEY", "VALUE"], rows)
    else:
        note(f"run {run.name} has no values{run.gaps()}")


def _print_comparison(
    runs: Sequence[Run], keys: Sequence[str] | None, output: Output | None, long: bool
) -> None:
    columns, rows = compare(runs, keys, long=long)
    if output == "json":
        print_json({c: row.get(c) for c in (row if long else columns)} for row in rows)
    elif output == "csv":
        print_csv(columns, rows)
    else:
        header = [column if "." in column else column.upper() for column in columns]
        print_table(header, [[_shown(row.get(column)) for column in columns] for row in rows])


def _shown(value: object) -> str:
    return "-" if value is None else clip(as_text(value), _LONGEST_CELL)
