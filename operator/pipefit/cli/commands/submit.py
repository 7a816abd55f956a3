"""`pipefit submit`: run a pipeline from a file. Standard output is the run's name and nothing else."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pipefit.cli.manifests.dry_run import preview_manifest, report, run_among
from pipefit.cli.manifests.files import STDIN, read_pipeline
from pipefit.cli.options import cluster
from pipefit.cli.options.flags import flag
from pipefit.cli.options.sizes import (
    Account,
    Entrypoint,
    PipelineFile,
    Queue,
    Sizes,
    executor_from,
    named_values,
)
from pipefit.cli.output.progress import tell_verdict, wait_for_result
from pipefit.cli.terminal import Failure
from pipefit.client import submission
from pipefit.client.manifests import name_from
from pipefit.documents.package import read_package
from pipefit.sizing.fit.facts import mapping

_DRY_RUN_HELP = "Create nothing: say whether it would start and fit. Also takes a SizedRun."
_EXECUTOR_HELP = "For --dry-run: the operator's setting of this name."


def command(
    *,
    pipeline: PipelineFile,
    name: Annotated[str | None, flag("--name", "NAME", "Default: the file's, with a random ending.")] = None,
    labels: Annotated[
        list[str] | None, flag("-l --label", "NAME=VALUE", "A label to select the run by. Repeatable.")
    ] = None,
    sizes: Sizes,
    capture: Annotated[
        list[str] | None, flag("--capture", "OUTPUT", "A small output file to show as a value. Repeatable.")
    ] = None,
    service_account: Account = None,
    queue: Queue = None,
    entrypoint: Entrypoint = None,
    experiment: Annotated[
        str | None, flag("--experiment", "NAME", "Submit through Kubeflow Pipelines, into this one.")
    ] = None,
    cache: Annotated[
        bool | None, flag("--cache/--no-cache", None, "Reuse cached results. Default: as compiled.")
    ] = None,
    wait: cluster.Wait = False,
    timeout: cluster.Timeout = None,
    dry_run: Annotated[bool, flag("--dry-run", None, _DRY_RUN_HELP)] = False,
    executor_resources: Annotated[
        str | None, flag("--executor-resources", "JSON", _EXECUTOR_HELP, envvar="PIPEFIT_EXECUTOR_RESOURCES")
    ] = None,
    target: cluster.Target,
) -> None:
    """Run a pipeline on the cluster, and print the run's name."""
    wait = wait or timeout is not None
    if dry_run and wait:
        raise Failure("--dry-run starts nothing to wait for; drop it, or --wait and --timeout")
    kubeflow = None if experiment is None else {"experiment": experiment}
    spec = sizes.spec(
        capture=capture,
        serviceAccountName=service_account,
        queue=queue and {"name": queue},
        entrypoint=entrypoint,
        kubeflow=kubeflow,
        cache=cache,
    )
    label_values = named_values(",".join(labels).split(",") if labels else (), "-l", "sweep=march")
    package = read_pipeline(pipeline)
    stem = "pipeline" if pipeline == STDIN else Path(pipeline).name.partition(":")[0]
    name = name or submission.unique_name(name_from(stem))
    documents = read_package(package)
    if manifest := run_among(documents):
        if not dry_run:
            raise Failure(f"{pipeline} holds a SizedRun; create it with `kubectl apply`, or add --dry-run")
        written = str(mapping(manifest.get("metadata")).get("namespace") or "")
        target = replace(target, namespace=target.namespace or written)
    executor = executor_from(executor_resources) if dry_run else None
    with target.connect() as client:
        if manifest:
            found = preview_manifest(client.cluster, manifest, documents, spec, executor)
            report(found, client.namespace)
        elif dry_run:
            config_map, planned = submission.prepare(package, name, spec, label_values)
            report(submission.dry_run(client.cluster, config_map, planned, executor), client.namespace)
        else:
            run = client.submit(package, name=name, labels=label_values, spec=spec)
            print(run.name, flush=True)
            if wait:
                wait_for_result(client, run, timeout)
            else:
                tell_verdict(client, run)
