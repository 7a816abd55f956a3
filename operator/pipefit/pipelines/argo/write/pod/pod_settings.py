"""Writing the rest of a size: hidden GPUs, shared memory and placement."""

from pipefit.api.model import Json
from pipefit.api.problems import quote
from pipefit.api.reasons import Reason
from pipefit.pipelines.argo.language.merging import apply_patch, named
from pipefit.pipelines.argo.read.calls import PLACEMENT
from pipefit.pipelines.argo.read.pods import inherited
from pipefit.pipelines.argo.write.pod.editor import TemplateEditor
from pipefit.pipelines.json_paths import listed, part
from pipefit.sizing.compiled_step import (
    SHARED_MEMORY_PATH,
    SHARED_MEMORY_VOLUME,
    Decision,
    is_shared_memory_path,
)
from pipefit.sizing.rules.gpus import HIDING_VARIABLE, hides_gpus


def write_pod_settings(editor: TemplateEditor, decisions: dict[str, Decision]) -> None:
    """`decisions` are by container."""
    for position, (name, decision) in enumerate(decisions.items()):
        if decision.hide_gpus is not None:
            _write_gpu_visibility(editor, name, decision.hide_gpus)
        if decision.shared_memory:
            volume = SHARED_MEMORY_VOLUME + (f"-{position}" if position else "")
            _write_shared_memory(editor, name, decision.shared_memory, volume)
    if not all(decision.inherits_placement for decision in decisions.values()):
        _drop_placement(editor)
    if selected := [entry for decision in decisions.values() for entry in decision.node_selector.items()]:
        _write_node_selector(editor, selected)
    if tolerations := [each for decision in decisions.values() for each in decision.tolerations]:
        _write_tolerations(editor, tolerations)


def _write_gpu_visibility(editor: TemplateEditor, name: str, hide: bool) -> None:
    variables = listed(editor.container(name), "env")
    if hide:
        editor.set_in_container(name, "env", _replacing(variables, "name", HIDING_VARIABLE))
        if editor.may_be_undone(HIDING_VARIABLE["name"]):
            editor.add_to_patch(editor.patch_of(name, {"env": [HIDING_VARIABLE | {"valueFrom": None}]}))
    elif hiding := list(filter(hides_gpus, listed(editor.pod.container(name), "env"))):
        editor.shows_gpus = True
        editor.set_in_container(name, "env", [each for each in variables if not hides_gpus(each)])
        if names := [each["name"] for each in hiding if editor.may_be_undone(each["name"])]:
            editor.add_to_patch(
                editor.patch_of(name, {"env": [{"name": n, "$patch": "delete"} for n in names]})
            )


def _write_shared_memory(editor: TemplateEditor, name: str, size: str, new_volume: str) -> None:
    mounts = listed(editor.pod.container(name), "volumeMounts")
    held = next((m for m in mounts if _is_at_shared_memory(m)), {})
    is_reused = bool(held) and _is_only_shared_memory(editor.pod.spec, held)
    volume_name = str(held["name"]) if is_reused else new_volume
    volume = {"name": volume_name, "emptyDir": {"medium": "Memory", "sizeLimit": size}}
    mount = {"name": volume_name, "mountPath": str(held.get("mountPath", SHARED_MEMORY_PATH))}
    remount = editor.patch_of(name, {"volumeMounts": [dict.fromkeys(held) | mount]})
    change = {"volumes": [volume]} | ({} if is_reused else remount)
    editor.sized = apply_patch(editor.sized, change)
    is_in_patch = named(listed(editor.added, "volumes"), volume_name)
    # A containerSet's own mounts are added to each member's, and only a patch can replace one.
    is_of_the_set = held and not is_reused and editor.pod.is_set
    if is_in_patch or is_of_the_set or editor.may_be_undone(volume_name, SHARED_MEMORY_PATH):
        editor.add_to_patch(change)
        return
    editor.set("volumes", _replacing(listed(editor.template, "volumes"), "name", volume))
    if not is_reused:
        written = listed(editor.container(name), "volumeMounts")
        editor.set_in_container(name, "volumeMounts", _replacing(written, "mountPath", mount))


def _is_at_shared_memory(mount: Json) -> bool:
    return is_shared_memory_path(mount.get("mountPath"))


def _is_only_shared_memory(pod: Json, held: Json) -> bool:
    """Such an emptyDir is resized and not replaced, since a sidecar may share it."""
    source = named(listed(pod, "volumes"), held.get("name", "")).get("emptyDir")
    containers = (*listed(pod, "containers"), *listed(pod, "initContainers"))
    mounts = [
        m for one in containers for m in listed(one, "volumeMounts") if m.get("name") == held.get("name")
    ]
    if source is None or all(map(_is_at_shared_memory, mounts)):
        return source is not None
    return source.get("medium") == "Memory" and not any(
        m.get("subPath") or m.get("subPathExpr") for m in mounts
    )


def _drop_placement(editor: TemplateEditor) -> None:
    """By the patch: a template without placement would get that of its group or of the Workflow."""
    own = editor.pod.own_patch
    if not own.is_exact and own.tree.keys() & set(PLACEMENT):
        fault = (
            "its podSpecPatch sets a placement and is built at run time, so inheritPlacement cannot drop it"
        )
        editor.refuse(Reason.UNSUPPORTED, f"{fault}; write the patch out")
        return
    dropped = {"nodeSelector": None, "tolerations": None, "affinity": {"nodeAffinity": None}}
    editor.add_to_patch(dropped)
    editor.sized = apply_patch(editor.sized, dropped)
    editor.set("nodeSelector", {})
    editor.set("tolerations", [])


def _write_node_selector(editor: TemplateEditor, selected: list[tuple[str, str]]) -> None:
    selector: dict[str, str] = {}
    for label, value in selected:
        if selector.setdefault(label, value) != value:
            fault = f"its containers share a pod but select two values of {quote(label)}; keep one"
            editor.refuse(Reason.INVALID_RESOURCES, fault)
    present = {} if editor.has_holes else part(editor.sized, "nodeSelector")
    if editor.added.get("nodeSelector", True) is None:
        # The template's own selector keeps out the Workflow's, which may hold labels that nobody can see.
        editor.set("nodeSelector", dict(selector))
        editor.added["nodeSelector"] = dict.fromkeys(part(editor.pod.spec, "nodeSelector"))
    # Only a patch merges with a nodeSelector that the controller's own defaults may hold.
    if added := {label: value for label, value in selector.items() if present.get(label) != value}:
        editor.add_to_patch({"nodeSelector": added})
        editor.sized = apply_patch(editor.sized, {"nodeSelector": added})


def _write_tolerations(editor: TemplateEditor, wanted: list[Json]) -> None:
    present = listed(editor.sized, "tolerations")
    added = [each for position, each in enumerate(wanted) if each not in [*present, *wanted[:position]]]
    if not added:
        return
    editor.sized = editor.sized | {"tolerations": [*present, *added]}
    if editor.may_be_undone("tolerations") or "tolerations" in editor.added:
        is_appended = not editor.pod.own_patch.is_exact and "tolerations" in editor.kept
        editor.add_to_patch({"tolerations": added if is_appended else [*present, *added]})
    else:
        written = inherited(editor.pod.call, editor.workflow, "tolerations") or []
        editor.set("tolerations", [*written, *added])


def _replacing(items: list[Json], key: str, new: Json) -> list[Json]:
    replaced = [dict(new) if item.get(key) == new[key] else item for item in items]
    return replaced if new in replaced else [*items, dict(new)]
