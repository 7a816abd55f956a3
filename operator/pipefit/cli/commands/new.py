"""`pipefit new`. The run is sized once here, so that a wrong step or parameter never reaches Git."""

import json
from typing import Annotated, Literal

from pipefit.api.checks.parsing import parse_spec
from pipefit.api.model import Json
from pipefit.api.problems import Refusal
from pipefit.api.references import NotFound, Reference, References
from pipefit.cli.manifests.files import read_pipeline
from pipefit.cli.manifests.partial import certain_problems
from pipefit.cli.options.flags import flag
from pipefit.cli.options.matrix import Matrix
from pipefit.cli.options.sizes import PipelineFile, Sizes
from pipefit.cli.options.submitting import Settings
from pipefit.cli.terminal import Failure, print_documents, warn
from pipefit.client.cron_workflows import schedules_of, workflow_of
from pipefit.client.submitting.compiling import split_function
from pipefit.client.submitting.manifests import (
    APPLY_BYTES,
    build_manifests,
    made_from,
    name_from,
    samples,
    stem_of,
)
from pipefit.client.submitting.objective import objective_warnings
from pipefit.documents.limits import stored_size
from pipefit.documents.package import read_package
from pipefit.documents.yaml_text import dump_yaml
from pipefit.pipelines.render import render

_CHECK_HELP = "Refuse a run that the operator would reject. Turn off if an overlay completes it."
_KIND_HELP = "What to print. Default: a run, or what the options ask for. schedule converts a CronWorkflow."
_KINDS = {"template": "SizedTemplate", "schedule": "SizedRunSchedule", "sweep": "SizedRunSweep"}

Kind = Literal["run", "template", "schedule", "sweep"]


def command(
    *,
    pipeline: PipelineFile,
    sizes: Sizes,
    name: Annotated[str | None, flag("--name", "NAME", "The run's name. Unset: from the file's.")] = None,
    namespace: Annotated[str | None, flag("-n --namespace", "NAME", "The namespace of both objects.")] = None,
    settings: Settings,
    kind: Annotated[Kind | None, flag("--kind", None, _KIND_HELP)] = None,
    schedule: Annotated[str | None, flag("--schedule", "CRON", "When to run, such as '30 2 * * *'.")] = None,
    time_zone: Annotated[
        str | None, flag("--time-zone", "ZONE", "That of the schedule. Default: UTC.")
    ] = None,
    time_parameter: Annotated[
        str | None, flag("--time-parameter", "NAME", "The parameter that gets each scheduled time.")
    ] = None,
    matrix: Matrix,
    output: Annotated[Literal["yaml", "json"], flag("-o --output", None, "The format.")] = "yaml",
    check: Annotated[bool, flag("--check/--no-check", None, _CHECK_HELP)] = True,
) -> None:
    """Print a SizedRun and its ConfigMap for a pipeline, for Git or for `kubectl apply -f -`.

    The same pipeline and options give the same bytes. It needs no cluster.
    """
    spec = sizes.spec(**settings.fields())
    timing = {"schedule": schedule, "timeZone": time_zone, "scheduledTimeParameter": time_parameter}
    timing = {field: value for field, value in timing.items() if value is not None}
    asked = {*filter(None, (kind, timing and "schedule", matrix != Matrix() and "sweep"))}
    if len(asked) > 1:
        raise Failure(
            f"the options ask for both a {' and a '.join(sorted(map(str, asked)))}; keep those of one"
        )
    chosen, package = str(next(iter(asked), "run")), read_pipeline(pipeline)
    if name is None:
        stem = split_function(pipeline)[0].name
        # A run keeps the file's name whatever that is: under another, GitOps would start it again.
        name = name_from(stem) if chosen == "run" else stem_of(package, stem)
    variants = [matrix.fields() if chosen == "sweep" else timing]
    if chosen == "schedule":
        package, variants = _scheduled(package, timing)
    config_map, run = build_manifests(package, name=name, spec=spec, namespace=namespace)
    objects = [run] if chosen == "run" else []
    for number, fields in enumerate(variants if chosen != "run" else (), 1):
        metadata = run["metadata"] | ({"name": f"{name}-{number}"} if number > 1 else {})
        objects.append(made_from(run | {"metadata": metadata}, _KINDS[chosen], fields))
    if check:
        _check(config_map, objects[0])
    if stored_size(json.dumps(config_map).encode()) > APPLY_BYTES:
        warn("the ConfigMap is too large for client-side apply; use `kubectl apply --server-side`")
    print_documents([config_map, *objects], output)


def _scheduled(package: bytes, timing: Json) -> tuple[bytes, list[Json]]:
    """The pipeline, and the fields of each schedule."""
    documents = read_package(package)
    if len(crons := [one for one in documents if one.get("kind") == "CronWorkflow"]) != 1:
        if "schedule" not in timing:
            raise Failure(
                "the file does not hold one CronWorkflow, so say when to run: --schedule '30 2 * * *'"
            )
        return package, [timing]
    variants = [fields | timing for fields in schedules_of(crons[0])][: 1 if "schedule" in timing else None]
    if len(variants) > 1:
        warn(f"each of its {len(variants)} expressions gets a schedule, and they do not wait for each other")
    return dump_yaml([workflow_of(one) if one is crons[0] else one for one in documents]).encode(), variants


def _check(config_map: Json, manifest: Json) -> None:
    references = References({Reference("ConfigMap", config_map["metadata"]["name"]): config_map})
    warnings: list[str] = []
    for raw, locate in samples(manifest["kind"], manifest["spec"]):
        spec = parse_spec(raw)
        try:
            warnings += render(spec, references, {}, is_template=manifest["kind"] == "SizedTemplate").warnings
        except NotFound:
            if problems := certain_problems(
                spec, references, is_template=manifest["kind"] == "SizedTemplate"
            ):
                raise Refusal(*map(locate, problems)) from None
            warnings += [
                "the run refers to a profile or a template in the cluster, so its sizes were not checked"
            ]
        except Refusal as refusal:
            raise Refusal(*map(locate, refusal.problems)) from None
    warnings += objective_warnings(manifest, lambda spec: render(spec, references, {}))
    for warning in dict.fromkeys(warnings):
        warn(warning)
