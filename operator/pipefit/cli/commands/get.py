"""`pipefit get`: one run and its steps."""

import sys
from typing import Annotated, Literal

from pipefit.cli.options import cluster
from pipefit.cli.options.flags import flag
from pipefit.cli.output.mermaid import flowchart
from pipefit.cli.output.run_view import print_run
from pipefit.cli.terminal import print_documents

Output = Literal["tree", "wide", "mermaid", "json", "yaml"]


def command(
    *,
    name: cluster.RunName,
    output: Annotated[
        Output, flag("-o --output", None, "wide gives each step's full name, limits and pod.")
    ] = "tree",
    attempt: cluster.Attempt = None,
    target: cluster.Target,
) -> None:
    """Show a run and its steps, with their sizes, durations and failures."""
    with target.connect() as client:
        run = client.get(cluster.run_name(name), attempt=attempt)
    if output == "mermaid":
        print(*flowchart(run), sep="\n")
    elif output in ("json", "yaml"):
        print_documents([run.manifest], output)
    else:
        print_run(run, sys.stdout, wide=output == "wide")
