"""`pipefit list`: the columns of `kubectl get szr`, oldest run first."""

from enum import StrEnum
from typing import Annotated

import typer

from pipefit.api.names import API_VERSION
from pipefit.api.reasons import Phase
from pipefit.cli import cluster_options as cluster
from pipefit.cli.run_view import spell_duration
from pipefit.cli.terminal import note, print_documents, print_table
from pipefit.client.run import Run
from pipefit.client.step import elapsed


class Output(StrEnum):
    TABLE = "table"
    WIDE = "wide"
    NAME = "name"
    JSON = "json"
    YAML = "yaml"


def command(
    selector: cluster.Selector = None,
    all_namespaces: cluster.AllNamespaces = False,
    phases: Annotated[
        list[Phase] | None,
        typer.Option("--phase", case_sensitive=False, help="Only the runs in this phase. Repeatable."),
    ] = None,
    output: Annotated[Output, typer.Option("-o", "--output", help="The format.")] = Output.TABLE,
    namespace: cluster.Namespace = None,
    context: cluster.Context = None,
    kubeconfig: cluster.Kubeconfig = None,
) -> None:
    """List runs, oldest first."""
    with cluster.connect(namespace, context, kubeconfig) as client:
        runs = client.list(selector, all_namespaces=all_namespaces)
    runs = [run for run in runs if not phases or run.phase in phases]
    if output in (Output.JSON, Output.YAML):
        items = [{"apiVersion": API_VERSION, "kind": "SizedRun"} | run.manifest for run in runs]
        print_documents([{"apiVersion": "v1", "kind": "List", "items": items}], output)
    elif not runs:
        note("no runs found" + ("" if all_namespaces else f" in namespace {client.namespace}"))
    elif output == Output.NAME:
        print(*(run.name for run in runs), sep="\n")
    else:
        rows = [_row(run, all_namespaces, output == Output.WIDE) for run in runs]
        print_table(list(rows[0]), [[cell or "-" for cell in row.values()] for row in rows])


def _row(run: Run, with_namespace: bool, wide: bool) -> dict[str, str | None]:
    more = {
        "DURATION": spell_duration(run.duration),
        "ATTEMPT": str(run.attempt or ""),
        "MESSAGE": run.message,
    }
    return {
        **({"NAMESPACE": run.namespace} if with_namespace else {}),
        "NAME": run.name,
        "PHASE": run.phase,
        "REASON": run.reason,
        "PROGRESS": run.progress,
        **{name.upper(): run.size.get(name) for name in ("cpu", "memory", "gpu")},
        "AGE": spell_duration(elapsed(run.creation_time, None)),
        **(more if wide else {}),
    }
