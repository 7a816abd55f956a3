"""The places from which a template is called: tasks, steps, exit handlers and hooks."""

from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

from pipefit.api.model import Json
from pipefit.api.problems import FieldPath
from pipefit.pipelines.json_paths import listed, part


class Site(NamedTuple):
    # What the call is named in a step's path, as in Argo's nodes: `train`, `train.onExit`, `hooks.running`.
    label: str
    # The mapping that names the template, where it is in the caller, and its field for the name.
    holder: Json
    address: FieldPath
    field: str
    # The task or step whose loop the call is in.
    task: Json

    @property
    def takes_workflow_arguments(self) -> bool:
        return self.field != "template"

    @property
    def is_exit_handler(self) -> bool:
        return self.field == "onExit" or self.address[-2:] == ("hooks", "exit")

    @property
    def reference(self) -> Json:
        return part(self.holder, "templateRef") if self.field == "template" else {}

    @property
    def inline(self) -> Json | None:
        return self.holder.get("inline") if self.field == "template" and self.holder is self.task else None

    def holder_in(self, caller: Json) -> Json:
        """The same place in a copy of the caller."""
        node: Any = caller
        for key in self.address:
            node = node[key]
        holder: Json = node
        return holder


def tasks_of(template: Json) -> Iterator[tuple[Json, FieldPath]]:
    """Those of a DAG, and steps too, each with where it is."""
    for index, task in enumerate(listed(part(template, "dag"), "tasks")):
        yield task, ("dag", "tasks", index)
    for row, parallel in enumerate(template.get("steps") or ()):
        for index, step in enumerate(parallel):
            yield step, ("steps", row, index)


def sites_of(template: Json) -> Iterator[Site]:
    for task, address in tasks_of(template):
        name = task.get("name") or ""
        yield Site(name, task, address, "template", task)
        yield from _handlers(task, address, f"{name}.", task)


def sites_of_workflow(spec: Json) -> Iterator[Site]:
    yield Site("", spec, (), "entrypoint", {})
    yield from _handlers(spec, (), "", {})


def references_in(spec: Json) -> Iterator[Json]:
    """Every templateRef of a Workflow or a WorkflowTemplate."""
    templates = with_inline_templates(listed(spec, "templates"))
    sites = chain(sites_of_workflow(spec), *map(sites_of, templates))
    return (site.reference for site in sites if site.reference)


def all_templates(spec: Json) -> Iterator[Json]:
    """With templateDefaults and the inline ones."""
    return with_inline_templates([part(spec, "templateDefaults"), *listed(spec, "templates")])


def with_inline_templates(templates: list[Json]) -> Iterator[Json]:
    for template in templates:
        yield template
        if inline := [task["inline"] for task, _ in tasks_of(template) if task.get("inline")]:
            yield from with_inline_templates(inline)


def _handlers(owner: Json, address: FieldPath, prefix: str, task: Json) -> Iterator[Site]:
    if owner.get("onExit"):
        yield Site(f"{prefix}onExit", owner, address, "onExit", task)
    for event, hook in part(owner, "hooks").items():
        if hook:
            label = f"{prefix}onExit" if event == "exit" else f"{prefix}hooks.{event}"
            yield Site(label, hook, (*address, "hooks", event), "template", task)
