"""Giving the tasks of a KFP v2 Workflow the tries that the run has asked for.

KFP runs all tasks from one pair of templates. A task that may need a later size gets a pair of its own,
written like a step on Argo. From then on Argo retries it, and growth, preemptions and fallback are the same
revisions as for any step. KFP's first driver takes seconds, which is the time there is to do this.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from pipefit.api.model import Json
from pipefit.pipelines.argo.language.fallback import Alternative, Fallbacks, with_fallbacks
from pipefit.pipelines.argo.language.layers import patch_over_drivers
from pipefit.pipelines.argo.language.merging import named, with_defaults
from pipefit.pipelines.argo.language.placeholders import Lookup, Value, fill
from pipefit.pipelines.argo.language.retries import (
    growing_memory,
    growing_strategy,
    pausing_strategy,
    why_it_cannot_grow,
    with_bounded_index,
)
from pipefit.pipelines.json_paths import listed, part, replaced
from pipefit.pipelines.kubeflow.later_sizes import ANNOTATION, LaterSizes, TaskSize
from pipefit.results.argo.nodes import UnreadableNodes, read_nodes
from pipefit.results.argo.templates import parameter_values
from pipefit.results.argo.tree import find_places, template_name
from pipefit.results.kubeflow.tasks import EXECUTOR, is_v2

_PREFIX = "sized-"


class _Task(NamedTuple):
    # Its place in spec.templates, and in that template's tasks.
    group: int
    number: int
    call: Json
    arguments: dict[str, str]
    later: LaterSizes


def with_task_templates(workflow: Json) -> list[Json] | None:
    """spec.templates, or None if no task is left that can get its own."""
    if not (tasks := [task for task, has_started in _lacking(workflow) if not has_started]):
        return None
    spec = workflow["spec"]
    templates = list(spec["templates"])
    for task in tasks:
        prefix, wrapper = f"{_PREFIX}{task.group}-{task.number}-", named(templates, task.call["template"])
        [inner] = wrapper["dag"]["tasks"]
        pod = _with_tries(named(templates, inner["template"]), task, part(spec, "templateDefaults"))
        pod["name"] = prefix + pod["name"]
        wrapper = replaced(wrapper, ("dag", "tasks"), [inner | {"template": pod["name"]}])
        wrapper["name"] = prefix + wrapper["name"]
        calls = list(templates[task.group]["dag"]["tasks"])
        calls[task.number] = task.call | {"template": wrapper["name"]}
        templates[task.group] = replaced(templates[task.group], ("dag", "tasks"), calls)
        templates += [wrapper, pod]
    return templates


def missed_tasks(workflow: Json) -> list[str]:
    """Those that started before they could be given their tries, as while the operator was down."""
    return [task.call["name"] for task, has_started in _lacking(workflow) if has_started]


def _lacking(workflow: Json) -> list[tuple[_Task, bool]]:
    """Each with whether it has started. Argo would take its node for another kind, and make a second pod."""
    if not (tasks := list(_tasks(workflow["spec"])) if is_v2(workflow) else []):
        return []
    try:
        places = find_places(read_nodes(part(workflow, "status")), workflow["metadata"]["name"]).values()
    except UnreadableNodes:
        return [(task, True) for task in tasks]
    started = {
        (template_name(place.group.node), place.task)
        for place in places
        if place.group and place.node.get("type") != "Retry" and place.node.get("phase") != "Pending"
    }
    groups = [template["name"] for template in workflow["spec"]["templates"]]
    return [
        (task, any((groups[task.group], task.call["name"] + end) in started for end in ("", "-driver")))
        for task in tasks
    ]


def _tasks(spec: Json) -> Iterator[_Task]:
    for group, template in enumerate(spec["templates"]):
        for index, call in enumerate(listed(part(template, "dag"), "tasks")):
            if not (name := call.get("template", "")).endswith(EXECUTOR) or name.startswith(_PREFIX):
                continue
            arguments = parameter_values(listed(part(call, "arguments"), "parameters"))
            for key, value in arguments.items():
                if value == ANNOTATION and key.startswith("pod-metadata-annotation-key"):
                    with suppress(ValueError):
                        later = LaterSizes.model_validate_json(arguments.get(key.replace("-key", "-val"), ""))
                        yield _Task(group, index, call, arguments, later)


def _with_tries(template: Json, task: _Task, defaults: Json) -> Json:
    def lookup(name: str) -> Value:
        return Value(task.arguments.get(name.removeprefix("inputs.parameters.")))

    # A strategy that is only the controller's default is joined later, as for any step.
    own = with_defaults(template, defaults)["retryStrategy"] if template.get("retryStrategy") else None
    if why_it_cannot_grow(own, lookup):
        own = template["retryStrategy"]
    if own and fill(part(own, "backoff").get("duration"), lookup) == "0":
        # set_retry() always writes one, which would leave no pause after a preemption.
        own = replaced(own, ("backoff",), None)
    later = task.later
    fields = [_fields(size, own, lookup) for size in later.sizes]
    if later.fallback_after is None:
        return template | fields[0]
    alternatives = [
        Alternative(position=one.position, size=one.size, fields=written)
        for one, written in zip(later.sizes, fields, strict=True)
        if one.size
    ]
    return with_fallbacks(
        template,
        Fallbacks(after_seconds=later.fallback_after, alternatives=alternatives, chosen=later.chosen),
    )


def _fields(size: TaskSize, own: Json | None, lookup: Lookup) -> Json:
    container, strategy = size.container, own
    if steps := tuple(size.retry_memory):
        strategy = growing_strategy(len(steps), own, lookup)
        for side, amounts in container["resources"].items():
            memory = growing_memory(amounts["memory"], steps, own)
            container = replaced(container, ("resources", side, "memory"), memory)
    patch = patch_over_drivers(container, size.pod)
    if size.preemption_retries is not None:
        strategy, patch = (
            pausing_strategy(size.preemption_retries, strategy, lookup),
            with_bounded_index(patch),
        )
    return {"retryStrategy": strategy, "podSpecPatch": patch}
