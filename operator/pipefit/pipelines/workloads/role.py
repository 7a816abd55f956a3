"""One role of a workload: where its manifest keeps the size, and what else must change with that.

Its pods come from an ordinary pod template. An adapter overrides what its kind does otherwise.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from pipefit.api.model import Json
from pipefit.api.problems import FieldPath, quote, spell_path
from pipefit.api.quantity import amount_of, quantity_text
from pipefit.documents.limits import Unreadable
from pipefit.pipelines.workloads.manifest import Manifest
from pipefit.sizing.compiled_step import SIDES, Decision, side_of
from pipefit.sizing.devices import is_gpu_or_share
from pipefit.sizing.rules.gpus import is_zero
from pipefit.sizing.sized_step import ADMISSION_FIELDS, Resources

DEFAULT_CONTAINER = "kubectl.kubernetes.io/default-container"
PLACEMENT = (("nodeSelector",), ("tolerations",), ("affinity", "nodeAffinity"))

_OF_THE_POD = ("nodeSelector", "tolerations", "affinity", "volumes", *ADMISSION_FIELDS)


class Unsuited(Exception):
    """The role cannot take the setting `key`. The message says why, and the way out."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


class DependentField(NamedTuple):
    """A field that repeats an amount of the role's pods, such as the number of processes in each."""

    path: FieldPath
    resource: str = "gpu"
    spell: Callable[[int], object] = int
    # What it counts as where it is absent. With None, it then follows by itself.
    default: int | None = None
    # What to write if roles that share it end up with different amounts.
    if_unequal: str | None = None
    may_be_zero: bool = False


