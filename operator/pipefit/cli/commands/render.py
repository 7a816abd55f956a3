"""`pipefit render`. It prints all of the runs or nothing, so that a pipe never gets half of them."""

import time
from typing import Annotated, Literal

import typer

from pipefit.api.model import Json
from pipefit.api.names import history_name
from pipefit.api.problems import listing, quote, suggest
from pipefit.api.spec import SizedRunSpec
from pipefit.cli.manifests.any_kind import check_object
from pipefit.cli.manifests.bundle import Bundle, Finding, Manifest, read_bundle
from pipefit.cli.manifests.checking import Outcome
from pipefit.cli.manifests.object_checks import starts_runs
from pipefit.cli.options.flags import Files, flag
from pipefit.cli.terminal import Failure, note, print_documents, print_table
from pipefit.lifecycle.run import scheduled_time_of
from pipefit.pipelines.argo.write.settings.metadata import is_foreign_key
from pipefit.pipelines.rendered import Rendered


def command(
    files: Files,
    output: Annotated[
        Literal["yaml", "json"] | None, flag("-o --output", None, "The format. Default: yaml.")
    ] = None,
    diff: Annotated[
        bool, flag("--diff", None, "Print a table of what changes in each step, and why.")
    ] = False,
    name: Annotated[str | None, flag("--run", "NAME", "Only this run.")] = None,
) -> None:
    """Print what the operator would submit: an Argo Workflow, or KFP v2's IR. It needs no cluster.

    A template gives its WorkflowTemplate, a schedule its next run, and a sweep all of its runs.
    """
    if diff and output:
        raise Failure(f"--diff prints a table, not {output}; drop it, or -o")
    bundle = read_bundle(files)
    findings = list(bundle.faults)
    runs = [] if findings else _choose(bundle, name)
    outcomes: dict[Manifest, Outcome] = {}
    for run in runs:
        outcomes.update(
            check_object(run, bundle, bundle.packages_beside(run) or bundle.packages, every_run=True)
        )
    for run, outcome in outcomes.items():
        findings += [*outcome.findings, *_without_history(run, outcome.rendered)]
        findings += [
            found.adding("If the cluster has it, add a copy to these files") for found in outcome.absences
        ]
    for finding in dict.fromkeys(findings):
        note(str(finding))
    if any(finding.is_error for finding in findings):
        raise typer.Exit(1)
    outcomes = {run: outcome for run, outcome in outcomes.items() if outcome.rendered}
    if diff:
        _print_changes(outcomes)
    else:
        output = output or "yaml"
        documents = [found for run, outcome in outcomes.items() for found in _documents(run, outcome, output)]
        print_documents(documents, output)


def _without_history(run: Manifest, rendered: Rendered | None) -> list[Finding]:
    """Not among a run's warnings: it is how every pipeline begins, and `validate --strict` must pass."""
    if not rendered or not (
        names := [quote(step.name) for step in rendered.steps if 0 in step.auto.values()]
    ):
        return []
    text = (
        f"no history for {listing(names)}, so auto is as compiled; to see what the operator would choose, "
        f"add the output of `kubectl get szh {history_name(rendered.usage_key)} -o yaml` to these files"
    )
    return [run.finding(("spec",), text, is_error=False)]


def _choose(bundle: Bundle, name: str | None) -> list[Manifest]:
    runs = [manifest for manifest in bundle.manifests if starts_runs(manifest)]
    if not runs:
        pipeline = bundle.packages[0].file if bundle.packages else "PIPELINE"
        raise Failure(f"there is no SizedRun in these files; make one with `pipefit new {pipeline}`")
    if not (chosen := [run for run in runs if name in (None, run.name)]):
        raise Failure(f"--run: no run has this name; {suggest(name or '', (run.name for run in runs))}")
    return chosen


def _documents(run: Manifest, outcome: Outcome, output: str) -> list[Json]:
    assert outcome.rendered and outcome.spec
    documents = outcome.rendered.documents
    if run.kind == "SizedTemplate":
        template = outcome.rendered.workflow_template(run.name, is_measured=outcome.spec.measure is not False)
        return [
            template
            | {"metadata": template["metadata"] | ({"namespace": run.namespace} if run.namespace else {})}
        ]
    if outcome.rendered.format == "argo":
        return [_workflow(run, outcome.rendered, outcome.spec)]
    if output == "json" and len(documents) == 2:
        # As KFP's API takes the two.
        return [{"pipeline_spec": documents[0], "platform_spec": documents[1]}]
    return documents


def _workflow(run: Manifest, rendered: Rendered, run_spec: SizedRunSpec) -> Json:
    """Its name comes from the run's UID, which a file lacks, so `generateName` takes that place."""
    has_ttl = run_spec.workflow_ttl_seconds is not None and not rendered.through_kubeflow
    workflow = rendered.workflow(scheduled_time_of(run.at("metadata")) or time.time(), has_ttl=has_ttl)
    stem = (run.name or run.text_at("metadata", "generateName")).replace(".", "-")[:52].rstrip("-")
    metadata = {"generateName": f"{stem}-"} | ({"namespace": run.namespace} if run.namespace else {})
    metadata |= {key: value for key, value in workflow.get("metadata", {}).items() if key not in metadata}
    if not rendered.through_kubeflow:
        labels = run.at("metadata", "labels") or {}
        if inherited := {key: value for key, value in labels.items() if not is_foreign_key(key)}:
            metadata["labels"] = workflow.get("metadata", {}).get("labels", {}) | inherited
    return workflow | {"metadata": metadata}


def _print_changes(outcomes: dict[Manifest, Outcome]) -> None:
    from pipefit.cli.output.size_changes import HEADER, change_rows

    rows = [
        (run.name, *row)
        for run, outcome in outcomes.items()
        if outcome.rendered
        for row in change_rows(outcome.rendered)
    ]
    start = 0 if len(outcomes) > 1 else 1
    print_table(("RUN", *HEADER)[start:], [row[start:] for row in rows])
