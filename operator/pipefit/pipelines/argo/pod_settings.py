"""Writing the rest of a size: hidden GPUs, shared memory and placement."""

from pipefit.api.model import Json
from pipefit.api.problems import quote
from pipefit.api.reasons import Reason
from pipefit.pipelines.argo.draft import Draft, of_container
from pipefit.pipelines.argo.merging import apply_patch, named
from pipefit.pipelines.argo.pods import inherited
from pipefit.pipelines.shapes import listed, part
from pipefit.sizing.compiled_step import Decision
from pipefit.sizing.gpus import HIDING_VARIABLE

_SHARED_MEMORY_PATH = "/dev/shm"
_SHARED_MEMORY_VOLUME = "pipefit-shm"


def write_pod_settings(draft: Draft, decisions: dict[str, Decision]) -> None:
    """`decisions` are by container."""
    for position, (name, decision) in enumerate(decisions.items()):
        if decision.hide_gpus is not None:
            _write_gpu_visibility(draft, name, decision.hide_gpus)
        if decision.shared_memory:
            volume = _SHARED_MEMORY_VOLUME + (f"-{position}" if position else "")
            _write_shared_memory(draft, name, decision.shared_memory, volume)
    _write_node_selector(draft, list(decisions.values()))
    _write_tolerations(draft, [t for decision in decisions.values() for t in decision.tolerations])


def _write_gpu_visibility(draft: Draft, name: str, hide: bool) -> None:
    variables = listed(draft.container(name), "env")
    if hide:
        draft.set_in_container(name, "env", _replacing(variables, "name", HIDING_VARIABLE))
        if draft.may_be_undone(HIDING_VARIABLE["name"]):
            draft.add_to_patch(of_container(name, {"env": [HIDING_VARIABLE | {"valueFrom": None}]}))
    elif HIDING_VARIABLE in variables:
        draft.set_in_container(name, "env", [each for each in variables if each != HIDING_VARIABLE])


def _write_shared_memory(draft: Draft, name: str, size: str, new_volume: str) -> None:
    mounts = listed(draft.pod.container(name), "volumeMounts")
    held = next((m for m in mounts if str(m.get("mountPath")).rstrip("/") == _SHARED_MEMORY_PATH), {})
    # An emptyDir that is there already is resized, since a sidecar may share it.
    is_reused = named(listed(draft.pod.spec, "volumes"), held.get("name", "")).get("emptyDir") is not None
    volume_name = str(held["name"]) if is_reused else new_volume
    volume = {"name": volume_name, "emptyDir": {"medium": "Memory", "sizeLimit": size}}
    mount = {"name": volume_name, "mountPath": str(held.get("mountPath", _SHARED_MEMORY_PATH))}
    change = {"volumes": [volume]} | ({} if is_reused else of_container(name, {"volumeMounts": [mount]}))
    draft.sized = apply_patch(draft.sized, change)
    is_in_patch = named(listed(draft.added, "volumes"), volume_name)
    # A containerSet's own mounts are added to each member's, and only a patch can replace one.
    is_of_the_set = held and not is_reused and draft.pod.is_set
    if is_in_patch or is_of_the_set or draft.may_be_undone(volume_name, _SHARED_MEMORY_PATH):
        draft.add_to_patch(change)
        return
    draft.set("volumes", _replacing(listed(draft.template, "volumes"), "name", volume))
    if not is_reused:
        written = listed(draft.container(name), "volumeMounts")
        draft.set_in_container(name, "volumeMounts", _replacing(written, "mountPath", mount))


def _write_node_selector(draft: Draft, decisions: list[Decision]) -> None:
    selector: dict[str, str] = {}
    for label, value in (entry for decision in decisions for entry in decision.node_selector.items()):
        if selector.setdefault(label, value) != value:
            fault = f"its containers share a pod but select two values of {quote(label)}; keep one"
            draft.refuse(Reason.INVALID_RESOURCES, fault)
    present = {} if draft.has_holes else part(draft.pod.spec, "nodeSelector")
    # Only a patch merges with a nodeSelector that the controller's own defaults may hold.
    if added := {label: value for label, value in selector.items() if present.get(label) != value}:
        draft.add_to_patch({"nodeSelector": added})
        draft.sized = apply_patch(draft.sized, {"nodeSelector": added})


def _write_tolerations(draft: Draft, wanted: list[Json]) -> None:
    present = listed(draft.pod.spec, "tolerations")
    added = [each for position, each in enumerate(wanted) if each not in [*present, *wanted[:position]]]
    if not added:
        return
    draft.sized = draft.sized | {"tolerations": [*present, *added]}
    if draft.may_be_undone("tolerations"):
        is_appended = not draft.pod.own_patch.is_exact and "tolerations" in draft.kept
        draft.add_to_patch({"tolerations": added if is_appended else [*present, *added]})
    else:
        written = inherited(draft.pod.call, draft.workflow, "tolerations") or []
        draft.set("tolerations", [*written, *added])


def _replacing(items: list[Json], key: str, new: Json) -> list[Json]:
    replaced = [dict(new) if item.get(key) == new[key] else item for item in items]
    return replaced if new in replaced else [*items, dict(new)]
