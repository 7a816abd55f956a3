"""The run's parameters, as a Workflow's arguments."""

import re
from collections.abc import Mapping

import orjson

from pipefit.api.model import Json, mapping, mappings
from pipefit.api.problems import Problem, quote, suggest
from pipefit.api.reasons import Reason
from pipefit.pipelines.argo.language.placeholders import UNKNOWN, Origin, Value, trace
from pipefit.pipelines.argo.read.calls import CallTree
from pipefit.pipelines.json_paths import listed, part
from pipefit.pipelines.typecheck import broken
from pipefit.sizing.findings import Findings
from pipefit.sizing.parameters import check_names, parameter_text

_GLOBAL = "workflow.parameters."
_MAX_CHAIN = 8
_STORES = ("s3", "gcs", "oss", "azure", "hdfs", "git", "http", "artifactory", "raw", "plugin")
_USE = re.compile(
    rb"""workflow(?:\.parameters|\[\\?['"]parameters\\?['"]\])(?:\.|\[\\?['"])([\w-]+)( *\}\})?"""
)


def with_arguments(spec: Json, given: Mapping[str, str]) -> Json:
    """Argo does not read a `default` here, although its CRD has the field, so that becomes the value."""
    parameters = []
    for declared in listed(part(spec, "arguments"), "parameters"):
        if declared.get("name") in given:
            declared = {k: v for k, v in declared.items() if k != "valueFrom"}
            declared["value"] = given[declared["name"]]
        elif not _has_value(declared) and declared.get("default") is not None:
            declared = declared | {"value": parameter_text(declared["default"])}
        parameters.append(declared)
    names = {declared.get("name") for declared in parameters}
    parameters += [{"name": name, "value": given[name]} for name in sorted(given) if name not in names]
    return spec | {"arguments": part(spec, "arguments") | {"parameters": parameters}} if parameters else spec


class Arguments:
    def __init__(self, spec: Json, given: Mapping[str, str], *, are_open: bool = False) -> None:
        """`are_open` says that whoever submits the Workflow may give any of them another value."""
        self._declared = _by_name(part(spec, "arguments"))
        self._given, self._are_open = given, are_open
        self._values: dict[str, Value] = {}

    @property
    def untraced(self) -> frozenset[str]:
        """The run's parameters that nothing has looked up."""
        return frozenset(self._given.keys() - self._values.keys())

    def lookup(self, variable: str, depth: int = 0) -> Value:
        """UNKNOWN itself is the answer only for what is no argument at all."""
        name = variable.removeprefix(_GLOBAL)
        if name != variable and self._are_open:
            return Value(None)
        if name == variable or name not in self._declared:
            return UNKNOWN
        if name not in self._values:
            # What it is while it is traced, in case it refers to itself.
            self._values[name] = Value(None)
            self._values[name] = self._traced(name, depth)
        return self._values[name]

    def _traced(self, name: str, depth: int) -> Value:
        if name in self._given:
            return Value(self._given[name], (Origin(name, self._given[name]),))
        if depth == _MAX_CHAIN:
            raise broken(f"its arguments refer to each other over {_MAX_CHAIN} times in a row; shorten that")
        if (written := self._declared[name].get("value")) is None:
            return Value(None)
        return trace(parameter_text(written), lambda inner: self.lookup(inner, depth + 1))


def parameter_problems(
    compiled: Json, tree: CallTree, given: Mapping[str, str], *, are_open: bool
) -> list[Problem]:
    """Beside its arguments, a pipeline takes its entrypoint's inputs and the parameters that it only uses."""
    inputs = _by_name(part(tree.entry.merged, "inputs"))
    arguments = _by_name(part(compiled, "arguments"))
    # Argo checks even the templates that nothing calls.
    texts = [orjson.dumps(compiled), *tree.texts.values()]
    uses = {use for text in texts for use in _uses(text)}
    required = {name for name, is_plain in uses if is_plain and name != "json"} - arguments.keys()
    for name, declared in (inputs | arguments).items():
        if not _has_value(declared) and declared.get("default") is None:
            required.add(name)
    problems = check_names(
        given, {*inputs, *arguments, *(name for name, _ in uses)}, () if are_open else sorted(required)
    )
    for name, text in given.items():
        choices = [parameter_text(c) for c in (inputs | arguments).get(name, {}).get("enum") or ()]
        # Looking it up notes that the value has decided something.
        if choices and (tree.root.lookup(_GLOBAL + name).text or text) not in choices:
            message = f"{quote(text)} is not among the values that it allows; {suggest(text, choices)}"
            problems.append(Problem(Reason.INVALID_PARAMETER, message, ("spec", "parameters", name)))
    return problems


def default_parameters(tree: CallTree, given: Mapping[str, str]) -> dict[str, str]:
    """The values that are known now, of the parameters that the run leaves alone."""
    written = {}
    for holder in (part(tree.entry.merged, "inputs"), part(tree.root.template, "arguments")):
        for name, declared in _by_name(holder).items():
            written[name] = (
                None if declared.get("valueFrom") else declared.get("value", declared.get("default"))
            )
    return {
        name: trace(parameter_text(value), tree.root.lookup).text or parameter_text(value)
        for name, value in written.items()
        if value is not None and name not in given
    }


def _uses(text: bytes) -> list[tuple[str, bool]]:
    """Each parameter that is used, and whether by a plain placeholder. An expression may do without it."""
    return [
        (
            use[1].decode(),
            bool(use[2]) and text[max(use.start() - 8, 0) : use.start()].rstrip().endswith(b"{{"),
        )
        for use in _USE.finditer(text)
    ]


def _by_name(holder: Json) -> dict[str, Json]:
    return {declared["name"]: declared for declared in listed(holder, "parameters") if declared.get("name")}


def _has_value(parameter: Json) -> bool:
    return parameter.get("value") is not None or bool(parameter.get("valueFrom"))


def check_input_artifacts(tree: CallTree, findings: Findings) -> None:
    for call in tree.calls:
        if not (call.site and (inputs := mappings(part(call.merged, "inputs").get("artifacts")))):
            continue
        holder = tree.root.template if call.site.takes_workflow_arguments else call.site.holder
        given = [one.get("name") for one in mappings(mapping(holder.get("arguments")).get("artifacts"))]
        for artifact in inputs:
            if not (
                artifact.get("optional") or artifact.get("name") in given or any(map(artifact.get, _STORES))
            ):
                fix = "the Workflow's" if holder is tree.root.template else f"{quote(call.site.label)} under"
                message = (
                    f"template {quote(call.template_name)} needs the artifact {quote(artifact.get('name'))}, "
                    f"which a run cannot supply; add it to {fix} arguments.artifacts, or make it optional"
                )
                findings.refuse(Problem(Reason.INVALID_PIPELINE, message, (), call.template_name))
