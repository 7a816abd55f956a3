"""`pipefit get`: one run and its steps."""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from pipefit.cli import cluster_options as cluster
from pipefit.cli.mermaid import flowchart
from pipefit.cli.run_view import print_run
from pipefit.cli.terminal import print_documents


class Output(StrEnum):
    TREE = "tree"
    WIDE = "wide"
    MERMAID = "mermaid"
    JSON = "json"
    YAML = "yaml"


def command(
    name: cluster.RunName,
    output: Annotated[
        Output, typer.Option("-o", "--output", help="wide gives each step's full name, limits and pod.")
    ] = Output.TREE,
    namespace: cluster.Namespace = None,
    context: cluster.Context = None,
    kubeconfig: cluster.Kubeconfig = None,
) -> None:
    """Show a run and its steps, with their sizes, durations and failures."""
    with cluster.connect(namespace, context, kubeconfig) as client:
        run = client.get(cluster.run_name(name))
    if output == Output.MERMAID:
        print(*flowchart(run), sep="\n")
    elif output in (Output.JSON, Output.YAML):
        print_documents([run.manifest], output)
    else:
        print_run(run, sys.stdout, wide=output == Output.WIDE)
