"""A Workflow while it is being changed.

A Workflow has no status subresource, so its spec and its nodes change in one write, which names the version
that it was decided from. Argo walks the pipeline from the top each time it looks, and starts whatever has no
node, from the templates as they are then.
"""

import base64
import gzip
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property

import orjson

from pipefit.api.model import Json
from pipefit.api.names import GROUP
from pipefit.api.quantity import amount_of, parse_quantity
from pipefit.api.status.run import SubmittedSize
from pipefit.pipelines.argo.language.floors import growth_sizes, with_floors, without_floors
from pipefit.pipelines.argo.read.sites import with_inline_templates
from pipefit.pipelines.json_paths import listed, part
from pipefit.results.argo.nodes import read_nodes
from pipefit.results.argo.notes import read_note, write_note
from pipefit.results.argo.steps import pod_sizes
from pipefit.results.argo.templates import Templates, node_id, spec_of
from pipefit.results.argo.tree import Place, find_places, find_steps
from pipefit.results.argo.values import input_variables
from pipefit.results.step_names import without_items
from pipefit.revisions.calls import Call, Pipeline
from pipefit.sizing.in_place import LEAST_GROWTH

# On a template whose size has changed, and so on the pods made from it since; and on its Workflow.
REVISED_ANNOTATION = f"{GROUP}/revised"
ENDED = ("Succeeded", "Failed", "Error", "Skipped", "Omitted")

# Above 1 MiB Argo compresses the nodes.
_MOST_PLAIN_BYTES = 2**20
_MOST_LATER_TRIES = 32

# The nodes of one task or loop item: its Retry node, if it has one, and then its tries.
Tries = list[Place]


