"""Creates a run or a sweep together with a ConfigMap of its own, which goes when that is deleted.

The ConfigMap comes first, so that the operator never finds it missing. Its owner can only be set once the run
exists, so it is removed again if the run could not be created.
"""

import json
import os
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from pipefit.api.checks.parsing import parse_spec
from pipefit.api.edits import edited
from pipefit.api.model import Json
from pipefit.api.names import API_VERSION
from pipefit.api.problems import Problem, Refusal
from pipefit.api.reasons import Reason
from pipefit.api.references import NotFound, Reference, References
from pipefit.client.cluster import Cluster
from pipefit.client.edits import as_json
from pipefit.client.errors import ClusterError, ClusterWarning, ConflictError, NotFoundError, UnreachableError
from pipefit.client.rendering import Preview, preview, render_in
from pipefit.client.submitting.compiling import compile_file, compile_function, is_python, split_function
from pipefit.client.submitting.manifests import build_manifests, name_from, samples, stem_of, unique_name
from pipefit.client.submitting.objective import objective_warnings
from pipefit.client.submitting.sources import source_of
from pipefit.pipelines.rendered import Rendered


def read_source(pipeline: object) -> tuple[bytes | Json, str]:
    """A package or a `spec.pipeline`, and a stem for the run's name."""
    # Hera's `to_dict()` and `to_yaml()`, and a file that the caller has read.
    if isinstance(pipeline, Mapping) and pipeline.keys() & {"kind", "pipelineInfo"}:
        pipeline = json.dumps(as_json({"pipeline": pipeline})["pipeline"]).encode()
    elif isinstance(pipeline, str) and ("\n" in pipeline or pipeline.startswith('{"')):
        pipeline = pipeline.encode(errors="replace")
    if isinstance(pipeline, bytes):
        return pipeline, stem_of(pipeline)
    if isinstance(pipeline, Mapping):
        names = (source.get("name") for source in pipeline.values() if isinstance(source, Mapping))
        inline = str(pipeline.get("inline") or "").encode(errors="replace")
        return dict(pipeline), stem_of(inline) if inline else name_from(str(next(names, "")))
    if not isinstance(pipeline, str | os.PathLike):
        return compile_function(pipeline), name_from(str(getattr(pipeline, "name", "pipeline")))
    path = Path(pipeline).expanduser()
    package = compile_file(path) if is_python(path) else path.read_bytes()
    return package, stem_of(package, split_function(path)[0].name)


def manifests_for(
    cluster: Cluster,
    pipeline: object = None,
    from_: str | None = None,
    *,
    name: str | None,
    spec: Json,
    labels: Mapping[str, str] | None,
) -> tuple[Json | None, Json]:
    """As `prepare`, from the arguments of `Client.submit`."""
    if (pipeline is None) == (from_ is None):
        raise Refusal(Problem(Reason.INVALID_SPEC, "pass either a pipeline or from_", ("spec", "pipeline")))
    if from_ is not None:
        pipeline, inherited = source_of(cluster, from_)
        spec = edited(inherited, spec)
    source, stem = read_source(pipeline)
    return prepare(
        source, name or unique_name(name_from(from_.partition("/")[2]) if from_ else stem), spec, labels
    )


def prepare(
    source: bytes | Json, name: str, spec: Json, labels: Mapping[str, str] | None
) -> tuple[Json | None, Json]:
    """The ConfigMap, if the pipeline needs one, and the run."""
    config_map: Json | None = None
    if isinstance(source, bytes):
        config_map, run = build_manifests(
            source, name=name, spec=spec, config_map_stem=unique_name(name[:200])
        )
        # The operator does not notice edits for a running attempt, and a rerun should run the same pipeline.
        config_map["immutable"] = True
    else:
        spec = spec | {"pipeline": source}
        parse_spec(spec)
        run = {"apiVersion": API_VERSION, "kind": "SizedRun", "metadata": {"name": name}, "spec": spec}
    if labels:
        run["metadata"]["labels"] = {key: str(value) for key, value in labels.items()}
    return config_map, run


def with_pipeline(pipeline: object, name: str, spec: Json) -> tuple[Json | None, Json]:
    """The ConfigMap, if one is needed, and the spec with this pipeline. None keeps the spec's own."""
    if pipeline is None:
        return None, spec
    config_map, run = prepare(read_source(pipeline)[0], name, spec, None)
    return config_map, run["spec"]


def check(cluster: Cluster, spec: Json, config_map: Json | None = None, namespace: str | None = None) -> None:
    """Raise what the operator would reject the run for. What cannot be read from here is left to it."""
    with as_far_as_readable():
        render_and_warn(cluster, spec, config_map, namespace)


