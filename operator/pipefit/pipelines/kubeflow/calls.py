"""The tree of an IR's tasks, and the values that reach each of them.

Sub-pipelines, loops, conditions and exit handlers are all components that hold a DAG. References are
followed and names are never trusted: a task `train` may well run `comp-train-6`.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from pipefit.api.model import Json
from pipefit.api.problems import quote
from pipefit.documents.limits import MAX_BYTES, MAX_DEPTH
from pipefit.pipelines.json_paths import part
from pipefit.pipelines.kubeflow.schema import unsound
from pipefit.pipelines.typecheck import broken
from pipefit.sizing.compiled_step import LevelNames

MAX_CALLS = 20_000
# Each component is counted once for each call to it, since each call may come to need its own copy.
MAX_EXPANDED_BYTES = 4 * MAX_BYTES

_FIELD_SELECTOR = re.compile(r'parseJson\(string_value\)\["([^"]*)"\]')


@dataclass(frozen=True)
class Known:
    # None is an optional parameter that was not given.
    value: object
    # The run's parameter that supplied it, or that should have.
    parameter: str | None = None


@dataclass(frozen=True)
class Later:
    """An earlier step's output or a loop's item."""

    declared_type: object = None
    # Nothing supplies it, so it never comes.
    is_absent: bool = False


@dataclass(eq=False)
class Call:
    """One task, in one place of the tree. The root is a call too, with the run's parameters as arguments."""

    component_name: str
    component: Json
    key: str = ""
    task: Json = field(default_factory=dict)
    parent: "Call | None" = None
    children: dict[str, "Call"] = field(default_factory=dict)
    arguments: Json = field(default_factory=dict)

    @property
    def executor_label(self) -> str | None:
        return self.component.get("executorLabel") or None

    @property
    def path(self) -> tuple[LevelNames, ...]:
        if self.parent is None:
            return ()
        display_name = part(self.task, "taskInfo").get("name") or self.key
        return (*self.parent.path, tuple(dict.fromkeys((self.key, display_name))))

    @property
    def name(self) -> str:
        return "/".join(place[0] for place in self.path)

    def leaves(self) -> Iterator["Call"]:
        for child in self.children.values():
            yield from [child] if child.executor_label else child.leaves()

    def input(self, name: str) -> Known | Later:
        definition = part(self.component, "inputDefinitions", "parameters").get(name)
        later = Later(definition and definition.get("parameterType"))
        if name in self.arguments:
            return Known(self.arguments[name], name)
        if part(self.task, "parameterIterator").get("itemInput") == name:
            return later
        if (source := part(self.task, "inputs", "parameters").get(name)) is not None:
            return self.resolve(source)
        if definition is None:
            return Later(is_absent=True)
        default = definition.get("defaultValue")
        return Known(default, name if default is None and self.parent is None else None)

    def resolve(self, source: Json) -> Known | Later:
        """What an input specification of this task stands for."""
        found = self._resolve_whole(source)
        if not (selector := source.get("parameterExpressionSelector")):
            return found
        match = _FIELD_SELECTOR.fullmatch(selector)
        if match and isinstance(found, Known) and isinstance(found.value, dict) and match[1] in found.value:
            return Known(found.value[match[1]], found.parameter)
        return Later()

    def _resolve_whole(self, source: Json) -> Known | Later:
        if self.parent and (name := source.get("componentInputParameter")):
            return self.parent.input(name)
        if self.parent and (output := source.get("taskOutputParameter")):
            producer = self.parent.children.get(output.get("producerTask"))
            outputs = part(producer.component, "outputDefinitions", "parameters") if producer else {}
            return Later(outputs.get(output.get("outputParameterKey"), {}).get("parameterType"))
        constant = part(source, "runtimeValue").get("constant")
        is_placeholder = isinstance(constant, str) and "{{$" in constant
        return Later() if constant is None or is_placeholder else Known(constant)


def build_calls(ir: Json, pod_settings: Json, parameters: Json) -> Call:
    root = Call("", part(ir, "root"), arguments=parameters)
    if not part(root.component, "dag", "tasks"):
        raise unsound("its root has no tasks")
    _Walk(ir, pod_settings).expand(root, ())
    return root


class _Walk:
    def __init__(self, ir: Json, pod_settings: Json) -> None:
        self._components = part(ir, "components")
        self._executors = part(ir, "deploymentSpec", "executors")
        self._pod_settings = pod_settings
        self._sizes: dict[str, int] = {}
        self._calls = 0
        self._bytes = 0

    def expand(self, call: Call, within: tuple[str, ...]) -> None:
        for key, task in part(call.component, "dag", "tasks").items():
            name = part(task, "componentRef").get("name") or ""
            if name not in self._components:
                raise unsound(f"task {quote(key)} runs the component {quote(name)}, which it lacks")
            if name in within:
                raise unsound(f"the component {quote(name)} contains itself")
            child = call.children[key] = Call(name, self._components[name], key, task, call)
            label = child.executor_label
            if label and label not in self._executors:
                raise unsound(f"task {quote(key)} runs the executor {quote(label)}, which it lacks")
            if not label and child.component.get("dag") is None:
                raise unsound(f"the component {quote(name)} has neither an executor nor tasks")
            self._count(child, len(within))
            if not label:
                self.expand(child, (*within, name))

    def _count(self, call: Call, depth: int) -> None:
        if call.component_name not in self._sizes:
            label = call.executor_label or ""
            parts = (call.component, self._executors.get(label), self._pod_settings.get(label))
            self._sizes[call.component_name] = len(json.dumps(parts))
        self._calls += 1
        self._bytes += self._sizes[call.component_name]
        if self._calls > MAX_CALLS or self._bytes > MAX_EXPANDED_BYTES or depth >= MAX_DEPTH:
            raise broken(
                f"with its sub-pipelines written out, the pipeline has more than {MAX_CALLS:,} tasks, "
                f"{MAX_DEPTH} levels or {MAX_EXPANDED_BYTES // 2**20} MiB; split it, or use a loop"
            )