@dataclass
class Role:
    manifest: Manifest
    name: str
    # Of its pod template.
    template: FieldPath
    # Of its number of pods. None for a role that always has one.
    replicas: FieldPath | None = None
    # False for one that only coordinates, such as a launcher.
    works: bool = True
    # What its kind calls the container to size. None where that is the first, whatever its name.
    preferred: str | None = "main"
    dependents: tuple[DependentField, ...] = ()
    # The bounds of an elastic number of pods.
    least: tuple[FieldPath, ...] = ()
    most: tuple[FieldPath, ...] = ()
    # Of the number that it starts with, between those.
    initial: tuple[FieldPath, ...] = ()
    # Other fields that take only a whole number.
    numbers: tuple[FieldPath, ...] = ()
    # It does not run at the same time as the other roles.
    runs_alone: bool = False

    @property
    def pod(self) -> FieldPath:
        return (*self.template, "spec")

    @property
    def metadata(self) -> FieldPath:
        return (*self.template, "metadata")

    @property
    def container(self) -> FieldPath:
        return self._evident_container() or (*self.pod, "containers", 0)

    def _has_choice(self) -> bool:
        return self.preferred is not None and len(self.manifest.items(*self.pod, "containers")) > 1

    def _evident_container(self) -> FieldPath | None:
        manifest = self.manifest
        if not (found := manifest.items(*self.pod, "containers")):
            raise Unreadable(f"its role {quote(self.name)} has no container")
        if not self._has_choice():
            return found[0]
        by_name = {manifest.value(*path, "name"): path for path in found}
        if self.preferred in by_name:
            return by_name[self.preferred]
        if (name := manifest.value(*self.metadata, "annotations", DEFAULT_CONTAINER)) and name in by_name:
            return by_name[name]
        with_gpus = [path for path in found if has_gpus(read_amounts(manifest, (*path, "resources")))]
        return with_gpus[0] if len(with_gpus) == 1 else None

    @property
    def container_name(self) -> str:
        return str(self.manifest.value(*self.container, "name"))

    @property
    def amounts(self) -> FieldPath:
        return (*self.container, "resources")

    def other_containers(self) -> Iterator[FieldPath]:
        for field in ("containers", "initContainers"):
            yield from (path for path in self.manifest.items(*self.pod, field) if path != self.container)

    @property
    def bounds(self) -> tuple[FieldPath, ...]:
        """The fields that may move with its number of pods."""
        return (*self.least, *self.initial, *self.most)

    def is_of_size(self, path: FieldPath) -> bool:
        """Beyond the fields of any pod, such as `resources`."""
        return path in (self.replicas, *self.bounds, *(dependent.path for dependent in self.dependents))

    def doubts(self, decision: Decision) -> Iterator[str]:
        """Warnings, from the manifest as it is before any edit."""
        is_sized = decision.resources != decision.step.resources or decision.shared_memory
        if is_sized and self._has_choice() and not self._evident_container():
            yield (
                f"its size goes to {quote(self.container_name)}, the first of its containers; to choose "
                f"one, name it in the pod template's annotation {DEFAULT_CONTAINER}"
            )

    def prepare(self, settings: set[str]) -> None:
        """Called before any edit, with the fields of the size. Raises Unsuited."""
        changed = settings & {f"{side}.{resource}" for side in SIDES for resource in ("cpu", "memory")}
        if changed and self.manifest.get(*self.pod, "resources"):
            raise Unsuited(
                min(changed), "its pods have resources at pod level; remove those from the manifest"
            )
        # New GPUs must not change which container is taken for the sized one.
        sets_devices = any(map(device_of, settings))
        if sets_devices and self._has_choice() and self.container_name != self.preferred:
            self.mark_pods({"annotations": {DEFAULT_CONTAINER: self.manifest.get(*self.container, "name")}})

    def drop_placement(self) -> None:
        for path in PLACEMENT:
            self.manifest.remove((*self.pod, *path))

    def mark_pods(self, metadata: Json) -> None:
        """Adds labels and annotations."""
        for kind, entries in metadata.items():
            for key, value in entries.items():
                self.manifest.set((*self.metadata, kind, key), value)

    def count(self) -> int | None:
        return self.manifest.number(*self.replicas, default=1) if self.replicas else 1

    def set_count(self, count: int) -> None:
        assert self.replicas
        manifest = self.manifest
        least, most = (
            {manifest.value(*path) for path in paths} - {None} for paths in (self.least, self.most)
        )
        # Equal bounds only repeat the number of pods. Others are a range, which is not the run's to narrow.
        is_fixed = len(least) == 1 and least == most and manifest.value(*self.replicas) in (None, *least)
        for paths, widen in (((*self.least, *self.initial), min), (self.most, max)):
            for path in (path for path in paths if manifest.get(*path) is not None):
                bound = manifest.number(*path)
                if is_fixed or (bound is not None and widen(bound, count) != bound):
                    manifest.set(path, str(count) if is_setting(path) else count)
        manifest.set(self.replicas, count)

    def resources(self) -> Resources:
        return read_amounts(self.manifest, self.amounts)

    def set_resources(self, decision: Decision) -> None:
        before, wanted = self.resources(), decision.resources
        for side in SIDES:
            path, amounts = (*self.amounts, side), side_of(wanted, side)
            written = {self.manifest.filled(key): key for key in self.manifest.keys(*path)}
            for resource, value in amounts.items():
                if side_of(before, side).get(resource) != value:
                    self.manifest.set((*path, written.get(resource, resource)), str(value))
            for resource in written.keys() - amounts.keys():
                self.manifest.remove((*path, written[resource]))

    def describe(self) -> Json:
        """Its pod, as `SizedStep.pod` has it."""
        manifest = self.manifest
        pod = {
            field: manifest.filled(found)
            for field in _OF_THE_POD
            if (found := manifest.get(*self.pod, field))
        }
        pod["containers"] = [{"name": self.container_name, "resources": vars(self.resources())}]
        for path in self.other_containers():
            other: Json = {field: manifest.value(*path, field) for field in ("name", "restartPolicy")}
            other["resources"] = vars(read_amounts(manifest, (*path, "resources")))
            pod.setdefault("initContainers" if path[-2] == "initContainers" else "containers", []).append(
                other
            )
        return pod


def read_amounts(manifest: Manifest, path: FieldPath) -> Resources:
    return Resources(
        *(
            {
                manifest.filled(key): text
                for key in manifest.keys(*path, side)
                if (text := manifest.value(*path, side, key)) is not None
            }
            for side in SIDES
        )
    )


def has_gpus(resources: Resources) -> bool:
    amounts = resources.requests | resources.limits
    return any(is_gpu_or_share(name) and not is_zero(count) for name, count in amounts.items())


def device_of(setting: str) -> str | None:
    """The one that a field of a size, such as `limits.nvidia.com/gpu`, is about."""
    side, _, name = setting.partition(".")
    return name if side in SIDES and "/" in name else None


def is_setting(path: FieldPath) -> bool:
    """One of Spark's own, which are text to the API server."""
    return "." in str(path[-1])


def name_at(manifest: Manifest, *path: str | int) -> str:
    if not (name := manifest.value(*path)):
        raise Unreadable(f"it lacks {spell_path(path)}")
    return str(name)


def whole(amount: object) -> int | None:
    """Rounded up. None for what is no amount, or not yet."""
    return None if (number := amount_of(quantity_text(amount))) is None else math.ceil(number)


def in_groups_of(size: int | None, count: int, what: str) -> int:
    """How many groups make `count` pods."""
    if not size:
        raise Unsuited("replicas", f"its {what} is 0 or known only at run time; write it out in the manifest")
    if count % size:
        raise Unsuited("replicas", f"its pods come in groups of {size} ({what}); write a multiple of {size}")
    return count // size
