"""Telling what a pipeline's author has changed from what Argo has added to a live spec.

Argo merges its controller's defaults into a Workflow's spec, and fills in placeholders in its arguments. So a
Workflow carries digests of those parts as they were submitted. One without them is taken to be unchanged.
"""

from pipefit.api.definition import short_digest
from pipefit.api.model import Json
from pipefit.api.names import GROUP
from pipefit.pipelines.argo.language.merging import lay_over
from pipefit.pipelines.json_paths import listed, part
from pipefit.pipelines.rendered import Rendered
from pipefit.revisions.calls import Pipeline, joined_spec

_ANNOTATION = f"{GROUP}/authored"
_FOR_EVERY_POD = ("templateDefaults", "podSpecPatch")


def authored_annotation(rendered: Rendered) -> dict[str, str]:
    spec = joined_spec(rendered.documents[0]["spec"], rendered.libraries)
    return {_ANNOTATION: " ".join(_digests(spec).values())}


def as_argo_would_store(spec: Json, live: Pipeline, metadata: Json, referenced: Json) -> Pipeline:
    """A new spec for the Workflow with this metadata, with what Argo has added to the live one."""
    noted = part(metadata, "annotations").get(_ANNOTATION)
    unchanged = {name for name, digest in _digests(spec).items() if noted is None or digest in noted}
    shared = ("volumes", "retryStrategy", *(_FOR_EVERY_POD if "" in unchanged else ()))
    layers = ({name: one[name] for name in shared if one.get(name)} for one in (live.spec, spec))
    new = Pipeline(metadata, spec | lay_over(*layers) | _arguments(live, spec), live.referenced | referenced)
    new.variables |= {name: live.variables[name] for name in unchanged & live.variables.keys()}
    return new


def _arguments(live: Pipeline, spec: Json) -> Json:
    """One that is given replaces the live one whole, even with an empty value."""
    arguments = {}
    for kind in ("parameters", "artifacts"):
        by_name = {one.get("name"): one for one in listed(live.arguments, kind)}
        for one in listed(part(spec, "arguments"), kind):
            if one.keys() - {"name", "description", "enum"} or one.get("name") not in by_name:
                by_name[one.get("name")] = one
        arguments[kind] = list(by_name.values())
    return {"arguments": arguments}


def _digests(spec: Json) -> dict[str, str]:
    """By name, of each variable that holds a placeholder. The key "" has that of `_FOR_EVERY_POD`."""
    variables = Pipeline({}, spec, {}).variables
    parts: Json = {name: text for name, text in variables.items() if "{{" in text}
    parts[""] = [spec.get(name) for name in _FOR_EVERY_POD]
    return {name: short_digest([name, value]) for name, value in parts.items()}
