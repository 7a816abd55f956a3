"""From the steps of a Workflow that KFP v2 compiled to the tasks that its author wrote.

The compiler puts a driver pod before every task and every group, wraps each task's own pod in a group, and
spends three levels on a loop. All that is folded away, so that a step has the path that `spec.steps` uses. A
driver shows only when it fails or is stuck, and then as the task that it was preparing.
"""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

import orjson

from pipefit.api.model import Json
from pipefit.pipelines.argo.language.merging import named
from pipefit.pipelines.json_paths import listed, part
from pipefit.results.argo.steps import TRIES
from pipefit.results.argo.templates import parameter_values
from pipefit.results.argo.tree import Place, template_name
from pipefit.results.bounds import brief
from pipefit.results.kubeflow.executions import Key
from pipefit.results.step_names import join_name, natural_order, split_name, without_items

_GROUP_DRIVER, _TASK_DRIVER = "system-dag-driver", "system-container-driver"
_PARENT_TASK = "parent-dag-task-id"
EXECUTOR = "system-container-executor"
_ITERATION = re.compile(r"iteration(?:-item|-iterations(?:\((\d+).*\))?)?")
_OF_ITS_OWN_POD = ("resources", "oomKills", "growths", "preemptions", "fallback", "artifacts", TRIES)
_CHANNEL = re.compile(r"(\w+\()?inputs\.parameter_values\['pipelinechannel--(.*?)'\](?(1)\))")
_KEPT = ("phase", "message", "startTime", "completionTime", "podName", "tries", "truncated")


class Task(NamedTuple):
    entry: Json
    # One of these is that of its execution.
    keys: list[Key]


@dataclass
class _Parts:
    """The Workflow's steps that belong to one task or group."""

    driver: Json | None = None
    body: Json | None = None
    is_group: bool = False
    # The driver's parameters, or an importer's, which has no driver.
    given: dict[str, str] = field(default_factory=dict)
    after: set[str] = field(default_factory=set)


def is_v2(workflow: Json) -> bool:
    return bool(_group_driver(workflow))


def has_task_records(workflow: Json) -> bool:
    """Whether its drivers write to the API server, and not to ML Metadata."""
    return bool(named(listed(part(_group_driver(workflow), "inputs"), "parameters"), _PARENT_TASK))


def is_uncached(workflow: Json) -> bool:
    """Whether the server has its cache turned off for all runs."""
    arguments = part(_group_driver(workflow), "container").get("args", ())
    return "--cache_disabled" in arguments or "--cache_disabled=true" in arguments


def _group_driver(workflow: Json) -> Json:
    return named(listed(part(workflow, "spec"), "templates"), _GROUP_DRIVER)


def fold_tasks(steps: list[Json], places: dict[str, Place], pipeline: Json) -> list[Task]:
    """`steps` are in execution order, and `places` has the latest try of each."""
    paths = {name: _path(place) for name, place in places.items()}
    parts: dict[str, _Parts] = {}
    for step in steps:
        node, found = places[step["name"]].node, parts.setdefault(paths[step["name"]], _Parts())
        if _is_driver(places[step["name"]]):
            found.driver, found.is_group = step, template_name(node) == _GROUP_DRIVER
        else:
            found.body = step
        found.given |= parameter_values((node.get("inputs") or {}).get("parameters")) | found.given
        found.after |= {paths[name] for name in step.get("after", ())}

    tasks: list[Task] = []
    # For each path, the steps that stand for it: itself, or for a hidden driver those before it.
    stands_for: dict[str, set[str]] = {}
    for path, found in parts.items():
        after = {name for before in found.after for name in stands_for.get(before, ())}
        state = _state(found)
        stands_for[path] = {path or "root"} if state else after
        if state:
            state["after"] = sorted(after, key=natural_order)
            tasks.append(_task(path or "root", state, found.given, pipeline))
    return _items_in_order(tasks)


