"""What the API server checks around a spec, and what YAML changes before it gets there."""

import re
from collections.abc import Iterator

from pipefit.api.checks.resources import is_name
from pipefit.api.model import mapping
from pipefit.api.names import API_VERSION, GROUP, LABEL_LENGTH, STARTER_KINDS
from pipefit.api.problems import FieldPath, quote, spell_path, suggest
from pipefit.api.quantity import quantity_text
from pipefit.api.size import Size
from pipefit.api.spec import SizedRunSpec
from pipefit.cli.manifests.bundle import Finding, Manifest

_KINDS = ("SizedRun", "SizeProfile", "SizeHistory", *STARTER_KINDS)
_FIELDS = ("apiVersion", "kind", "metadata", "spec", "status")
_METADATA_FIELDS = (
    *("name", "generateName", "namespace", "labels", "annotations", "finalizers", "ownerReferences"),
    *("uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"),
    *("deletionTimestamp", "deletionGracePeriodSeconds"),
)
# A version, a code with leading zeros, or a word other than true and false.
_LIKELY_TEXT = re.compile(r"[1-9][0-9]*\.[0-9]+0|0[0-9]+|y|n|yes|no|on|off", re.IGNORECASE)


def is_ours(manifest: Manifest) -> bool:
    """Either field is enough, so that a typo in the other is reported and not passed over."""
    return manifest.text_at("apiVersion").startswith(f"{GROUP}/") or manifest.kind in _KINDS


def starts_runs(manifest: Manifest) -> bool:
    return is_run(manifest) or manifest.kind in STARTER_KINDS


def is_run(manifest: Manifest) -> bool:
    return is_ours(manifest) and manifest.kind not in _KINDS[1:]


def object_findings(manifest: Manifest) -> Iterator[Finding]:
    if (version := manifest.text_at("apiVersion")) != API_VERSION:
        yield manifest.finding(
            ("apiVersion",), f"apiVersion: {quote(version)} will not do; write {API_VERSION}"
        )
    if manifest.kind not in _KINDS:
        advice = suggest(manifest.kind, _KINDS)
        yield manifest.finding(("kind",), f"kind: {quote(manifest.kind)} is not a kind of {GROUP}; {advice}")
    for key in (key for key in manifest.body if key not in _FIELDS):
        in_spec = key in {f.alias for model in (SizedRunSpec, Size) for f in model.model_fields.values()}
        advice = "indent it under spec" if in_spec else suggest(key, _FIELDS)
        yield manifest.finding((key,), f"there is no top-level field {quote(key)}; {advice}")
    yield from _metadata_findings(manifest)
    if manifest.kind in STARTER_KINDS and len(manifest.name) > LABEL_LENGTH:
        message = f"metadata.name: {quote(manifest.name)} has over {LABEL_LENGTH} characters; shorten it"
        yield manifest.finding(("metadata", "name"), message)
    for line, doubt in manifest.document.doubts:
        yield Finding(manifest.file, line, doubt)
    yield from _respelt_parameters(manifest)


def _respelt_parameters(manifest: Manifest) -> Iterator[Finding]:
    values: dict[FieldPath, object] = {
        (*holder, "parameters", name): value
        for holder in (("spec",), ("spec", "template", "spec"))
        for name, value in mapping(manifest.at(*holder, "parameters")).items()
    }
    for name, tried in mapping(manifest.at("spec", "matrix", "parameters")).items():
        listed = enumerate(tried if isinstance(tried, list) else ())
        values |= {("spec", "matrix", "parameters", name, index): value for index, value in listed}
    for path, value in values.items():
        if _LIKELY_TEXT.fullmatch(spelling := manifest.document.place(path).spelling):
            advice = f"YAML reads {spelling} as {quantity_text(value)}; put it in quotes to keep it"
            yield manifest.finding(path, f"{spell_path(path)}: {advice}", is_error=False)


def _metadata_findings(manifest: Manifest) -> Iterator[Finding]:
    metadata = mapping(manifest.at("metadata"))
    if metadata.get("name") is None and not manifest.text_at("metadata", "generateName"):
        yield manifest.finding(("metadata",), "metadata.name: this field is required; add it")
    for key, value in metadata.items():
        path = ("metadata", key)
        if key not in _METADATA_FIELDS:
            advice = suggest(key, _METADATA_FIELDS, most=5)
            yield manifest.finding(path, f"metadata: there is no field {quote(key)}; {advice}")
        elif key in ("name", "namespace") and value is not None and not is_name(key, value):
            advice = "write a Kubernetes name: lower-case letters, digits and '-', in quotes if a number"
            yield manifest.finding(path, f"metadata.{key}: {quote(value)} will not do; {advice}")
        elif key in ("labels", "annotations") and not isinstance(value, dict | None):
            yield manifest.finding(path, f"metadata.{key}: {quote(value)} will not do; write a mapping")
        elif key in ("labels", "annotations") and value:
            for name in (name for name, text in value.items() if not isinstance(text, str | None)):
                message = f"metadata.{key}: the value of {quote(name)} is not text; put it in quotes"
                yield manifest.finding((*path, name), message)
