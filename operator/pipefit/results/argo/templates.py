"""The template behind each node, and the size and name of the pod that Argo made from it.

Nodes hold neither. Both follow from the Workflow alone, so no Pod needs to be watched, and they are still
known after the Pods are gone.
"""

import orjson

from pipefit.api.model import Json
from pipefit.pipelines.argo.language.effective import pod_resources
from pipefit.pipelines.argo.read.sites import tasks_of
from pipefit.pipelines.typecheck import part
from pipefit.results.argo.tree import Place, template_name

_POD_NAME_FORMAT = "workflows.argoproj.io/pod-name-format"
_MAX_POD_PREFIX = 242


def spec_of(workflow: Json) -> Json:
    """As Argo runs it: joined with the WorkflowTemplate that it refers to."""
    return part(workflow, "status", "storedWorkflowTemplateSpec") or part(workflow, "spec")


class Templates:
    def __init__(self, workflow: Json) -> None:
        status = workflow.get("status") or {}
        self._metadata: Json = workflow.get("metadata") or {}
        self._spec = spec_of(workflow)
        self._own = {template.get("name"): template for template in self._spec.get("templates") or ()}
        self._stored: Json = status.get("storedTemplates") or {}
        self._sizing_texts: dict[int, str] = {}
        self._sizes: dict[object, Json] = {}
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

    def resources(self, template: Json, container: str, variables: dict[str, str]) -> Json:
        """`resources` of a status entry. A loop's items share one answer unless their size differs."""
        if id(template) not in self._sizing_texts:
            sources = [self._spec.get("podSpecPatch"), self._spec.get("templateDefaults")]
            sources += [template.get("podSpecPatch")]
            self._sizing_texts[id(template)] = orjson.dumps(sources).decode()
        text = self._sizing_texts[id(template)]
        used = {name: value for name, value in variables.items() if name.rpartition(".")[2] in text}
        key = (id(template), container, *used.items())
        if key not in self._sizes:
            found = pod_resources(self._spec, template, container, self.variables | used)
            sides = {"requests": found.requests, "limits": found.limits}
            self._sizes[key] = {side: dict(amounts) for side, amounts in sides.items() if amounts}
        return self._sizes[key]

    def pod_name(self, node: Json) -> str:
        workflow: str = self._metadata["name"]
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
            scope = f"{'cluster' if reference.get('clusterScope') else 'namespaced'}/{reference.get('name')}"
        template: Json | None = self._stored.get(f"{scope}/{name}") or self._own.get(name)
        return template


def parameter_values(parameters: list[Json] | None) -> dict[str, str]:
    given = ((item["name"], item.get("value", item.get("default"))) for item in parameters or ())
    return {name: v if isinstance(v, str) else orjson.dumps(v).decode() for name, v in given if v is not None}
