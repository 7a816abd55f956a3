"""`pipefit submit`: run a pipeline. Standard output is the run's name and nothing else."""

from dataclasses import replace
from typing import Annotated

from pipefit.api.model import mapping
from pipefit.cli.manifests.dry_run import preview_manifest, report, run_among
from pipefit.cli.options import cluster
from pipefit.cli.options.flags import flag
from pipefit.cli.options.sizes import Sizes, executor_from
from pipefit.cli.options.submitting import Settings, Source
from pipefit.cli.options.waiting import Waiting
from pipefit.cli.output.progress import tell_verdict, wait_for_result
from pipefit.cli.terminal import Failure
from pipefit.client.submitting import submission
from pipefit.documents.package import read_package

_DRY_RUN_HELP = "Create nothing: say whether it would start and fit. Also takes a SizedRun."
_EXECUTOR_HELP = "For --dry-run: the operator's setting of this name."


def command(
    *,
    source: Source,
    sizes: Sizes,
    settings: Settings,
    waiting: Waiting,
    dry_run: Annotated[bool, flag("--dry-run", None, _DRY_RUN_HELP)] = False,
    executor_resources: Annotated[
        str | None, flag("--executor-resources", "JSON", _EXECUTOR_HELP, envvar="PIPEFIT_EXECUTOR_RESOURCES")
    ] = None,
    target: cluster.Target,
) -> None:
    """Run a pipeline on the cluster, and print the run's name."""
    waiting.refuse_with(dry_run=dry_run)
    spec = sizes.spec(**settings.fields())
    arguments = source.arguments()
    documents = read_package(arguments["pipeline"]) if source.pipeline is not None else []
    if manifest := run_among(documents):
        if not dry_run:
            raise Failure(
                f"{source.pipeline} holds a SizedRun; create it with `kubectl apply`, or add --dry-run"
            )
        written = str(mapping(manifest.get("metadata")).get("namespace") or "")
        target = replace(target, namespace=target.namespace or written)
    executor = executor_from(executor_resources) if dry_run else None
    with target.connect() as client:
        if manifest:
            found = preview_manifest(client.cluster, manifest, documents, spec, executor)
            report(found, client.namespace)
        elif dry_run:
            config_map, planned = submission.manifests_for(client.cluster, spec=spec, **arguments)
            report(submission.dry_run(client.cluster, config_map, planned, executor), client.namespace)
        else:
            run = client.submit(spec=spec, **arguments)
            print(run.name, flush=True)
            if waiting.asked:
                wait_for_result(client, run, waiting.timeout)
            else:
                tell_verdict(client, run)
