"""`pipefit get`: one run and its steps, or a sweep, a schedule or a template and its runs."""

import sys
from typing import Annotated, Literal

from pipefit.cli.options import cluster
from pipefit.cli.options.flags import flag
from pipefit.cli.output.mermaid import flowchart
from pipefit.cli.output.run_view import print_run
from pipefit.cli.terminal import print_documents
from pipefit.results.stored.run import Run

Output = Literal["tree", "wide", "mermaid", "json", "yaml"]


def command(
    *,
    name: cluster.Name,
    output: Annotated[
        Output, flag("-o --output", None, "wide gives each step's full name, limits and pod.")
    ] = "tree",
    attempt: cluster.Attempt = None,
    target: cluster.Target,
) -> None:
    """Show a run and its steps, with their sizes, durations and failures. A sweep lists its runs."""
    with target.connect() as client:
        is_of_run = attempt is not None or output == "mermaid"
        found = client.get(name, attempt=attempt) if is_of_run else client.find(name)
        if output in ("json", "yaml"):
            print_documents([found.manifest], output)
        elif not isinstance(found, Run):
            from pipefit.cli.output.starter_view import print_starter

            print_starter(found, client.runs_of(found))
        elif output == "mermaid":
            print(*flowchart(found), sep="\n")
        else:
            print_run(found, sys.stdout, wide=output == "wide")
