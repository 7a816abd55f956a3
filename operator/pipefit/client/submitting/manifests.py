"""A SizedRun and the ConfigMap that holds its pipeline: what `new` prints and `Client.submit` creates.

The ConfigMap's name ends in a digest of the pipeline. Editing a referenced object starts no attempt, so a
recompiled pipeline has to change the reference; an unchanged one gives the same bytes and no diff in Git.
"""

import base64
import gzip
import hashlib
import io
import json
import re
import secrets
import time

from pipefit.api.checks.parsing import parse_spec
from pipefit.api.checks.resources import is_name
from pipefit.api.model import Json
from pipefit.api.names import API_VERSION, LABEL_LENGTH, STARTER_KINDS
from pipefit.api.problems import Problem, Refusal, quote
from pipefit.api.reasons import Reason
from pipefit.api.starting.runs import Sample, sample_of, samples_of
from pipefit.api.starting.schedule import parse_schedule
from pipefit.api.starting.sweep import MAX_SIZES, parse_sweep
from pipefit.api.starting.template import parse_template
from pipefit.documents.encoding import decode_text
from pipefit.documents.limits import stored_size
from pipefit.documents.package import package_files, read_package
from pipefit.documents.yaml_text import dump_yaml
from pipefit.pipelines.json_paths import value_at

# `kubectl apply` keeps a copy of each object in an annotation, and annotations hold no more than this.
APPLY_BYTES = 262_144
_CONFIG_MAP_BYTES = 2**20
_COMPRESS_ABOVE = APPLY_BYTES // 2
_NAME_LENGTH = 253
_DIGEST_LENGTH = 10
# Without vowels, as Kubernetes does it, so that no name spells a word.
_SUFFIX_LETTERS = "bcdfghjklmnpqrstvwxz2456789"
_SUFFIX_LENGTH = 7


def build_manifests(
    package: bytes, *, name: str, spec: Json, namespace: str | None = None, config_map_stem: str | None = None
) -> tuple[Json, Json]:
    """`spec` is the run's, less `pipeline`. Runs that give the same stem share one ConfigMap per pipeline."""
    for field, given in (("name", name), ("namespace", namespace)):
        if given is not None and not is_name(field, given):
            message = f"{quote(given)} is not a Kubernetes name; did you mean {name_from(given)}?"
            raise Refusal(Problem(Reason.INVALID_SPEC, message, ("metadata", field)))
    text = _pipeline_text(package)
    stem = (config_map_stem or name)[: _NAME_LENGTH - _DIGEST_LENGTH - 1].rstrip("-.")
    config_map_name = f"{stem}-{hashlib.sha256(text.encode()).hexdigest()[:_DIGEST_LENGTH]}"
    spec = {"pipeline": {"configMapRef": {"name": config_map_name}}} | {
        field: value for field, value in spec.items() if field != "pipeline"
    }
    parse_spec(spec)
    scope = {"namespace": namespace} if namespace else {}
    return (
        {
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {"name": config_map_name, **scope},
            **_data(text),
        },
        {"apiVersion": API_VERSION, "kind": "SizedRun", "metadata": {"name": name, **scope}, "spec": spec},
    )


def made_from(run: Json, kind: str, fields: Json) -> Json:
    """The manifest of a starter whose runs are like this one. Raises Refusal."""
    if len(name := run["metadata"]["name"]) > LABEL_LENGTH:
        message = f"{quote(name)} has over {LABEL_LENGTH} characters; shorten it"
        raise Refusal(Problem(Reason.INVALID_SPEC, message, ("metadata", "name")))
    labels = run["metadata"].get("labels")
    template = ({"metadata": {"labels": labels}} if labels else {}) | {"spec": run["spec"]}
    spec = run["spec"] if kind == "SizedTemplate" else fields | {"template": template}
    samples(kind, spec, most=1)
    return run | {"kind": kind, "spec": spec}


def samples(kind: str, spec: Json, most: int = MAX_SIZES) -> list[Sample]:
    """Runs that stand for all that it would start, trying `most` values of a parameter. Raises Refusal."""
    if kind == "SizedRunSweep":
        return samples_of(parse_sweep(spec), most)
    if kind == "SizedRunSchedule":
        return [sample_of(parse_schedule(spec), time.time())]
    if kind == "SizedTemplate":
        parse_template(spec)
        spec = {field: value for field, value in spec.items() if field != "updatePolicy"}
    return [Sample(spec, lambda problem: problem)]


def stem_of(package: bytes, file: str = "") -> str:
    """The file's name, or the pipeline's own where that says nothing."""
    if (stem := name_from(file)) != "pipeline":
        return stem
    # A Workflow goes before the templates that it refers to.
    documents = sorted(read_package(package), key=lambda one: str(one.get("kind")).endswith("Template"))
    places = (("pipelineInfo", "name"), ("metadata", "generateName"), ("metadata", "name"))
    names = (value_at(document, *place) for document in documents for place in places)
    return name_from(str(next(filter(None, names), "")))


def name_from(text: str) -> str:
    """An object's name from a file's or a pipeline's: `My_Pipeline.tar.gz` gives `my-pipeline`."""
    stem = re.sub(r"(\.(ya?ml|json|py|tar|t?gz|zip))+$", "", text.lower())
    return re.sub(r"[^a-z0-9]+", "-", stem).strip("-")[:52].rstrip("-") or "pipeline"


def _pipeline_text(package: bytes) -> str:
    """Comments are kept. An archive's timestamps and the editor's encoding and line ends are not."""
    documents = read_package(package)
    if kind := next(
        (one["kind"] for one in documents if one.get("kind") in ("SizedRun", *STARTER_KINDS)), None
    ):
        message = f"this holds a {kind} already; give the compiled pipeline, or use `kubectl apply` on this"
        raise Refusal(Problem(Reason.INVALID_PIPELINE, message))
    files = package_files(package)
    if len(files) > 1:
        return dump_yaml(documents)
    return re.sub(r"\r\n?", "\n", decode_text(files[0][1]))


def _data(text: str) -> Json:
    if stored_size(json.dumps(text).encode()) <= _COMPRESS_ABOVE:
        return {"data": {"pipeline.yaml": text}}
    packed = io.BytesIO()
    with gzip.GzipFile(fileobj=packed, mode="wb", mtime=0) as stream:
        stream.write(text.encode())
    if packed.tell() > _CONFIG_MAP_BYTES:
        message = (
            f"the pipeline is {packed.tell():,} bytes when compressed, and a ConfigMap holds "
            f"{_CONFIG_MAP_BYTES:,}; move embedded data into an image or an artifact"
        )
        raise Refusal(Problem(Reason.INVALID_PIPELINE, message, ("spec", "pipeline")))
    return {"binaryData": {"pipeline.yaml.gz": base64.b64encode(packed.getvalue()).decode()}}


def unique_name(stem: str) -> str:
    return f"{stem.rstrip('-.')}-{''.join(secrets.choice(_SUFFIX_LETTERS) for _ in range(_SUFFIX_LENGTH))}"
