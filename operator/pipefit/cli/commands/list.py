"""`pipefit list`: the columns of `kubectl get szr`, oldest run first."""

from typing import Annotated, Literal

from pipefit.api.names import API_VERSION
from pipefit.api.reasons import Phase
from pipefit.cli.options import cluster
from pipefit.cli.options.flags import flag
from pipefit.cli.output.cells import spell_duration
from pipefit.cli.terminal import note, print_documents, print_table
from pipefit.results.stored.run import Run
from pipefit.results.stored.step import elapsed

Output = Literal["table", "wide", "name", "json", "yaml"]


def command(
    *,
    selector: cluster.Selector = None,
    all_namespaces: cluster.AllNamespaces = False,
    phases: Annotated[
        list[Phase] | None,
        flag(
            "--phase",
            "PHASE",
            "Only the runs in this phase, such as Failed. Repeatable.",
            case_sensitive=False,
        ),
    ] = None,
    since: cluster.Since = None,
    output: Annotated[Output, flag("-o --output", None, "The format.")] = "table",
    target: cluster.Target,
) -> None:
    """List runs, oldest first."""
    with target.connect() as client:
        runs = client.list(selector, all_namespaces=all_namespaces)
    runs = [run for run in runs if not phases or run.phase in phases]
    if since:
        # A run that never started has no end.
        ends = ((run, run.completion_time or (run.creation_time if run.finished else None)) for run in runs)
        runs = [run for run, end in ends if end is None or end >= since]
    if output in ("json", "yaml"):
        items = [{"apiVersion": API_VERSION, "kind": "SizedRun"} | run.manifest for run in runs]
        print_documents([{"apiVersion": "v1", "kind": "List", "items": items}], output)
    elif not runs:
        note("no runs found" + ("" if all_namespaces else f" in namespace {client.namespace}"))
    elif output == "name":
        print(*(run.name for run in runs), sep="\n")
    else:
        rows = [_row(run, all_namespaces, output == "wide") for run in runs]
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
        # Last, so that every other column is where scripts expect it.
        "PIPELINE": run.pipeline_name,
    }
