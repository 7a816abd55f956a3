"""The template that a pipeline has, or would have, for a node.

A node's name is a path of task names. So two versions of a pipeline can be compared node by node, whatever
their templates are called.
"""

import re
from dataclasses import dataclass, field
from functools import cached_property

import orjson

from pipefit.api.model import Json
from pipefit.pipelines.argo.read.libraries import join_specs, scope_of
from pipefit.pipelines.argo.read.sites import Site, sites_of, sites_of_workflow
from pipefit.pipelines.json_paths import listed, part
from pipefit.results.argo.templates import parameter_values, spec_of
from pipefit.results.argo.tree import Place, template_name
from pipefit.results.step_names import without_items

_PLAIN = re.compile(r"{{\s*(workflow\.[\w.-]+)\s*}}")
_RESULT = re.compile(r"(?:tasks|steps)\W+([a-zA-Z0-9][\w-]*)\W+outputs\W+result")
_MAX_CHAIN = 8


@dataclass(eq=False)
class Call:
    # The Workflow's spec, for the root of all calls.
    template: Json
    # The library that the template is in, as a node names it. Empty for the Workflow's own.
    scope: str = ""
    caller: "Call | None" = None
    site: Site | None = None
    callees: dict[object, "Call | None"] = field(default_factory=dict)
    sites: dict[str, Site] = field(init=False)

    def __post_init__(self) -> None:
        found = sites_of(self.template) if self.caller else sites_of_workflow(self.template)
        self.sites = {site.label: site for site in found}

    @cached_property
    def results_read(self) -> set[str]:
        """The tasks whose printed result this template uses."""
        return set(_RESULT.findall(orjson.dumps(self.template).decode()))


class Pipeline:
    def __init__(self, metadata: Json, spec: Json, referenced: Json, arguments: Json | None = None) -> None:
        """`referenced` has other libraries' templates, by the keys of status.storedTemplates."""
        self.spec, self.referenced = spec, referenced
        self.arguments = part(spec, "arguments") if arguments is None else arguments
        # Those of `referenced` that a node has led to.
        self.used: Json = {}
        self._own = {template.get("name"): template for template in listed(spec, "templates")}
        self._root = Call(spec)
        self.variables = {f"workflow.{key}": str(metadata.get(key)) for key in ("name", "namespace", "uid")}
        written = parameter_values([one for one in listed(self.arguments, "parameters") if "name" in one])
        written |= {
            one["name"]: repr(sorted(part(one, "valueFrom", "configMapKeyRef").items()))
            for one in listed(self.arguments, "parameters")
            if one.get("valueFrom")
        }
        for _ in range(_MAX_CHAIN):
            self.variables |= {
                f"workflow.parameters.{name}": self.fill(text) for name, text in written.items()
            }

    @classmethod
    def running_in(cls, workflow: Json) -> "Pipeline":
        return cls(workflow["metadata"], spec_of(workflow), part(workflow, "status", "storedTemplates"))

    def fill(self, text: str) -> str:
        """Argo has done this to parts of a live Workflow's spec."""
        return (
            _PLAIN.sub(lambda found: self.variables.get(found[1], found[0]), text) if "{{" in text else text
        )

    def call(self, place: Place) -> Call | None:
        """None where the pipeline has no such task, and for a node that runs no template."""
        caller = self.call(place.group) if place.group else self._root
        if caller is None or (site := caller.sites.get(without_items(place.task))) is None:
            return None
        if site.inline is not None:
            scope, name = caller.scope, ""
        elif reference := site.reference:
            scope, name = self.fill(scope_of(reference)), self.fill(reference.get("template") or "")
        else:
            scope, name = caller.scope, self.fill(site.holder[site.field])
        if "{{" in scope + name:  # It is chosen at run time.
            reference = part(place.node, "templateRef")
            scope, name = scope_of(reference) if reference else caller.scope, template_name(place.node) or ""
        if (key := (site.label, scope, name)) not in caller.callees:
            template = site.inline or (
                self.referenced.get(f"{scope}/{name}") if scope else self._own.get(name)
            )
            if template and scope and name:
                self.used[f"{scope}/{name}"] = template
            caller.callees[key] = Call(template, scope, caller, site) if template else None
        return caller.callees[key]


def joined_spec(spec: Json, libraries: dict[str, Json]) -> Json:
    """A rendered spec, with the templates of the WorkflowTemplate that it may only refer to."""
    reference = spec.get("workflowTemplateRef")
    return join_specs(libraries[scope_of(reference)], spec) if reference else spec


def referenced_templates(libraries: dict[str, Json]) -> Json:
    return {
        f"{scope}/{template['name']}": template
        for scope, spec in libraries.items()
        for template in listed(spec, "templates")
    }
