"""`pipefit new`. The run is sized once here, so that a wrong step or parameter never reaches Git."""

import json
import re
from pathlib import Path
from typing import Annotated, Literal

import typer

from pipefit.api.model import Json
from pipefit.api.parsing import parse_spec
from pipefit.api.problems import Refusal
from pipefit.api.references import NotFound, Reference, References
from pipefit.cli import size_options as options
from pipefit.cli.files import read_pipeline
from pipefit.cli.partial import certain_problems
from pipefit.cli.terminal import print_documents, warn
from pipefit.client.manifests import APPLY_BYTES, build_manifests, name_from
from pipefit.pipelines.render import render


def command(
    pipeline: Annotated[
        str,
        typer.Argument(metavar="PIPELINE", help="A compiled pipeline, -, or FILE.py[:FUNCTION] to compile."),
    ],
    cpu: options.Cpu = None,
    memory: options.Memory = None,
    gpu: options.Gpu = None,
    profile: options.Profile = None,
    steps: options.Steps = None,
    parameters: options.Parameters = None,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="The run's name. Unset: from the file's.")
    ] = None,
    namespace: Annotated[
        str | None, typer.Option("-n", "--namespace", metavar="NAME", help="The namespace of both objects.")
    ] = None,
    service_account: Annotated[
        str | None, typer.Option("--service-account", metavar="NAME", help="The service account of the pods.")
    ] = None,
    entrypoint: Annotated[
        str | None, typer.Option("--entrypoint", metavar="TEMPLATE", help="The Argo template to start from.")
    ] = None,
    output: Annotated[Literal["yaml", "json"], typer.Option("-o", "--output", help="The format.")] = "yaml",
    check: Annotated[
        bool,
        typer.Option(
            help="Refuse a run that the operator would reject. Turn off if an overlay completes it."
        ),
    ] = True,
) -> None:
    """Print a SizedRun and its ConfigMap for a pipeline, for Git or for `kubectl apply -f -`.

    The same pipeline and options give the same bytes. It needs no cluster.
    """
    spec = options.spec_from_options(
        cpu=cpu, memory=memory, gpu=gpu, profile=profile, steps=steps, parameters=parameters
    )
    others = {"serviceAccountName": service_account, "entrypoint": entrypoint}
    spec |= {field: value for field, value in others.items() if value is not None}
    if name is None:
        name = name_from(re.sub(r"(?<=\.py):.*", "", Path(pipeline).name))
    config_map, run = build_manifests(read_pipeline(pipeline), name=name, spec=spec, namespace=namespace)
    if check:
        _check(config_map, run)
    if len(json.dumps(config_map)) > APPLY_BYTES:
        warn("the ConfigMap is too large for client-side apply; use `kubectl apply --server-side`")
    print_documents([config_map, run], output)


def _check(config_map: Json, run: Json) -> None:
    spec, objects = (
        parse_spec(run["spec"]),
        {Reference("ConfigMap", config_map["metadata"]["name"]): config_map},
    )
    try:
        warnings = render(spec, References(objects), {}).warnings
    except NotFound:
        if problems := certain_problems(spec, objects):
            raise Refusal(*problems) from None
        warnings = ["the run refers to a profile or a template in the cluster, so its sizes were not checked"]
    for warning in warnings:
        warn(warning)
