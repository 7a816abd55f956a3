"""A step's pod as admission sees it: with Argo's containers, with defaults filled in, and added up.

The order is the API server's. A missing request first takes the container's own limit, and only then do
LimitRanges fill in what is still missing.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from pipefit.api.model import Json, mapping, mappings
from pipefit.api.problems import listing, plain
from pipefit.sizing.compiled_step import SIDES, Side
from pipefit.sizing.fit.amounts import UNKNOWN, Amount, read_amount, spell
from pipefit.sizing.sized_step import SIZED, SizedStep

AmountsBySide = dict[Side, dict[str, Amount]]

# A "peer" has a size of its own in the run, and is judged with that.
Role = Literal["own", "peer", "argo", "other"]
Stage = Literal["init", "native sidecar", "running"]


@dataclass(frozen=True)
class Defaults:
    """What the namespace's LimitRanges do to each container."""

    amounts: AmountsBySide
    # No admitted container requests less than this, whatever else is unknown about it.
    floors: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Container:
    name: str
    role: Role
    stage: Stage
    amounts: AmountsBySide
    # The side and resource of each amount that a LimitRange supplied.
    defaulted: frozenset[tuple[Side, str]]
    # It may have amounts that are not listed.
    open: bool
    floors: Mapping[str, int]

    def amount(self, side: Side, resource: str) -> Amount | None:
        """None only where it is certain that there is none."""
        found = self.amounts[side].get(resource, UNKNOWN if self.open else None)
        if found and not found.exact and side == "requests":
            return Amount(max(found.least, self.floors.get(resource, 0)), exact=False)
        return found

    @property
    def title(self) -> str:
        return f"Argo's {self.name} container" if self.role == "argo" else f"container {plain(self.name)}"


@dataclass(frozen=True)
class Pod:
    spec: Json
    # Init containers first, in the order in which they start.
    containers: list[Container]

    def total(self, side: Side, resource: str) -> Amount | None:
        """The most that is held at once: an init container runs beside only the native sidecars before it."""
        if (stated := self.pod_level(side).get(resource)) is not None:
            return stated
        running = sidecars = peak = 0
        exact, present = True, False
        for container in self.containers:
            if (amount := container.amount(side, resource)) is None:
                continue
            exact, present = exact and amount.exact, True
            if container.stage == "init":
                peak = max(peak, sidecars + amount.least)
            elif container.stage == "native sidecar":
                sidecars += amount.least
            else:
                running += amount.least
        if not present:
            return self.pod_level("limits").get(resource)
        return Amount(max(peak, sidecars + running), exact)

    def pod_level(self, side: Side) -> dict[str, Amount]:
        """These count in place of the containers'."""
        return {
            name: read_amount(v) for name, v in mapping(mapping(self.spec.get("resources")).get(side)).items()
        }

    def requests(self) -> dict[str, int]:
        """What the scheduler must find room for, at the least."""
        resources = {resource for container in self.containers for resource in container.amounts["requests"]}
        resources |= {resource for side in SIDES for resource in self.pod_level(side)}
        totals = {resource: self.total("requests", resource) for resource in sorted(resources)}
        return {resource: total.least for resource, total in totals.items() if total and total.least}

    def is_best_effort(self) -> bool | None:
        totals = [self.total(side, resource) for side in SIDES for resource in ("cpu", "memory")]
        if any(total and total.least for total in totals):
            return False
        return True if all(total is None or total.exact for total in totals) else None

    def share_of_others(self, side: Side, resource: str) -> str:
        """Why the total is more than the step itself asked for, as a clause; empty if it is not."""
        held = [(c, amount.least) for c in self.containers if (amount := c.amount(side, resource))]
        total = self.total(side, resource) or UNKNOWN
        extra = total.least - sum(least for container, least in held if container.role == "own")
        others = [c.title for c, least in held if least and c.role != "own" and c.stage != "init"]
        init_containers = [c.title for c, least in held if least and c.stage == "init"]
        if extra <= 0:
            return ""
        if resource in self.pod_level(side) or not held:
            return " (at pod level)"
        if total.least > sum(least for container, least in held if container.stage != "init"):
            return f" (the peak is at its start, with {listing(init_containers)})"
        return f" (counting {spell(extra, resource)} for {listing(others)})"


def own_container(step: SizedStep) -> str:
    """The container that a size applies to. That of a member ends its step's name."""
    if step.pods:
        return step.pods.container
    above, _, member = step.name.rpartition("/")
    containers = (*mappings(step.pod.get("containers")), *mappings(step.pod.get("initContainers")))
    sized = [c for c in containers if c.get(SIZED)] or mappings(step.pod.get("containers"))
    return member if above and any(c.get("name") == member for c in sized) else "main"


def build_pod(
    spec: Json, own: str, executor: Json | None, defaults: Defaults | None, *, of_argo: bool = True
) -> Pod:
    """`executor` and `defaults` are None where they are not known."""
    containers = []
    for given, stage, argo_name in _members(spec, of_argo):
        name = str(given.get("name"))
        is_argos = name == argo_name
        role: Role = "argo" if is_argos else "own" if (name, stage) == (own, "running") else "other"
        if given.get(SIZED):
            role = "own" if name == own else "peer"
        layers = [*([executor or {}] if is_argos else ()), mapping(given.get("resources"))]
        containers.append(_container(name, role, stage, layers, is_argos and executor is None, defaults))
    return Pod(spec, containers)


def _members(spec: Json, of_argo: bool) -> Iterator[tuple[Json, Stage, str]]:
    """Argo's containers are listed only where a podSpecPatch sets something on them."""
    # In Argo 4.1, a supervisor may take the place of both.
    is_supervised = any(given.get("name") == "supervisor" for given in mappings(spec.get("containers")))
    argo_names = ("", "") if not of_argo else ("", "supervisor") if is_supervised else ("init", "wait")
    for key, argo_name in zip(("initContainers", "containers"), argo_names, strict=True):
        listed = mappings(spec.get(key))
        argo = next((given for given in listed if given.get("name") == argo_name), {"name": argo_name})
        for given in ([argo] if argo_name else []) + [given for given in listed if given is not argo]:
            if key == "containers":
                yield given, "running", argo_name
            else:
                yield given, "native sidecar" if given.get("restartPolicy") == "Always" else "init", argo_name


def _container(
    name: str, role: Role, stage: Stage, layers: list[Json], is_open: bool, defaults: Defaults | None
) -> Container:
    amounts: AmountsBySide = {"requests": {}, "limits": {}}
    for layer in layers:
        for side in SIDES:
            for resource, value in mapping(layer.get(side)).items():
                if "{{" in resource:
                    is_open = True
                elif value is None:
                    amounts[side].pop(resource, None)
                else:
                    amounts[side][resource] = read_amount(value)
    defaulted = set()
    if not is_open:
        amounts["requests"] = amounts["limits"] | amounts["requests"]
    if defaults and not is_open:
        for side in SIDES:
            for resource, amount in defaults.amounts[side].items():
                if resource not in amounts[side]:
                    amounts[side][resource] = amount
                    defaulted.add((side, resource))
    floors = defaults.floors if defaults else {}
    return Container(name, role, stage, amounts, frozenset(defaulted), is_open or not defaults, floors)
