"""`pipefit logs`: what a run's steps print."""

import re
import sys
from typing import Annotated

import typer

from pipefit.cli.options import cluster
from pipefit.cli.options.completion import complete_step
from pipefit.cli.options.flags import flag
from pipefit.cli.terminal import printable, warn
from pipefit.client.logs import LogLine

# Colours and cursor moves are dropped, since spelling them out would bury the text.
_CONTROL_SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")


def command(
    *,
    name: cluster.RunName,
    step: Annotated[
        str | None,
        typer.Argument(
            metavar="STEP", help="A step, loop or group. Default: all.", autocompletion=complete_step
        ),
    ] = None,
    follow: Annotated[
        bool, flag("-f --follow", None, "Keep printing, until the step or the run ends.")
    ] = False,
    tail: Annotated[int | None, flag("--tail", "LINES", "Only the last lines of each step.", min=0)] = None,
    raw: Annotated[bool, flag("--raw", None, "Keep colours and other control characters.")] = False,
    attempt: cluster.Attempt = None,
    target: cluster.Target,
) -> None:
    """Print the logs of a run's steps. A line begins with its step's name, unless you named that step."""
    found, missing = False, False
    with target.connect() as client:
        for line in client.logs(name, step, follow=follow, tail=tail, attempt=attempt):
            if line.missing:
                missing = True
                warn(f"no log of {line.step}: {line.text}")
                continue
            found = True
            sys.stdout.buffer.write(shown_line(line, line.step != step, raw).encode(errors="replace"))
            if follow:
                sys.stdout.buffer.flush()
    if missing and not found:
        raise typer.Exit(1)


def shown_line(line: LogLine, prefixed: bool, raw: bool) -> str:
    prefix = f"{printable(line.step)}: " if prefixed else ""
    if raw:
        return f"{prefix}{line.text}\n"
    # A progress bar redraws itself after a carriage return. Each of its states gets a line.
    states = _CONTROL_SEQUENCE.sub("", line.text).strip("\r").split("\r")
    return "".join(prefix + "\t".join(map(printable, state.split("\t"))) + "\n" for state in states)