def check_object(cluster: Cluster, manifest: Json, config_map: Json | None = None) -> None:
    """Likewise for a schedule or a sweep."""
    # Each sample costs requests to the API server.
    for spec, locate in samples(manifest["kind"], manifest["spec"], most=1):
        try:
            check(cluster, spec, config_map, manifest["metadata"].get("namespace"))
        except Refusal as refusal:
            raise Refusal(*map(locate, refusal.problems)) from None
    namespace, references = (
        manifest["metadata"].get("namespace") or cluster.namespace,
        _references_with(config_map),
    )
    with suppress(ClusterError):
        for text in objective_warnings(
            manifest, lambda spec: render_in(cluster, namespace, spec, references)
        ):
            warnings.warn(text, ClusterWarning, stacklevel=3)


def render_and_warn(
    cluster: Cluster, spec: Json, config_map: Json | None, namespace: str | None
) -> tuple[Rendered, str]:
    """As `render_in`, and passes its warnings on."""
    rendered, digest = render_in(
        cluster, namespace or cluster.namespace, parse_spec(spec), _references_with(config_map)
    )
    for caution in rendered.warnings:
        warnings.warn(caution, ClusterWarning, stacklevel=4)
    return rendered, digest


@contextmanager
def as_far_as_readable() -> Iterator[None]:
    """Gives a check up where it needs what cannot be read from here."""
    try:
        with suppress(ClusterError):
            yield
    except NotFound as absent:
        warnings.warn(f"the run will wait: {absent}", ClusterWarning, stacklevel=4)


def dry_run(cluster: Cluster, config_map: Json | None, run: Json, executor_resources: Json | None) -> Preview:
    """What the API server and the operator would say to `create`."""
    _create_run(cluster, run, dry_run=True)
    return preview(cluster, parse_spec(run["spec"]), _references_with(config_map), executor_resources)


def _references_with(config_map: Json | None) -> References:
    objects = {Reference("ConfigMap", config_map["metadata"]["name"]): config_map} if config_map else {}
    return References(objects, complete=False)


def create(cluster: Cluster, config_map: Json | None, run: Json) -> Json:
    if config_map is None:
        return _create_run(cluster, run)
    # Finds a missing CRD, permission or free name before anything is written.
    _create_run(cluster, run, dry_run=True)
    path = cluster.path("ConfigMap", config_map["metadata"]["name"])
    try:
        cluster.request("POST", cluster.path("ConfigMap"), config_map)
        created = _create_run(cluster, run)
        _adopt(cluster, path, created)
    except BaseException:
        with suppress(ClusterError):
            _adopt_or_delete(cluster, path, run)
        raise
    return created


def _create_run(cluster: Cluster, run: Json, dry_run: bool = False) -> Json:
    query = {"dryRun": "All" if dry_run else None, "fieldValidation": "Strict"}
    try:
        return cluster.request("POST", cluster.path(run["kind"]), run, query)
    except ConflictError:
        noun, other_way = ("run", "rerun it") if run["kind"] == "SizedRun" else ("sweep", "edit it")
        exists = f"{noun} {run['metadata']['name']} already exists in namespace {cluster.namespace}"
        message = f"{exists}; choose another name, or {other_way}"
        raise ConflictError(message, 409) from None


def add_config_map(cluster: Cluster, config_map: Json, run: Json) -> None:
    """For a run that exists, and so can own it from the start."""
    path = cluster.path("ConfigMap", namespace=run["metadata"]["namespace"])
    cluster.request("POST", path, config_map | {"metadata": config_map["metadata"] | _owned_by(run)})


def _owned_by(run: Json) -> Json:
    identity = {field: run["metadata"][field] for field in ("name", "uid")}
    return {"ownerReferences": [{"apiVersion": API_VERSION, "kind": run.get("kind", "SizedRun"), **identity}]}


def _adopt(cluster: Cluster, path: str, run: Json) -> None:
    name, patch = run["metadata"]["name"], {"metadata": _owned_by(run)}
    try:
        try:
            cluster.request("PATCH", path, patch)
        except UnreachableError:
            cluster.request("PATCH", path, patch)
    except ClusterError as error:
        config_map = path.rpartition("/")[2]
        message = f"ConfigMap {config_map} will outlast run {name}, so delete it with the run: {error}"
        warnings.warn(message, ClusterWarning, stacklevel=2)


def _adopt_or_delete(cluster: Cluster, path: str, run: Json) -> None:
    """After an interruption or a lost answer the run may exist all the same, and then needs its ConfigMap."""
    try:
        found = cluster.get(cluster.path(run["kind"], run["metadata"]["name"]))
    except NotFoundError:
        found = None
    sources = [one["spec"].get("template", one)["spec"]["pipeline"] for one in (run, found) if one]
    if found and sources[0] == sources[1]:
        _adopt(cluster, path, found)
    else:
        cluster.request("DELETE", path)
