"""From Argo's nodes to steps: which nodes are steps, what they are called, and in which order they ran.

A node's name is its group's name plus its own, with `(n)` for the nth try. Dropping the tries from the path
folds them into one step, also where a whole group was retried. Nothing here recurses, since a chain of steps
may be thousands long.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import islice

from pipefit.api.model import Json
from pipefit.results.argo.nodes import FAILED_PHASES, was_stopped
from pipefit.results.step_names import join_name, natural_order

# Between two wide loops every item follows every item, which would be quadratic.
MAX_PREDECESSORS = 32

_STEP_TYPES = frozenset({"Pod", "Container", "Suspend", "HTTP", "Plugin", "Skipped"})
_TRY = re.compile(r"\((\d{1,9})\)$")
_SEPARATOR = re.compile(r"^(\[\d+\])?\.")


@dataclass(slots=True)
class Place:
    """Where a node lies in the pipeline."""

    node: Json
    path: str
    # The task's or step's own name, with its loop item.
    task: str
    # Which try it is of each retried group around it, and last of itself.
    tries: tuple[int, ...]
    group: "Place | None" = field(repr=False, compare=False)


@dataclass(slots=True)
class Step:
    name: str
    tries: list[Place]
    # Argo's node above the tries, which knows whether another one will follow.
    retry: Json | None = None
    after: list[str] = field(default_factory=list)
    more_predecessors: bool = False


def find_steps(nodes: dict[str, Json], workflow_name: str) -> list[Step]:
    """The steps in execution order."""
    places = find_places(nodes, workflow_name)
    groups = {node.get("boundaryID") for node in nodes.values()}
    counts = Counter(place.path for place in places.values())
    steps: dict[str, Step] = {}
    owners: dict[str, Step] = {}
    for key, place in places.items():
        childless = key not in groups and counts[place.path] == 1
        if place.node.get("type") in _STEP_TYPES or (childless and _stands_for_its_steps(place.node)):
            name = place.path or template_name(place.node) or "main"
            owners[key] = steps.setdefault(name, Step(name, []))
            owners[key].tries.append(place)
    for step in steps.values():
        step.tries.sort(key=lambda place: place.tries)
        if len(step.tries) > 1 and _came_after_the_stop(step.tries[-1].node, step.tries[-2].node):
            step.tries.pop()
    latest = {_TRY.sub("", step.tries[-1].node["name"]): step for step in steps.values()}
    for key, node in nodes.items():
        if node.get("type") == "Retry" and (retried := latest.get(node["name"])):
            retried.retry, owners[key] = node, retried
    depths = _link(nodes, owners)

    def order(step: Step) -> tuple[str, int, list[str]]:
        # Argo's times are whole seconds, so steps that follow each other often tie.
        started = step.tries[0].node.get("startedAt") or "9"
        return started, depths.get(step.name, 0), natural_order(step.name)

    return sorted(steps.values(), key=order)


def find_places(nodes: dict[str, Json], workflow_name: str) -> dict[str, Place]:
    places: dict[str, Place] = {}
    # A group's name is a prefix of its members' names, so it comes first.
    for key, node in sorted(nodes.items(), key=lambda item: len(item[1]["name"])):
        group = places.get(node.get("boundaryID", ""))
        task = _SEPARATOR.sub("", node["name"].removeprefix(group.node["name"] if group else workflow_name))
        tries = group.tries if group else ()
        if retried := _TRY.search(task):
            task, tries = task[: retried.start()], (*tries, int(retried[1]))
        above = group.path if group else ""
        if group and not above and node.get("type") == "Container":
            above = template_name(group.node) or "main"
        places[key] = Place(node, join_name(above, task), task, tries, group)
    return places


def _came_after_the_stop(node: Json, previous: Json) -> bool:
    """Argo may add a try for a step that it has just stopped. That one never gets a pod."""
    never_ran = node.get("type") == "Pod" and node.get("phase") == "Failed" and "hostNodeName" not in node
    return never_ran and was_stopped(previous)


def _stands_for_its_steps(node: Json) -> bool:
    """A group that has no members to show: it came from the cache, waits for a lock, or could not start."""
    return node.get("type") in ("DAG", "Steps", "Retry") and bool(
        is_memoized(node)
        or (node.get("synchronizationStatus") or {}).get("waiting")
        or node.get("phase") in FAILED_PHASES
    )


def is_memoized(node: Json) -> bool:
    return bool((node.get("memoizationStatus") or {}).get("hit"))


def template_name(node: Json) -> str | None:
    name: str | None = (node.get("templateRef") or {}).get("template") or node.get("templateName")
    return name


def _successors(nodes: dict[str, Json]) -> dict[str, list[str]]:
    """What follows a retried group is a child of the group's node. Here it follows the group's last steps."""
    successors: dict[str, list[str]] = {key: [] for key in nodes}
    for key, node in nodes.items():
        for child in filter(nodes.__contains__, node.get("children") or ()):
            ends = [] if nodes[child].get("boundaryID") == key else _last_members(nodes, key)
            for parent in ends or [key]:
                successors[parent].append(child)
    return successors


def _last_members(nodes: dict[str, Json], group: str) -> list[str]:
    ends, waiting, seen = [], [group], {group}
    while waiting:
        node = nodes[key := waiting.pop()]
        outbound = node.get("outboundNodes") or () if node.get("type") in ("DAG", "Steps") else ()
        inner = [member for member in outbound if member in nodes and member not in seen]
        seen.update(inner)
        waiting += inner
        ends += [] if inner else [key]
    return ends


def _link(nodes: dict[str, Json], owners: dict[str, Step]) -> dict[str, int]:
    """Fill in each step's predecessors, looking through groups. Returns how many steps lead up to each."""
    children = _successors(nodes)
    parents_left = Counter(child for keys in children.values() for child in keys)
    ready = sorted(key for key in nodes if not parents_left[key])
    before: dict[str, dict[str, None]] = {key: {} for key in nodes}
    depth = dict.fromkeys(nodes, 0)
    step_depths: dict[str, int] = {}
    for key in ready:
        passed_on, below = before.pop(key), depth[key]
        if step := owners.get(key):
            if step.name not in step_depths:
                step_depths[step.name] = depth[key]
                step.after = sorted(islice(passed_on, MAX_PREDECESSORS), key=natural_order)
                step.more_predecessors = len(passed_on) > MAX_PREDECESSORS
            passed_on, below = {step.name: None}, step_depths[step.name] + 1
        for child in children[key]:
            if len(before[child]) <= MAX_PREDECESSORS:
                before[child].update(passed_on)
            depth[child] = max(depth[child], below)
            parents_left[child] -= 1
            if not parents_left[child]:
                ready.append(child)
    return step_depths
