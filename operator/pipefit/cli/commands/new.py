"""`pipefit new`. The run is sized once here, so that a wrong step or parameter never reaches Git."""

import json
import re
from pathlib import Path
from typing import Annotated, Literal

from pipefit.api.model import Json
from pipefit.api.parsing import parse_spec
from pipefit.api.problems import Refusal
from pipefit.api.references import NotFound, Reference, References
from pipefit.cli.manifests.files import read_pipeline
from pipefit.cli.manifests.partial import certain_problems
from pipefit.cli.options.flags import flag
from pipefit.cli.options.sizes import Account, Entrypoint, PipelineFile, Queue, Sizes
from pipefit.cli.terminal import print_documents, warn
from pipefit.client.manifests import APPLY_BYTES, build_manifests, name_from
from pipefit.documents.limits import stored_size
from pipefit.pipelines.render import render

_CHECK_HELP = "Refuse a run that the operator would reject. Turn off if an overlay completes it."


def command(
    pipeline: PipelineFile,
    sizes: Sizes,
    name: Annotated[str | None, flag("--name", "NAME", "The run's name. Unset: from the file's.")] = None,
    namespace: Annotated[str | None, flag("-n --namespace", "NAME", "The namespace of both objects.")] = None,
    service_account: Account = None,
    queue: Queue = None,
    entrypoint: Entrypoint = None,
    output: Annotated[Literal["yaml", "json"], flag("-o --output", None, "The format.")] = "yaml",
    check: Annotated[bool, flag("--check/--no-check", None, _CHECK_HELP)] = True,
) -> None:
    """Print a SizedRun and its ConfigMap for a pipeline, for Git or for `kubectl apply -f -`.

    The same pipeline and options give the same bytes. It needs no cluster.
    """
    spec = sizes.spec(
        serviceAccountName=service_account, entrypoint=entrypoint, queue=queue and {"name": queue}
    )
    if name is None:
        name = name_from(re.sub(r"(?<=\.py):.*", "", Path(pipeline).name))
    config_map, run = build_manifests(read_pipeline(pipeline), name=name, spec=spec, namespace=namespace)
    if check:
        _check(config_map, run)
    if stored_size(json.dumps(config_map).encode()) > APPLY_BYTES:
        warn("the ConfigMap is too large for client-side apply; use `kubectl apply --server-side`")
    print_documents([config_map, run], output)


def _check(config_map: Json, run: Json) -> None:
    spec = parse_spec(run["spec"])
    references = References({Reference("ConfigMap", config_map["metadata"]["name"]): config_map})
    try:
        warnings = render(spec, references, {}).warnings
    except NotFound:
        if problems := certain_problems(spec, references):
            raise Refusal(*problems) from None
        warnings = ["the run refers to a profile or a template in the cluster, so its sizes were not checked"]
    for warning in warnings:
        warn(warning)
