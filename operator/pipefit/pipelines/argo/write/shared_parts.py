"""The parts of a Workflow that all of its steps share: volumes, claims, templateDefaults and its patch."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from pipefit.api.model import Json
from pipefit.api.problems import Problem
from pipefit.pipelines.argo.language.effective import MAIN
from pipefit.pipelines.argo.language.merging import join_patches, named, type_of, with_defaults
from pipefit.pipelines.argo.language.patches import Patch, dump_patch, read_patch
from pipefit.pipelines.argo.language.placeholders import Lookup
from pipefit.pipelines.argo.language.quantities import (
    Quantity,
    quantities_of,
    settle_quantities,
    untyped_quantities,
)
from pipefit.pipelines.argo.read.pods import Pod
from pipefit.pipelines.argo.write.pod.editor import TemplateEditor
from pipefit.pipelines.argo.write.pod.patch_checks import patch_problems
from pipefit.pipelines.json_paths import listed, part, replaced
from pipefit.sizing.compiled_step import is_deferred
from pipefit.sizing.findings import Findings

_WAIT = "wait"


class SharedParts:
    """What has a quantity that differs from step to step is handed down to the steps' own templates."""

    def __init__(self, spec: Json, lookup: Lookup, findings: Findings) -> None:
        self.spec, late = settle_quantities(spec, lookup, findings, "the Workflow", None)
        late_names = {volume.get("name") for volume in listed(late, "volumes")}
        self._late_volumes = [v for v in listed(spec, "volumes") if v.get("name") in late_names]
        defaults = part(spec, "templateDefaults")
        fields = {quantity.path[0] for quantity in untyped_quantities(defaults)}
        # A member's size is written where the member is listed.
        fields |= {"containerSet"} if part(defaults, "containerSet").get("containers") else set()
        self._late_defaults = {field: value for field, value in defaults.items() if field in fields}
        for field in fields:
            self.spec = replaced(self.spec, ("templateDefaults", field), None)

        self._lookup = lookup
        self._wait: list[Json] = []
        self.compiled_patch = read_patch(spec.get("podSpecPatch"), lookup)
        self._patch = _parsable_patch(self.compiled_patch)
        if self._patch is not self.compiled_patch:
            self.spec = self.spec | {"podSpecPatch": self._patch.text}

    def keep_wait_off(self, pods: Collection[Pod], findings: Findings, *, may_move: bool) -> None:
        """In a pod that has no `wait`, a patch for it adds a container without an image."""
        failing = [pod for pod in pods if pod.lacks_wait and pod.container(_WAIT).keys() - {"name"}]
        failing = [pod for pod in failing if not pod.container(_WAIT).get("image")]
        patch, containers = self._patch, listed(self._patch.tree, "containers")
        is_plain = patch.is_exact and not (patch.varies_by_step or patch.read_as_syntax or patch.fault)
        if failing and may_move and is_plain and named(containers, _WAIT):
            self._wait = [entry for entry in containers if entry.get("name") == _WAIT]
            tree = replaced(
                patch.tree, ("containers",), [c for c in containers if c not in self._wait] or None
            )
            self._patch = replace(patch, text=dump_patch(tree), tree=tree)
            self.spec = self.spec | {"podSpecPatch": self._patch.text}
            failing = [pod for pod in failing if named(listed(pod.own_patch.tree, "containers"), _WAIT)]
        for pod in failing:
            text = (
                f"a podSpecPatch names the container {_WAIT}, which a {type_of(pod.call.template)} "
                "step lacks, so the step will fail; move that entry to the templates that have a container"
            )
            findings.warn(text, pod.call.name)

    def hand_down_wait(self, editor: TemplateEditor) -> None:
        if self._wait and not editor.pod.lacks_wait:
            own = [entry for entry in listed(editor.kept, "containers") if entry.get("name") == _WAIT]
            editor.add_to_patch(join_patches({}, {"containers": [*self._wait, *own]}))

    def patch_problems(self) -> Iterator[Problem]:
        yield from patch_problems(self._patch, "the Workflow's podSpecPatch", None)
        deletion = read_patch(part(self.spec, "artifactGC").get("podSpecPatch"), self._lookup)
        yield from patch_problems(deletion, "the podSpecPatch of artifactGC", None)

    def patch_for(self, pod: Pod) -> Patch:
        return read_patch(self._patch.text, pod.call.lookup) if self._patch.varies_by_step else self._patch

    def template_for(self, pod: Pod) -> Json:
        call = pod.call
        template = with_defaults(call.template, self._late_defaults)
        if self._late_volumes:
            used = {volume.get("name") for volume in listed(pod.unpatched, "volumes")}
            used -= {volume.get("name") for volume in listed(call.merged, "volumes")}
            if handed_down := [volume for volume in self._late_volumes if volume.get("name") in used]:
                return template | {"volumes": [*listed(template, "volumes"), *handed_down]}
        return template


def _parsable_patch(patch: Patch) -> Patch:
    """The Workflow's patch, with the run's values as text and without main's amounts that cannot be parsed.

    Argo parses each patch alone, so a later one cannot cure them. Sizing refuses those that the run leaves.
    """
    unparsable = [quantity for quantity in quantities_of(patch.tree) if _is_unparsable(patch.tree, quantity)]
    if not patch.is_exact or patch.read_as_syntax or not (unparsable or patch.needs_quoting):
        return patch
    tree = patch.tree
    for quantity in unparsable:
        tree = replaced(tree, quantity.path, None)
    return replace(patch, text=dump_patch(tree), tree=tree, needs_quoting=[])


def _is_unparsable(tree: Json, quantity: Quantity) -> bool:
    if quantity.path[0] != "containers" or quantity.path[2] != "resources":
        return False
    is_main = tree["containers"][quantity.path[1]].get("name") == MAIN
    is_known = not is_deferred(f"{quantity.resource}{quantity.value}")
    return is_main and is_known and not quantity._replace(value=str(quantity.value)).is_typed
