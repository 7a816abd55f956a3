"""What decides a step's result, in a form that two versions of a pipeline can be compared by.

Left out are its size, where and how patiently it runs, and what Argo adds when it stores a Workflow. A value
that is known only at run time stands for itself: it is the same if the steps before are kept.
"""

import re
from contextlib import suppress
from typing import Any

import orjson

from pipefit.api.model import Json
from pipefit.documents.limits import Unreadable
from pipefit.pipelines.argo.language.merging import join_patches, named, with_defaults
from pipefit.pipelines.argo.language.patches import read_patch
from pipefit.pipelines.argo.language.placeholders import UNKNOWN
from pipefit.pipelines.argo.read.workloads import Launch
from pipefit.pipelines.argo.write.settings.capture import NOT_WRITTEN
from pipefit.pipelines.argo.write.settings.counters import own_parameters
from pipefit.pipelines.json_paths import listed, part
from pipefit.revisions.calls import Call, Pipeline
from pipefit.sizing.compiled_step import is_shared_memory_path
from pipefit.sizing.rules.gpus import hides_gpus

_WORK = ("container", "script", "containerSet", "resource", "data", "http", "plugin", "suspend", "daemon")
_WORK += ("sidecars", "initContainers")  # type: ignore[assignment]
_TRIGGER = ("when", "withItems", "withParam", "withSequence", "depends", "dependencies", "expression")
_NO_PART = frozenset({"resources", "retryStrategy", "optional", "imagePullPolicy", "description"})
_USERS_DATA = ("withItems", "plugin")
_KEY = r"""(?:\.|\[\\?['"])([\w-]+)(?:\\?['"]\])?"""
_MENTION = re.compile(rf"\b(workflow|inputs){_KEY}(?:{_KEY})?")


class Definitions:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._known: dict[tuple[Call, str], object] = {}

    def trigger(self, call: Call) -> object:
        """When the call is made, and for which items."""
        assert call.site and call.caller
        if (key := (call, "trigger")) not in self._known:
            row = call.site.address[:2] if call.site.address[:1] == ("steps",) else None
            written = {name: call.site.holder.get(name) for name in _TRIGGER}
            self._known[key] = row, self._meaning(written, call.caller)
        return self._known[key]

    def work(self, call: Call) -> object:
        """What it does, with the inputs that it uses. For a group, only what it hands on."""
        if (call, "") not in self._known:
            spec = self._pipeline.spec
            template = with_defaults(call.template, part(spec, "templateDefaults"))
            work = {name: template.get(name) for name in _WORK}
            work["resource"] = _without_sizes(part(template, "resource"), self._pipeline)
            work["outputs"] = [
                [
                    one
                    for one in own_parameters(template)
                    if part(one, "valueFrom").get("default") != NOT_WRITTEN
                ],
                listed(part(template, "outputs"), "artifacts"),
            ]
            if not template.keys() & {"dag", "steps"}:
                work |= _pod_parts(spec, template)
                files = listed(part(template, "inputs"), "artifacts")
                work["files"] = [repr(self._input(call, "artifacts", one["name"])) for one in files]
            self._known[call, ""] = self._meaning(work, call)
        return self._known[call, ""]

    def _meaning(self, written: object, call: Call) -> object:
        """The text, and the meaning of each parameter and input that it mentions."""
        text = orjson.dumps(self._plain(written), option=orjson.OPT_SORT_KEYS).decode()
        values: list[object] = []
        for owner, kind, name in sorted(set(_MENTION.findall(text))):
            if owner == "workflow" and kind == "parameters":
                known, prefix = self._pipeline.variables, "workflow.parameters."
                values.append(known.get(prefix + name) or (name in ("", "json") and sorted(known.items())))
            elif owner == "inputs" and kind in ("parameters", "artifacts"):
                declared = [one["name"] for one in listed(part(call.template, "inputs"), kind)]
                values += [self._input(call, kind, one) for one in ([name] if name else declared)]
        # Short, since a meaning holds those of its inputs, all the way up.
        return hash((text, *map(repr, values)))

    def _input(self, call: Call, kind: str, name: str) -> object:
        if call.caller is None or call.site is None:
            return None
        if (key := (call, f"{kind}.{name}")) not in self._known:
            declared = named(listed(part(call.template, "inputs"), kind), name)
            holder = part(call.site.holder, "arguments")
            given = named(
                listed(self._pipeline.arguments if call.site.field != "template" else holder, kind), name
            )
            if given and kind == "parameters":
                own = self._pipeline.variables.get(f"workflow.parameters.{name}")
                declared, given = {}, {"value": own} if call.site.field != "template" else given
            # An inline template also sees the inputs of the one that it is written in.
            outer = self._input(call.caller, kind, name) if call.site.inline else None
            # An artifact's location may mention the template's own parameters.
            scope = call if kind == "artifacts" else call.caller
            self._known[key] = None  # It may even mention itself.
            self._known[key] = self._meaning(declared, scope), self._meaning(given, call.caller), outer
        return self._known[key]

    def _plain(self, node: Any, is_data: bool = False) -> Any:
        """As it is after Argo has read and written it, and without what a size adds."""
        if isinstance(node, dict):
            keys = (key for key in node if is_data or key not in _NO_PART)
            fields = ((key, self._plain(node[key], is_data or key in _USERS_DATA)) for key in keys)
            return {key: value for key, value in fields if value}
        if isinstance(node, list):
            return [self._plain(item, is_data) for item in node if is_data or not _is_of_a_size(item)]
        if isinstance(node, str):
            return self._pipeline.fill(node)
        return "" if node is None or node is False else orjson.dumps(node).decode()


def _without_sizes(resource: Json, pipeline: Pipeline) -> Json:
    """What a `resource` step does, apart from the size of the workload that it creates."""
    filled = resource | {"manifest": pipeline.fill(str(resource.get("manifest")))}
    with suppress(Unreadable):
        workload = Launch({"resource": filled}, lambda _: UNKNOWN).workload
        return resource | {"manifest": workload.without_sizes()}
    return resource


def _pod_parts(spec: Json, template: Json) -> Json:
    patch: Json = {}
    for holder in (spec, template):
        patch = join_patches(patch, read_patch(holder.get("podSpecPatch"), lambda _: UNKNOWN).tree)
    patched = [
        {one.get("name"): one | {"name": None}}
        for kind in ("containers", "initContainers")
        for one in listed(patch, kind)
    ]
    mentioned = orjson.dumps([template.get(name) for name in _WORK]).decode()
    volumes = [one for one in listed(spec, "volumes") if f'"{one.get("name")}"' in mentioned]
    volumes += [*listed(template, "volumes"), *listed(patch, "volumes")]
    return {
        "patch": {str(name): fields for one in patched for name, fields in one.items()},
        "volumes": {one.get("name"): one for one in volumes if "emptyDir" not in one},
    }


def _is_of_a_size(item: object) -> bool:
    if not isinstance(item, dict):
        return False
    is_shared_memory = is_shared_memory_path(item.get("mountPath"))
    return is_shared_memory or "$patch" in item or hides_gpus(item)
