"""`submit --dry-run`: the operator's verdict, on a pipeline or on a run's manifest as it lies in Git."""

from collections.abc import Sequence
from typing import get_args

from pipefit.api.checks.parsing import parse_spec
from pipefit.api.edits import edited
from pipefit.api.model import Json, mapping
from pipefit.api.problems import Refusal
from pipefit.api.references import Reference, ReferenceKind, References
from pipefit.cli.output.size_changes import HEADER, change_rows
from pipefit.cli.terminal import Failure, note, print_table, warn
from pipefit.client.cluster import Cluster
from pipefit.client.rendering import Preview, preview


def run_among(documents: Sequence[Json]) -> Json | None:
    runs = [document for document in documents if document.get("kind") == "SizedRun"]
    if len(runs) > 1:
        raise Failure(
            f"the file holds {len(runs)} SizedRuns; give one, or check them all with `pipefit validate`"
        )
    return next(iter(runs), None)


def preview_manifest(
    cluster: Cluster, run: Json, documents: Sequence[Json], changes: Json, executor: Json | None
) -> Preview:
    """What the run refers to is looked for beside it first, and then in the cluster."""
    parse_spec(run.get("spec"))
    objects = {
        Reference(document["kind"], str(mapping(document.get("metadata")).get("name"))): document
        for document in documents
        if document.get("kind") in get_args(ReferenceKind)
    }
    spec = parse_spec(edited(run["spec"], changes))
    return preview(cluster, spec, References(objects, complete=False), executor)


def report(found: Preview, namespace: str) -> None:
    if rows := list(change_rows(found.rendered)):
        print_table(HEADER, rows)
    for warning in (*found.rendered.warnings, *found.verdict.warnings):
        warn(warning)
    if found.verdict.problems:
        raise Refusal(*found.verdict.problems)
    note(f"the run would be submitted in namespace {namespace} (dry run)")
