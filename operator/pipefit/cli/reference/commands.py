"""A page of the commands, from what `--help` shows."""

import re
from collections.abc import Iterator
from inspect import cleandoc
from typing import Any

import typer

from pipefit.cli.main import COMMANDS, load_command
from pipefit.cli.reference.markdown import plain, table

_HEADER = ("Argument or option", "Meaning")
_LOGIN = {"namespace", "context", "kubeconfig"}
_OPENING = """# Command line

`pipefit` is also installed as `kubectl-pipefit`, so `kubectl pipefit list` works too. As a file, `-` stands
for standard input.

Errors and warnings go to standard error. The exit status is 0 for success, 2 if the usage is printed, as for
an unknown option, and 1 for any other failure. `PIPEFIT_TRACEBACK=1` adds Python's traceback.

Commands that work on a cluster [log in as kubectl does](login.md). They take `-n`, `--context` and
`--kubeconfig`, before or after the command's name, and those three are left out below.
"""


def command_page() -> str:
    overview = table(
        ("Command", "Job"), ((f"[`{name}`](#{name})", plain(job)) for name, job in COMMANDS.items())
    )
    return "\n".join([_OPENING, overview, *map(_section, COMMANDS)])


def _section(name: str) -> str:
    command = load_command(name)
    text = "\n\n".join(map(plain, cleandoc(command.help).split("\n\n")))
    rows = list(_rows(command))
    return f"## {name}\n\n{text}\n" + (f"\n{table(_HEADER, rows)}" if rows else "")


def _rows(command: Any) -> Iterator[tuple[str, str]]:
    logs_in = {one.name for one in command.params if not one.envvar} >= _LOGIN
    for one in command.params:
        if not (logs_in and one.name in _LOGIN):
            usage, meaning = one.get_help_record(typer.Context(command))
            usage = re.sub(r" <(list\[)?str\]?>$", "", usage)
            # A bar would end the table's cell, also between backticks.
            yield f"`{usage.replace('|', ', ')}`", plain(meaning)
