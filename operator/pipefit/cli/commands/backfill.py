"""`pipefit backfill`: run a schedule's past times."""

from typing import Annotated

import typer

from pipefit.cli.options import cluster
from pipefit.cli.options.flags import flag
from pipefit.cli.options.waiting import Waiting
from pipefit.cli.output.progress import follow_starter


def command(
    *,
    name: Annotated[str, typer.Argument(metavar="SCHEDULE", help="The SizedRunSchedule's name.")],
    start: Annotated[str, flag("--from", "WHEN", "2026-03-01 or 2026-03-01T06:30, in the schedule's zone.")],
    end: Annotated[str | None, flag("--to", "WHEN", "The last date or time. Default: now.")] = None,
    parallelism: Annotated[
        int | None, flag("--parallelism", "N", "Runs at once. Default: 3, or 1 under Forbid and Replace.")
    ] = None,
    waiting: Waiting,
    target: cluster.Target,
) -> None:
    """Run a schedule's times in a range of the past, a few at once. A time that has a run is left out."""
    with target.connect() as client:
        schedule = client.backfill(name, start, end, parallelism=parallelism)
        print(schedule.name, flush=True)
        follow_starter(client, schedule, waiting.asked, waiting.timeout)