class Revision:
    def __init__(self, workflow: Json, sizes: Sequence[SubmittedSize] = ()) -> None:
        """It works on a copy. `sizes` give the steps' prices. Raises UnreadableNodes."""
        self.workflow: Json = orjson.loads(orjson.dumps(workflow))
        self.status: Json = self.workflow.setdefault("status", {})
        self.nodes = read_nodes(self.status)
        self.name: str = workflow["metadata"]["name"]
        self.places = find_places(self.nodes, self.name)
        self.is_changed = False
        self._prices = {name: size.price_per_hour for size in sizes for name in size.steps}
        self._is_pinned = False

    @cached_property
    def tasks(self) -> dict[str, dict[str, Tries]]:
        """By the id of their group, which is empty for the Workflow itself, and by their name in it."""
        groups: dict[str, dict[str, Tries]] = defaultdict(dict)
        for place in sorted(self.places.values(), key=lambda place: place.tries):
            groups[place.group.node["id"] if place.group else ""].setdefault(place.task, []).append(place)
        return groups

    def pod_tasks(self) -> Iterator[Tries]:
        every = (tries for group in list(self.tasks.values()) for tries in group.values())
        return (tries for tries in every if tries[-1].node.get("type") == "Pod")

    def templates(self) -> Iterator[Json]:
        """Those that Argo runs from. A change to one is a change to the Workflow."""
        stored = part(self.status, "storedTemplates").values()
        return with_inline_templates([*listed(spec_of(self.workflow), "templates"), *stored])

    def note(self, node: Json, **changes: object) -> None:
        write_note(node, **changes)
        self.is_changed = True

    def pin_sizes(self) -> None:
        """Before templates change: a pod that has been given a node keeps the size that it has."""
        if self._is_pinned:
            return
        self._is_pinned = True
        for place, size in pod_sizes(self.workflow, self.nodes):
            if read_note(node := place.node).size is None and (
                node.get("hostNodeName") or node["phase"] in ENDED
            ):
                self.note(node, size=size.replace(price_per_hour=self._prices.get(without_items(place.path))))
        for template in self.templates():
            template.update(without_floors(template))

    def replace_template(self, template: Json, revised: Json, now: float) -> None:
        """Pods that were made from it before, and still wait, are then known to be outdated."""
        self.pin_sizes()
        metadata = part(revised, "metadata")
        stamp = {REVISED_ANNOTATION: repr(now)}
        revised = revised | {"metadata": metadata | {"annotations": part(metadata, "annotations") | stamp}}
        template.clear()
        template.update(revised)
        self.workflow["metadata"].setdefault("annotations", {}).update(stamp)
        self.is_changed = True

    def point_nodes_at(self, pipeline: Pipeline) -> None:
        """Argo looks a node's template up by name, and a sized copy of a template has another one."""
        before = Templates(self.workflow)
        for key, place in self.places.items():
            if key in self.nodes and (call := pipeline.call(place)):
                pod = before.pod_name(node := place.node)
                _point_at(node, call)
                if node.get("type") == "Pod" and before.pod_name(node) != pod:
                    self.note(node, pod=pod)

    def finish(self) -> Json:
        """The Workflow to write."""
        if self._is_pinned:
            self._write_floors()
        was_packed = self.status.pop("compressedNodes", None)
        self.status["nodes"] = self.nodes
        if was_packed or len(orjson.dumps(self.workflow)) > _MOST_PLAIN_BYTES:
            packed = gzip.compress(orjson.dumps(self.status.pop("nodes")), mtime=0)
            self.status["compressedNodes"] = base64.b64encode(packed).decode()
        return self.workflow

    def _write_floors(self) -> None:
        """So that no later pod of a step starts below the memory that an earlier one had reached."""
        templates = Templates(self.workflow)
        tables: dict[int, tuple[Json, dict[str, str], dict[str, int]]] = {}
        for retry, *tries in self.pod_tasks():
            if not tries or retry.node["id"] not in self.nodes or retry.node["phase"] in ENDED:
                continue
            for place in tries:
                note, number = read_note(place.node), place.tries[-1]
                pods = [*note.lost, *filter(None, [note.size])]
                is_grown = any(pod.growths for pod in pods)
                if not (note.lost or is_grown) or not (template := templates.of(tries[-1])):
                    continue
                reached = part(pods[-1].reached(), "limits").get("memory", "")
                sizes = growth_sizes(template, input_variables(place.node))
                if not sizes or not amount_of(reached):
                    continue
                _, memory, last_tries = tables.setdefault(id(template), (template, {}, {}))
                # A size that has replaced the step's own has bounds of its own.
                reached = sorted((sizes[0], reached, sizes[-1]), key=parse_quantity)[1]
                later = _sizes_above(reached, sizes)
                wanted = [reached, *later, *[sizes[-1]] * _spare_tries(template, number + len(later))]
                for offset, size in enumerate(wanted if is_grown else wanted[:1]):
                    name = f"{retry.node['name']}({number + offset})"
                    later_try = tries[-1].node | {
                        "name": name,
                        "id": node_id(self.name, name),
                        "inputs": None,
                    }
                    memory[templates.pod_name(later_try)] = size
                if is_grown:
                    last_tries[retry.node["name"]] = number + len(later)
        for template, memory, last_tries in tables.values():
            template.update(with_floors(template, memory, last_tries))


def _sizes_above(reached: str, sizes: list[str]) -> list[str]:
    """Those that are worth a try after a kill at `reached`."""
    amount: Fraction = parse_quantity(reached)
    larger = [size for size in sizes[:-1] if parse_quantity(size) >= amount * LEAST_GROWTH]
    return [*larger, sizes[-1]] if parse_quantity(sizes[-1]) > amount else []


def _spare_tries(template: Json, after: int) -> int:
    limit = str(part(template, "retryStrategy").get("limit"))
    return min(int(limit) - after if limit.isdecimal() else _MOST_LATER_TRIES, _MOST_LATER_TRIES)


def _point_at(node: Json, call: Call) -> None:
    assert call.site and call.caller
    if call.site.inline is not None:
        return
    node.pop("templateName", None), node.pop("templateRef", None)
    node["templateScope"] = call.caller.scope or "local/"
    if call.site.reference:
        kind, _, library = call.scope.partition("/")
        node["templateRef"] = {"name": library, "template": call.template["name"]}
        node["templateRef"] |= {"clusterScope": True} if kind == "cluster" else {}
    else:
        node["templateName"] = call.template["name"]


def mark_kept(revision: Revision, attempt: int, is_kept: Callable[[Json], bool]) -> None:
    for step in find_steps(revision.nodes, revision.name):
        for node in (place.node for place in step.tries):
            if is_kept(node) and read_note(node).kept_from is None:
                revision.note(node, kept_from=attempt)
