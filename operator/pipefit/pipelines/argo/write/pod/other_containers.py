"""What sizing a sidecar, an init container or one of Argo's own takes beyond sizing a main container."""

from pipefit.api.model import Json
from pipefit.api.reasons import Reason
from pipefit.pipelines.argo.language.effective import SIZED_HELPERS
from pipefit.pipelines.argo.language.merging import named
from pipefit.pipelines.argo.write.pod.editor import TemplateEditor
from pipefit.pipelines.json_paths import listed, part, replaced
from pipefit.sizing.compiled_step import SIDES, Decision, Part, side_of
from pipefit.sizing.sized_step import SIZED


def write_helpers(editor: TemplateEditor, decisions: dict[str, Decision]) -> None:
    """`decisions` are those of all the pod's containers, whose resources have been written."""
    if not (helpers := [name for name, decision in decisions.items() if decision.step.part]):
        return
    editor.template = replaced(editor.template, ("metadata", "annotations", SIZED_HELPERS), ",".join(helpers))
    if any(editor.pod.list_of(name) == "initContainers" for name in helpers):
        editor.keeps_start_order = True
        if not editor.pod.own_patch.is_exact and editor.kept.get("initContainers"):
            editor.refuse(
                Reason.UNSUPPORTED,
                "its podSpecPatch lists init containers and is built at run time, so adding to it could "
                "change their order; write the patch out, or size only the other containers",
            )
    for name, decision in decisions.items():
        containers = listed(editor.sized, where := editor.pod.list_of(name))
        marked = named(containers, name) | {"name": name, SIZED: True}
        if decision.step.part is Part.EXECUTOR:
            marked["resources"] = _executor_resources(named(listed(editor.added, where), name), decision)
        others = [marked if one.get("name") == name else one for one in containers]
        editor.sized = editor.sized | {where: others if marked in others else [marked, *others]}


def _executor_resources(patch: Json, decision: Decision) -> Json:
    """With None for each amount that the patch takes away from Argo's executor.resources."""
    return {side: part(patch, "resources", side) | side_of(decision.resources, side) for side in SIDES}
