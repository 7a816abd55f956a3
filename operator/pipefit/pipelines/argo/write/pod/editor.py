"""One call's template while its sizes are being written.

A value goes into the template's typed field, where people look for it. It goes into the template's patch,
which Argo applies last, if it is left to run time or if something else could undo it. The run's own amounts
always go there too, since the controller's workflowDefaults may hold a patch that nobody can see from here.
"""

from typing import Any

from pipefit.api.model import Json
from pipefit.api.problems import Problem, quote
from pipefit.api.reasons import Reason
from pipefit.pipelines.argo.language.effective import HELPER_LISTS, MAIN, main_containers, written_container
from pipefit.pipelines.argo.language.merging import join_patches, type_of
from pipefit.pipelines.argo.language.patches import Patch, dump_patch, read_patch
from pipefit.pipelines.argo.language.quantities import settle_quantities
from pipefit.pipelines.argo.read.pods import Pod
from pipefit.pipelines.argo.write.pod.patch_checks import patch_problems
from pipefit.pipelines.argo.write.pod.patch_text import append_to_patch
from pipefit.pipelines.json_paths import listed, part, replaced
from pipefit.sizing.findings import Findings


class TemplateEditor:
    """Each change makes a shallow copy, so the compiled template stays as it is."""

    def __init__(
        self, pod: Pod, template: Json, workflow: Json, workflow_patch: Patch, findings: Findings
    ) -> None:
        """`workflow` and its patch are as they will be submitted."""
        self.pod, self.workflow, self.workflow_patch = pod, workflow, workflow_patch
        self._findings = findings
        self._title = f"step {quote(pod.call.name)}"
        self.has_holes = workflow_patch.has_holes or pod.own_patch.has_holes
        # The template's patch less what has moved out of it, and what is to be added to it.
        self.kept = pod.own_patch.tree
        self.template, self.added = settle_quantities(
            template, pod.call.lookup, findings, self._title, pod.call.template_name
        )
        # The pod with the run's sizes, on its first try.
        self.sized = pod.spec
        self.pod_changes: tuple[tuple[str, str, str, str], ...] = ()
        # A variable that hid the GPUs was removed.
        self.shows_gpus = False
        # A patch's init containers start in the order in which it lists them.
        self.keeps_start_order = False

    def container(self, name: str) -> Json:
        return written_container(self.template, name)

    def set(self, field: str, value: Json | list[Json] | str) -> None:
        """An empty value removes the field."""
        self.template = replaced(self.template, (field,), value or None)

    def set_in_container(self, name: str, field: str, value: Json | list[Json]) -> None:
        kind = type_of(self.template) or ""
        if name not in main_containers(self.template):
            # Argo's own containers are in neither list, and only a patch reaches them.
            for helpers in HELPER_LISTS:
                for index, helper in enumerate(listed(self.template, helpers)):
                    if helper.get("name") == name:
                        self.template = replaced(self.template, (helpers, index, field), value or None)
        elif self.pod.is_set:
            for index, member in enumerate(listed(self.template[kind], "containers")):
                if (member.get("name") or MAIN) == name:
                    self.template = replaced(self.template, (kind, "containers", index, field), value or None)
        else:
            self.template = replaced(self.template, (kind, field), value or None)

    def add_to_patch(self, change: Json) -> None:
        self.added = join_patches(self.added, change)

    def patch_of(self, name: str, fields: Json) -> Json:
        """A patch for one container."""
        return {self.pod.list_of(name): [{"name": name} | fields]}

    def may_be_undone(self, *words: str) -> bool:
        """Whether a patch or templateDefaults could have a say in a typed field."""
        others = repr([self.workflow_patch.tree, self.kept, self.workflow.get("templateDefaults")])
        return self.has_holes or any(word in others for word in words)

    def refuse(self, reason: Reason, fault: str) -> None:
        self._findings.refuse(Problem(reason, f"{self._title}: {fault}", (), self.pod.call.template_name))

    def finish(self, *, in_order: bool = False) -> None:
        """Writes the patch, and reads it once more as Argo will. `in_order` sorts the keys that it writes."""
        own, call = self.pod.own_patch, self.pod.call
        self.added = self._in_start_order(_sorted(self.added) if in_order else self.added)
        if not (own.text or self.added or self.workflow_patch.text):
            return
        if not (own.text or self.workflow_patch.text) and "{{" not in (plain := dump_patch(self.added)):
            self.set("podSpecPatch", plain)  # Every value in it has been checked.
            return
        text = self._rewritten_patch(in_order) if own.is_exact else append_to_patch(own, self.added)
        if text is None:
            self.refuse(
                Reason.UNSUPPORTED,
                "its podSpecPatch is built at run time and could undo the size; write out the patch's "
                "containers, or size only the other steps",
            )
        elif text != own.text:
            self.set("podSpecPatch", text)
            own = read_patch(text, call.lookup)
        for patch, owner in ((own, "its"), (self.workflow_patch, "the Workflow's")):
            title = f"{self._title}: {owner} podSpecPatch"
            self._findings.refuse(*patch_problems(patch, title, call.template_name))

    def _in_start_order(self, patch: Json) -> Json:
        if not self.keeps_start_order:
            return patch
        order = ["init", *(one.get("name") for one in listed(self.pod.spec, "initContainers"))]
        entries = sorted(
            listed(patch, "initContainers"), key=lambda one: (*order, one.get("name")).index(one.get("name"))
        )
        return patch | {"initContainers": entries} if entries else patch

    def _rewritten_patch(self, in_order: bool) -> str:
        own = self.pod.own_patch
        tree = self._in_start_order(join_patches(self.kept, self.added))
        if own.fault or own.read_as_syntax or (tree == join_patches(own.tree, {}) and not own.needs_quoting):
            return own.text
        tree = _sorted(tree) if in_order else tree
        # Without a patch of its own, the template would get that of templateDefaults.
        return dump_patch(tree) if tree or part(self.workflow, "templateDefaults").get("podSpecPatch") else ""


def _sorted(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: _sorted(node[key]) for key in sorted(node, key=str)}
    return list(map(_sorted, node)) if isinstance(node, list) else node
