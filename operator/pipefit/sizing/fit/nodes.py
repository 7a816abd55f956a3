"""Whether any node could hold a pod if it were empty. Only ever a warning, since pools scale from zero.

Every run is checked, and a cluster may have thousands of nodes. So a search remembers the nodes that held
the last pods and why others fitted nowhere, and the next run takes it over unless a node has changed.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import ClassVar

from cachetools import LRUCache

from pipefit.api.checks.resources import is_extended
from pipefit.api.model import Json
from pipefit.api.problems import listing, plain, suggest
from pipefit.sizing.fit.amounts import read_amount, spell, spell_with_name
from pipefit.sizing.fit.findings import SETTING, Finding
from pipefit.sizing.fit.placement import Placement, read_placement
from pipefit.sizing.fit.pods import Pod

_WAITS = "it will wait until such a node joins"
_REMEMBERED_NODES = 8
_REMEMBERED_OBSTACLES = 256


class NodeSearch:
    _latest: ClassVar["NodeSearch | None"] = None

    def __init__(self, nodes: list[Json]) -> None:
        self._nodes = nodes
        self._recent: list[Json] = []
        self._obstacles: LRUCache[str, Finding] = LRUCache(_REMEMBERED_OBSTACLES)

    @classmethod
    def among(cls, nodes: Collection[Json]) -> "NodeSearch":
        """A changed node must be a new object. Lists compare by identity first, so this is cheap."""
        listed, search = list(nodes), cls._latest
        if search is None or search._nodes != listed:
            search = cls._latest = cls(listed)
        search._nodes = listed
        return search

    def obstacle(self, pod: Pod) -> Finding | None:
        placement, needs = read_placement(pod.spec), pod.requests()
        if self._find(self._recent, placement, needs):
            return None
        question = repr((placement, needs, [pod.share_of_others("requests", name) for name in needs]))
        obstacle = self._obstacles.get(question)
        if obstacle is None and not self._find(self._nodes, placement, needs):
            obstacle = self._obstacles[question] = _explain(pod, placement, needs, self._nodes)
        return obstacle

    def joint_obstacle(self, pod_sets: Sequence[tuple[Pod, int]]) -> Finding | None:
        """For pods that must run at once, each with its number. Every one of them fits on some node."""
        way_out = "lower the replicas or the size of its roles, or it will wait until more nodes join"
        totals, usable = Counter[str](), dict[int, Json]()
        for pod, count in pod_sets:
            placement, needs = read_placement(pod.spec), pod.requests()
            nodes = [node for node in self._nodes if _takes(node, placement, needs)]
            room = sum(min((_offer(node, r) // n for r, n in needs.items()), default=count) for node in nodes)
            if room < count:
                each = listing([spell_with_name(need, name) for name, need in needs.items()] or ["nothing"])
                return Finding(f"needs {count} pods with {each} each, the nodes hold {room}", way_out)
            totals.update({resource: count * need for resource, need in needs.items()})
            usable |= {id(node): node for node in nodes}
        for resource, need in totals.items():
            if (offered := sum(_offer(node, resource) for node in usable.values())) < need:
                fact = f"needs {spell_with_name(need, resource, offered)} for all its pods together"
                return Finding(f"{fact}, the nodes have {spell(offered, resource, need)}", way_out)
        return None

    def _find(self, nodes: list[Json], placement: Placement, needs: Mapping[str, int]) -> bool:
        for node in nodes:
            if _takes(node, placement, needs):
                others = [other for other in self._recent if other is not node]
                self._recent = [node, *others][:_REMEMBERED_NODES]
                return True
        return False


def _takes(node: Json, placement: Placement, needs: Mapping[str, int]) -> bool:
    return (
        placement.selects(node)
        and _holds(node, needs)
        and placement.has_affinity_for(node)
        and not placement.untolerated(node)
    )


def _offer(node: Json, resource: str) -> int:
    allocatable = (node.get("status") or {}).get("allocatable") or {}
    return read_amount(allocatable.get(resource, "0")).least


def _holds(node: Json, needs: Mapping[str, int]) -> bool:
    return all(_offer(node, resource) >= need for resource, need in needs.items())


def _explain(pod: Pod, placement: Placement, needs: Mapping[str, int], nodes: Collection[Json]) -> Finding:
    """Narrows the nodes down rule by rule, and blames the rule that leaves none."""
    for resource, need in needs.items():
        if is_extended(resource) and not any(_offer(node, resource) for node in nodes):
            fact = f"needs {spell_with_name(need, resource)}, which no node offers"
            return Finding(fact, _WAITS + _nearest_device(resource, nodes))

    selected = [node for node in nodes if placement.selects(node)]
    if not selected:
        wanted = listing([plain(f"{key}={value}") for key, value in sorted(placement.selector.items())])
        return Finding(f"selects nodes labelled {wanted}, and there is none", _WAITS)
    allowed = [node for node in selected if placement.has_affinity_for(node)]
    if not allowed:
        return Finding("has a required node affinity that no node meets", _WAITS)

    large_enough = [node for node in allowed if _holds(node, needs)]
    if large_enough:
        taints = (placement.untolerated(node) or {} for node in large_enough)
        commonest = min(
            Counter(_spell_taint(taint) for taint in taints).items(), key=lambda c: (-c[1], c[0])
        )[0]
        way_out = "add a toleration to its size, unless the cluster adds one by itself"
        return Finding(
            f"fits only on nodes with a taint that it does not tolerate, such as {commonest}", way_out
        )

    which = "node" if len(allowed) == len(nodes) else "node that it selects"
    for resource, need in needs.items():
        if (most := max(_offer(node, resource) for node in allowed)) < need:
            fact = (
                f"needs {spell_with_name(need, resource, most)}, the largest {which} has "
                f"{spell(most, resource, need)}{pod.share_of_others('requests', resource)}"
            )
            way_out = f"lower {SETTING}, or it will wait until a larger node joins"
            return Finding(fact, way_out, f"requests.{resource}")
    everything = listing([spell_with_name(need, resource) for resource, need in needs.items()])
    return Finding(f"needs {everything}, and no {which} has all of that", _WAITS)


def _nearest_device(resource: str, nodes: Collection[Json]) -> str:
    listed = {name for node in nodes for name in (node.get("status") or {}).get("allocatable") or {}}
    offered = [name for name in listed if is_extended(name) and any(_offer(node, name) for node in nodes)]
    return f"; or, of the devices on offer, {suggest(resource, offered, most=5)}" if offered else ""


def _spell_taint(taint: Json) -> str:
    value = f"={taint['value']}" if taint.get("value") else ""
    return f"{taint['key']}{value}:{taint.get('effect')}"
