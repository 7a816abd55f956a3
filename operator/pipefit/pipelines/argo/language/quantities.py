"""The typed quantities of a Workflow, other than those of a step's main container.

One that Argo cannot parse breaks more than its own run: stored under the minimal CRD, it makes `argo list`
fail for the whole namespace. So each is made concrete, or moved into a patch, or refused.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from pipefit.api.checks.resources import amount_fault, quantity_fault
from pipefit.api.model import Json
from pipefit.api.problems import FieldPath, Problem, quote, spell_path
from pipefit.api.quantity import amount_of
from pipefit.api.reasons import Reason
from pipefit.pipelines.argo.language.effective import HELPER_LISTS
from pipefit.pipelines.argo.language.placeholders import Lookup, Traced, fill
from pipefit.pipelines.json_paths import replaced, value_at
from pipefit.sizing.compiled_step import SIDES, is_deferred
from pipefit.sizing.findings import Findings
from pipefit.sizing.rules.gpus import VENDOR_KEYS

# Where each list of a template ends up in the pod.
_IN_POD = HELPER_LISTS | {"volumes": "volumes"}
_CONTAINER_FIELDS = ("container", "script", "containerSet", "containers", "sidecars", "initContainers")


class Quantity(NamedTuple):
    path: FieldPath
    value: object
    resource: str

    @property
    def is_typed(self) -> bool:
        """Argo's CRD takes it as it is. It refuses 0.5 unless that is in quotes."""
        if "{{" in self.resource or self.resource in VENDOR_KEYS:
            return False
        return type(self.value) is int or (isinstance(self.value, str) and amount_of(self.value) is not None)

    @property
    def is_of_main_container(self) -> bool:
        return self.path[0] in ("container", "script", "containerSet") and self.path[-3] == "resources"


def quantities_of(holder: Json) -> Iterator[Quantity]:
    """Those of a template, of a Workflow's spec outside its templates, or of a podSpecPatch."""
    containers: list[tuple[FieldPath, Any]] = []
    for kind in filter(holder.get, _CONTAINER_FIELDS):
        if kind in ("container", "script"):
            containers.append(((kind,), holder[kind]))
        else:
            containers += _items(holder, (kind, "containers") if kind == "containerSet" else (kind,))
    for where, container in containers:
        if container:
            yield from _amounts(container, where, ("resources",))
            for inner, variable in _items(container, ("env",)):
                yield from _single(variable, (*where, *inner), ("valueFrom", "resourceFieldRef", "divisor"))
    for where, volume in _items(holder, ("volumes",)):
        yield from _single(volume, where, ("emptyDir", "sizeLimit"))
        yield from _amounts(volume, where, ("ephemeral", "volumeClaimTemplate", "spec", "resources"))
    for where, claim in _items(holder, ("volumeClaimTemplates",)):
        yield from _amounts(claim, where, ("spec", "resources"))


def untyped_quantities(holder: Json) -> list[Quantity]:
    return [quantity for quantity in quantities_of(holder) if not quantity.is_typed]


def settle_quantities(
    holder: Json, lookup: Lookup, findings: Findings, where: str, template: str | None
) -> tuple[Json, Json]:
    """`holder` with all but its main containers' made concrete, and a patch for those left to run time."""
    settled = holder
    late: dict[FieldPath, None] = {}
    for quantity in quantities_of(holder):
        if quantity.is_of_main_container or quantity.is_typed:
            continue
        *above, written = quantity.path
        key, value = fill(written, lookup), fill(quantity.value, lookup)
        settled = replaced(settled, quantity.path, None)
        if is_deferred(key + value) and quantity.path[0] in _IN_POD and "env" not in quantity.path:
            late[quantity.path[:2]] = None
        elif problem := quantity_problem(quantity._replace(value=value), where, template):
            findings.refuse(problem)
        else:
            settled = replaced(settled, (*above, VENDOR_KEYS.get(key, str(key))), str(value))
    patch: Json = {}
    for kind, index in late:
        item = holder[str(kind)][index]
        moved = item if kind == "volumes" else {"name": item.get("name"), "resources": item["resources"]}
        patch.setdefault(_IN_POD[str(kind)], []).append(moved)
    return settled, patch


def quantity_problem(quantity: Quantity, where: str, template: str | None) -> Problem | None:
    """For a value whose placeholders were filled as far as they can be."""
    value = quantity.value
    parameter = value.parameter if isinstance(value, Traced) else None
    fault: str | None
    if isinstance(value, Traced) and value.is_deferred:
        fault = f"{quote(value)} is known only at run time, too late for Argo; use a workflow parameter"
    elif parameter:
        fault = quantity_fault(quantity.resource, value)
    else:
        fault = amount_fault("", value)
    if not fault:
        return None
    message = f"{where}, {spell_path(quantity.path)}: {fault}"
    if parameter:
        return Problem(Reason.INVALID_PARAMETER, message, ("spec", "parameters", parameter), template)
    return Problem(Reason.INVALID_RESOURCES, message, (), template)


def _items(node: Json, path: FieldPath) -> list[tuple[FieldPath, Any]]:
    items = value_at(node, *path) if path[0] in node else None
    return [((*path, index), item) for index, item in enumerate(items)] if isinstance(items, list) else []


def _single(node: Json, where: FieldPath, path: FieldPath) -> Iterator[Quantity]:
    if (value := value_at(node, *path)) is not None:
        yield Quantity((*where, *path), value, "storage" if "emptyDir" in path else "")


def _amounts(node: Json, where: FieldPath, path: FieldPath) -> Iterator[Quantity]:
    if resources := value_at(node, *path):
        for side in SIDES:
            if isinstance(block := value_at(resources, side), dict):
                for resource, value in block.items():
                    if value is not None:
                        yield Quantity((*where, *path, side, resource), value, resource)
