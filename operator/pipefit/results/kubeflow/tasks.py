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
from pipefit.results.argo.steps import TRIES
from pipefit.results.argo.templates import parameter_values
from pipefit.results.argo.tree import Place, template_name
from pipefit.results.step_names import join_name, natural_order

_GROUP_DRIVER, _TASK_DRIVER = "system-dag-driver", "system-container-driver"
_ITERATION = re.compile(r"iteration(?:-item|-iterations(?:\((\d+).*\))?)?")
_KEPT = ("phase", "message", "startTime", "completionTime", "podName", "tries", "truncated")


class Task(NamedTuple):
    entry: Json
    # What its execution in ML Metadata is known by: that of its group, and the names it may have there.
    parent_id: str | None
    names: tuple[str, ...]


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
    return any(template.get("name") == _GROUP_DRIVER for template in workflow["spec"].get("templates") or ())


def fold_tasks(steps: list[Json], places: dict[str, Place]) -> list[Task]:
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
            tasks.append(
                _task(path or "root", state | {"after": sorted(after, key=natural_order)}, found.given)
            )
    return tasks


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
        elif not around.endswith("system-container-executor") and "." not in name:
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
        return _of_pod(body) | {
            key: body.get(key) for key in ("resources", "oomKills", "artifacts", TRIES) if sized
        }
    if driver.get("phase") == "Skipped":
        return _of_pod(driver)
    stuck = driver.get("message") if driver.get("phase") == "Pending" else None
    if parts.is_group and not stuck:
        return None
    return {"phase": "Pending", "message": stuck, "startTime": driver.get("startTime")}


def _of_pod(step: Json) -> Json:
    outputs = {key: value for key, value in step.get("outputs", {}).items() if key == "exitCode"}
    return {key: step.get(key) for key in _KEPT} | {"outputs": outputs}


def _task(path: str, state: Json, given: dict[str, str]) -> Task:
    written = orjson.loads(given.get("task") or "{}")
    key, shown = path.rpartition("/")[2], written.get("taskInfo", {}).get("name")
    entry = {
        "name": path,
        "displayName": shown if shown != key.partition("(")[0] else None,
        "template": written.get("componentRef", {}).get("name"),
    }
    # Importers, and all tasks of older releases, are recorded under their display name.
    return Task(entry | state, given.get("parent-dag-id"), (key, shown) if shown else (key,))