def _items_in_order(tasks: list[Task]) -> list[Task]:
    """The drivers of a loop's items race. So a group stands where it began, with its items by number."""
    began: dict[tuple[str, str], int] = {}

    def order(task: Task) -> list[tuple[int, int]]:
        names, key = split_name(task.entry["name"]), []
        for depth, name in enumerate(names):
            group, _, item = name.removesuffix(")").partition("(")
            first = began.setdefault(("/".join(names[:depth]), group), len(began))
            key.append((first, int(item) if item.isdecimal() else 0))
        return key

    return sorted(tasks, key=order)


def _is_driver(place: Place) -> bool:
    """A task such as CreatePVC is all driver, and goes by its own name."""
    return template_name(place.node) in (_GROUP_DRIVER, _TASK_DRIVER) and place.task.endswith("-driver")


def _path(leaf: Place) -> str:
    chain = [leaf]
    while chain[-1].group:
        chain.append(chain[-1].group)
    names: list[str] = []
    # The outermost two are the entry point and the root.
    for place in reversed(chain[:-2]):
        name = place.task.removesuffix("-driver") if _is_driver(place) else place.task
        around = template_name(place.group.node) or "" if place.group else ""
        if around.endswith(("-iterator", "-iteration")) and (iteration := _ITERATION.fullmatch(name)):
            names[-1] += f"({iteration[1]})" if iteration[1] else ""
        # An exit task is the only member of a hook, which has a dot in its name.
        elif not around.endswith(EXECUTOR) and "." not in name:
            names.append(name)
    path = ""
    for name in names:
        path = join_name(path, name)
    return path


def _state(parts: _Parts) -> Json | None:
    """None for a group that has nothing to show but its members."""
    driver, body = parts.driver or {}, parts.body or {}
    if driver.get("phase") == "Failed":
        message = f"Kubeflow's driver could not prepare it: {driver.get('message', 'no reason was given')}"
        return _of_pod(driver) | {"message": message}
    if driver.get("outputs", {}).get("cached-decision") == "true":
        times = {key: driver.get(key) for key in ("startTime", "completionTime")}
        return times | {"phase": "Succeeded", "cached": True}
    if body:
        sized = "system-container-impl" in body.get("template", "")
        # The pod's inputs are the driver's, not the task's.
        body = body | {TRIES: [one._replace(inputs={}) for one in body.get(TRIES, ())]}
        return _of_pod(body) | {key: body.get(key) for key in _OF_ITS_OWN_POD if sized}
    if driver.get("phase") == "Skipped":
        return _of_pod(driver)
    stuck = driver.get("message") if driver.get("phase") == "Pending" else None
    if parts.is_group and not stuck:
        return None
    return {"phase": "Pending", "message": stuck, "startTime": driver.get("startTime")}


def _of_pod(step: Json) -> Json:
    outputs = {key: value for key, value in step.get("outputs", {}).items() if key == "exitCode"}
    return {key: step.get(key) for key in _KEPT} | {"outputs": outputs}


def _task(path: str, state: Json, given: dict[str, str], pipeline: Json) -> Task:
    written = orjson.loads(given.get("task") or "{}") or _task_at(path, pipeline)
    key, shown = path.rpartition("/")[2], part(written, "taskInfo").get("name")
    entry = {
        "name": path,
        "displayName": shown if shown != key.partition("(")[0] else None,
        "template": part(written, "componentRef").get("name"),
    }
    condition = part(written, "triggerPolicy").get("condition")
    # Argo's own words compare the driver's verdict with false.
    if condition and state["phase"] == "Skipped" and str(state.get("message")).startswith("when "):
        state["message"] = "its condition is false: " + brief(_CHANNEL.sub(r"\2", condition))
    parent, index = given.get(_PARENT_TASK) or given.get("parent-dag-id", ""), given.get("iteration-index")
    # Importers, and all tasks of older releases, are recorded under their display name.
    return Task(entry | state, [(parent, name, at) for name in (key, shown) if name for at in (index, None)])


def _task_at(path: str, pipeline: Json) -> Json:
    task, component = dict[str, object](), part(pipeline, "root")
    for name in split_name(without_items(path)):
        task = part(component, "dag", "tasks", name)
        component = part(pipeline, "components", part(task, "componentRef").get("name", ""))
    return task
