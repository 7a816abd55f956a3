"""`pipefit submit`: run a pipeline from a file. Standard output is the run's name and nothing else."""

from pathlib import Path
from typing import Annotated

import typer

from pipefit.cli import cluster_options as cluster
from pipefit.cli import rehearsal
from pipefit.cli import size_options as size
from pipefit.cli.files import STDIN, read_pipeline
from pipefit.cli.progress import wait_for_result
from pipefit.cli.terminal import Failure
from pipefit.client import submission
from pipefit.client.manifests import name_from
from pipefit.pipelines.packages.documents import read_package
from pipefit.sizing.fit.facts import mapping


def command(
    pipeline: Annotated[
        str, typer.Argument(metavar="PIPELINE", help="A compiled file, - for standard input, or pipeline.py.")
    ],
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="Default: the file's, with a random ending.")
    ] = None,
    labels: Annotated[
        list[str] | None,
        typer.Option("-l", "--label", metavar="NAME=VALUE", help="A label to select the run by. Repeatable."),
    ] = None,
    parameters: size.Parameters = None,
    cpu: size.Cpu = None,
    memory: size.Memory = None,
    gpu: size.Gpu = None,
    profile: size.Profile = None,
    steps: size.Steps = None,
    capture: Annotated[
        list[str] | None,
        typer.Option(
            "--capture", metavar="OUTPUT", help="A small output file to show as a value. Repeatable."
        ),
    ] = None,
    service_account: Annotated[
        str | None, typer.Option("--service-account", metavar="NAME", help="The account of the steps' pods.")
    ] = None,
    entrypoint: Annotated[
        str | None, typer.Option("--entrypoint", metavar="TEMPLATE", help="The Argo template to start from.")
    ] = None,
    experiment: Annotated[
        str | None,
        typer.Option(
            "--experiment", metavar="NAME", help="Submit through Kubeflow Pipelines, into this one."
        ),
    ] = None,
    cache: Annotated[
        bool | None, typer.Option("--cache/--no-cache", help="Reuse cached results. Default: as compiled.")
    ] = None,
    wait: cluster.Wait = False,
    timeout: cluster.Timeout = None,
    dry_run: Annotated[
        bool,
        typer.Option(
            "--dry-run", help="Create nothing: say whether it would start and fit. Also takes a SizedRun."
        ),
    ] = False,
    executor_resources: Annotated[
        str | None,
        typer.Option(
            "--executor-resources",
            metavar="JSON",
            envvar="PIPEFIT_EXECUTOR_RESOURCES",
            help="For --dry-run: the operator's setting of this name.",
        ),
    ] = None,
    namespace: cluster.Namespace = None,
    context: cluster.Context = None,
    kubeconfig: cluster.Kubeconfig = None,
) -> None:
    """Run a pipeline on the cluster, and print the run's name."""
    wait = wait or timeout is not None
    if dry_run and wait:
        raise Failure("--dry-run starts nothing to wait for; drop it, or --wait and --timeout")
    options = {
        "capture": capture or None,
        "serviceAccountName": service_account,
        "entrypoint": entrypoint,
        "kubeflow": None if experiment is None else {"experiment": experiment},
        "cache": cache,
    }
    spec = size.spec_from_options(
        cpu=cpu, memory=memory, gpu=gpu, profile=profile, steps=steps, parameters=parameters
    ) | {field: value for field, value in options.items() if value is not None}
    label_values = size.named_values(",".join(labels).split(",") if labels else (), "-l", "sweep=march")
    package = read_pipeline(pipeline)
    stem = "pipeline" if pipeline == STDIN else Path(pipeline).name.partition(":")[0]
    name = name or submission.unique_name(name_from(stem))
    documents = read_package(package)
    if manifest := rehearsal.run_among(documents):
        if not dry_run:
            raise Failure(f"{pipeline} holds a SizedRun; create it with `kubectl apply`, or add --dry-run")
        namespace = namespace or str(mapping(manifest.get("metadata")).get("namespace") or "")
    executor = rehearsal.executor_from(executor_resources) if dry_run else None
    with cluster.connect(namespace, context, kubeconfig) as client:
        if manifest:
            found = rehearsal.preview_manifest(client.cluster, manifest, documents, spec, executor)
            rehearsal.report(found, client.namespace)
        elif dry_run:
            config_map, draft = submission.prepare(package, name, spec, label_values)
            rehearsal.report(
                submission.rehearse(client.cluster, config_map, draft, executor), client.namespace
            )
        else:
            run = client.submit(package, name=name, labels=label_values, spec=spec)
            print(run.name, flush=True)
            if wait:
                wait_for_result(client, run, timeout)
