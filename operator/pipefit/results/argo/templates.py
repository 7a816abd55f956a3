"""The template behind each node, and the size and name of the pod that Argo made from it.

Nodes hold neither. Both follow from the Workflow alone, so no Pod needs to be watched, and they are still
known after the Pods are gone.
"""

import orjson

from pipefit.api.model import Json
from pipefit.pipelines.argo.language.cases import case_index, patch_for
from pipefit.pipelines.argo.language.effective import pod_resources
from pipefit.pipelines.argo.language.fallback import Fallbacks, read_fallbacks
from pipefit.pipelines.argo.language.floors import floors_in, without_floors
from pipefit.pipelines.argo.read.libraries import scope_of
from pipefit.pipelines.argo.read.sites import tasks_of
from pipefit.pipelines.json_paths import part
from pipefit.results.argo.notes import read_note
from pipefit.results.argo.parts import read_parts
from pipefit.results.argo.tree import Place, template_name

_POD_NAME_FORMAT = "workflows.argoproj.io/pod-name-format"
_MAX_POD_PREFIX = 242


def spec_of(workflow: Json) -> Json:
    """As Argo runs it: joined with the WorkflowTemplate that it refers to."""
    return part(workflow, "status", "storedWorkflowTemplateSpec") or part(workflow, "spec")


def node_id(workflow_name: str, name: str) -> str:
    """Argo ends it in the 32-bit FNV-1a hash of the node's name."""
    digest = 0x811C9DC5
    for byte in name.encode():
        digest = (digest ^ byte) * 0x01000193 % 2**32
    return f"{workflow_name}-{digest}"


class Templates:
    def __init__(self, workflow: Json) -> None:
        status = workflow.get("status") or {}
        self._metadata: Json = workflow.get("metadata") or {}
        self._spec = spec_of(workflow)
        self._own = {template.get("name"): template for template in self._spec.get("templates") or ()}
        self._stored: Json = status.get("storedTemplates") or {}
        # A template at the size of one of its cases, and all the text that has a say in that size.
        self._cases: dict[tuple[int, int], tuple[Json, str]] = {}
        self._sizes: dict[object, Json] = {}
        self._parts: dict[object, list[Json]] = {}
        self._fallbacks: dict[int, Fallbacks | None] = {}
        parameters = (self._spec.get("arguments") or {}).get("parameters")
        self.variables = {
            **{f"workflow.{key}": str(self._metadata.get(key)) for key in ("name", "namespace", "uid")},
            **{f"workflow.parameters.{name}": value for name, value in parameter_values(parameters).items()},
        }

    def of(self, place: Place) -> Json | None:
        # An inline template has no name: it is found from the nearest group that has one.
        tasks = []
        while not template_name(place.node) and place.group:
            tasks.append(place.task.partition("(")[0])
            place = place.group
        template = self._named(place.node)
        for task in reversed(tasks):
            inline = (call.get("inline") for call, _ in tasks_of(template or {}) if call.get("name") == task)
            template = template and next(inline, None)
        return template

    def fallbacks(self, template: Json) -> Fallbacks | None:
        if id(template) not in self._fallbacks:
            self._fallbacks[id(template)] = read_fallbacks(template)
        return self._fallbacks[id(template)]

    def resources(self, template: Json, node: Json, container: str, variables: dict[str, str]) -> Json:
        """`resources` of a status entry. A loop's items share one answer unless their size differs."""
        found = self._resources(template, container, variables)
        floors = floors_in(patch) if "pod.name" in (patch := template.get("podSpecPatch") or "") else {}
        if floors and (memory := floors.get(self.pod_name(node))):
            return {side: amounts | {"memory": memory} for side, amounts in found.items()}
        return found

    def _resources(self, template: Json, container: str, variables: dict[str, str]) -> Json:
        if (case := (id(template), case_index(template, variables))) not in self._cases:
            patch = patch_for(without_floors(template).get("podSpecPatch") or "", case[1])
            sources = [self._spec.get("podSpecPatch"), self._spec.get("templateDefaults"), patch]
            self._cases[case] = template | {"podSpecPatch": patch}, orjson.dumps(sources).decode()
        plain, text = self._cases[case]
        used = {name: value for name, value in variables.items() if name.rpartition(".")[2] in text}
        key = (case, container, *used.items())
        if key not in self._sizes:
            found = pod_resources(self._spec, plain, container, self.variables | used)
            sides = {"requests": found.requests, "limits": found.limits}
            self._sizes[key] = {side: dict(amounts) for side, amounts in sides.items() if amounts}
        return self._sizes[key]

    def parts(self, template: Json, variables: dict[str, str]) -> list[Json]:
        """As in a status entry. Here too a loop's items share one answer where they can."""
        texts = (self._spec.get("podSpecPatch"), template.get("podSpecPatch"), template.get("resource"))
        text = orjson.dumps(texts).decode()
        used = {name: value for name, value in variables.items() if name.rpartition(".")[2] in text}
        if (key := (id(template), *used.items())) not in self._parts:
            self._parts[key] = list(read_parts(self._spec, without_floors(template), self.variables | used))
        return self._parts[key]

    def pod_name(self, node: Json) -> str:
        workflow: str = self._metadata["name"]
        if noted := read_note(node).pod:
            return noted
        if (self._metadata.get("annotations") or {}).get(_POD_NAME_FORMAT) == "v1":
            return str(node["id"])
        if node["name"] == workflow:
            return workflow
        prefix = f"{workflow}-{name}" if (name := template_name(node)) else workflow
        # A node's id ends in the same hash of the node's name as its pod's name does.
        return f"{prefix[:_MAX_POD_PREFIX]}-{node['id'].rpartition('-')[2]}"

    def _named(self, node: Json) -> Json | None:
        name, scope = template_name(node), node.get("templateScope")
        if reference := node.get("templateRef"):
            scope = scope_of(reference)
        template: Json | None = self._stored.get(f"{scope}/{name}") or self._own.get(name)
        return template


def parameter_values(parameters: list[Json] | None) -> dict[str, str]:
    given = ((item["name"], item.get("value", item.get("default"))) for item in parameters or ())
    return {name: v if isinstance(v, str) else orjson.dumps(v).decode() for name, v in given if v is not None}
