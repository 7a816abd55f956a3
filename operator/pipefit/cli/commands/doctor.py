"""`pipefit doctor`: what works on a cluster, and what to do about the rest."""

from typing import Annotated, Literal

import typer

from pipefit.cli.options import cluster
from pipefit.cli.options.flags import flag
from pipefit.cli.output.cells import print_json
from pipefit.cli.terminal import print_table
from pipefit.client.doctor.checks import BROKEN, examine

_ACCOUNT_HELP = "An account that steps run as. Repeatable. Default: default and pipeline-runner."


def command(
    *,
    accounts: Annotated[list[str] | None, flag("--service-account", "NAME", _ACCOUNT_HELP)] = None,
    output: Annotated[Literal["table", "json"], flag("-o --output", None, "The format.")] = "table",
    target: cluster.Target,
) -> None:
    """Check what works for runs in a namespace. It changes nothing, and exits with 1 if it finds a fault."""
    with target.connect() as client:
        rows = [(check, *finding) for check, finding in examine(client.cluster, accounts or ())]
    if output == "json":
        print_json(dict(zip(("check", "result", "detail"), row, strict=True)) for row in rows)
    else:
        print_table(("CHECK", "RESULT", "DETAIL"), rows)
    if any(verdict is BROKEN for _, verdict, _ in rows):
        raise typer.Exit(1)
