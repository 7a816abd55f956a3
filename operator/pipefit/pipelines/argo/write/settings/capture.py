"""Makes Argo report small output files as values.

Argo keeps an output artifact in an object store, and only its location in the Workflow. An output parameter
on the same path makes the executor report the content too, so the operator never needs the store's
credentials. The parameter has a default, because without one a missing file fails the step.
"""

import json
import re
from collections.abc import Iterator, Sequence

from pipefit.api.model import Json, mapping, mappings
from pipefit.api.problems import Problem, Refusal, quote, suggest
from pipefit.api.reasons import Reason
from pipefit.pipelines.argo.read.sites import with_inline_templates
from pipefit.pipelines.json_paths import listed, part

METRICS = "mlpipeline-metrics"
# The value of a captured file that the step did not write. An empty file is a value like any other.
NOT_WRITTEN = "(pipefit: the step did not write this file)"

# Older compilers declare these for every step, and count on KFP's server to make them optional.
_OPTIONAL_IN_KUBEFLOW = (METRICS, "mlpipeline-ui-metadata")
_COMPONENT_SPEC = "pipelines.kubeflow.org/component_spec"
_SMALL_TYPES = frozenset({"integer", "int", "float", "double", "boolean", "bool"})


def add_captures(workflow: Json, names: Sequence[str]) -> list[str]:
    """Capture KFP v1's metrics, its numeric and boolean outputs, and `names`. Returns warnings."""
    templates = [
        template
        for template in with_inline_templates(listed(part(workflow, "spec"), "templates"))
        if template.get("outputs") and template.keys() & {"container", "script", "containerSet"}
    ]
    _check_names(templates, names)
    wanted = [
        (template, artifact) for template in templates for artifact in _files_to_capture(template, set(names))
    ]
    text = json.dumps(workflow) if wanted else ""
    consumed = set(re.findall(r"outputs\.artifacts(?:\.|\[\\?['\"])([\w-]+)", text))
    for template, artifact in wanted:
        source = {"path": artifact["path"], "default": NOT_WRITTEN}
        parameter = {"name": artifact["name"], "valueFrom": source}
        template["outputs"]["parameters"] = [*_outputs(template, "parameters"), parameter]
        # Where a later step reads the artifact, failing early is what the pipeline's author chose.
        if artifact["name"] not in consumed:
            artifact["optional"] = True
    for template in templates:
        for artifact in _outputs(template, "artifacts"):
            if artifact["name"] in _OPTIONAL_IN_KUBEFLOW:
                artifact["optional"] = True
    if re.search(r"\.outputs\.parameters\s*}}", text):
        return ["captured files also appear where the pipeline gathers all of a loop's outputs.parameters"]
    return []


def _check_names(templates: list[Json], names: Sequence[str]) -> None:
    if not names:
        return
    outputs = [
        (template, output)
        for template in templates
        for output in (*_outputs(template, "parameters"), *_files(template))
    ]
    known = {spelling for template, output in outputs for spelling in _spellings(template, output)}
    offered = {output["name"].removeprefix(f"{template.get('name')}-") for template, output in outputs}
    problems = [
        Problem(
            Reason.INVALID_SPEC,
            f"no step has an output file named {quote(name)}; {suggest(name, offered)}",
            ("spec", "capture", index),
        )
        for index, name in enumerate(names)
        if name not in known
    ]
    if problems:
        raise Refusal(*problems)


def _files_to_capture(template: Json, names: set[str]) -> Iterator[Json]:
    reported = {parameter["name"] for parameter in _outputs(template, "parameters")}
    files = [artifact for artifact in _files(template) if artifact["name"] not in reported]
    wanted = names | {METRICS} | _small_outputs(template) if files else set()
    return (artifact for artifact in files if wanted & _spellings(template, artifact))


def _spellings(template: Json, output: Json) -> set[str]:
    """KFP v1 puts the step's name before an output's: `load-path` is also `path` and `load/path`."""
    name, step = output["name"], template.get("name", "")
    short = name.removeprefix(f"{step}-")
    return {name, short, f"{step}/{name}", f"{step}/{short}"}


def _small_outputs(template: Json) -> set[str]:
    """The outputs that a KFP v1 component declares as numbers or booleans, as its compiler spells them."""
    annotations = part(template, "metadata", "annotations")
    try:
        component = mapping(json.loads(annotations.get(_COMPONENT_SPEC, "{}")))
    except (ValueError, TypeError, RecursionError):
        return set()
    declared = [
        re.sub(r"[^A-Za-z0-9_]+", "-", str(output.get("name"))).strip("-")
        for output in mappings(component.get("outputs"))
        if str(output.get("type")).lower() in _SMALL_TYPES
    ]
    # By path too, since a template that sizing cloned is no longer named like its outputs.
    paths = {f"/tmp/outputs/{name}/data" for name in declared}
    return {*declared, *(file["name"] for file in _files(template) if file["path"] in paths)}


def _files(template: Json) -> list[Json]:
    return [output for output in _outputs(template, "artifacts") if isinstance(output.get("path"), str)]


def _outputs(template: Json, kind: str) -> list[Json]:
    outputs = mappings(mapping(template.get("outputs")).get(kind))
    return [output for output in outputs if isinstance(output.get("name"), str)]
