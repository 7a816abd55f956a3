"""The parts of a Workflow that all of its steps share: volumes, claims, templateDefaults and its patch."""

from collections.abc import Iterator
from dataclasses import replace

from pipefit.api.model import Json
from pipefit.api.problems import Problem
from pipefit.pipelines.argo.effective import MAIN
from pipefit.pipelines.argo.merging import with_defaults
from pipefit.pipelines.argo.patch_checks import patch_problems
from pipefit.pipelines.argo.patches import Patch, dump_patch, read_patch
from pipefit.pipelines.argo.placeholders import Lookup
from pipefit.pipelines.argo.pods import Pod
from pipefit.pipelines.argo.quantities import Quantity, quantities_of, settle_quantities, untyped_quantities
from pipefit.pipelines.shapes import listed, part
from pipefit.sizing.compiled_step import is_deferred
from pipefit.sizing.findings import Findings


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
        if fields:
            self.spec = self.spec | {
                "templateDefaults": {k: v for k, v in defaults.items() if k not in fields}
            }

        self._lookup = lookup
        self.compiled_patch = read_patch(spec.get("podSpecPatch"), lookup)
        self._patch = _mended(self.compiled_patch)
        if self._patch is not self.compiled_patch:
            self.spec = self.spec | {"podSpecPatch": self._patch.text}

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


def _mended(patch: Patch) -> Patch:
    """The Workflow's patch, with the run's values as text and without main's amounts that cannot be parsed.

    Argo parses each patch alone, so a later one cannot cure them. Sizing refuses those that the run leaves.
    """
    spoilt = [quantity for quantity in quantities_of(patch.tree) if _is_spoilt(patch.tree, quantity)]
    if not patch.is_exact or patch.intruding or not (spoilt or patch.quoted):
        return patch
    containers = [dict(container) for container in listed(patch.tree, "containers")]
    for _, index, _, side, resource in (quantity.path for quantity in spoilt):
        container = containers[int(index)]
        block = {k: v for k, v in container["resources"][side].items() if k != resource}
        container["resources"] = container["resources"] | {side: block}
    tree = patch.tree | ({"containers": containers} if spoilt else {})
    return replace(patch, text=dump_patch(tree), tree=tree, quoted=[])


def _is_spoilt(tree: Json, quantity: Quantity) -> bool:
    if quantity.path[0] != "containers" or quantity.path[2] != "resources":
        return False
    is_main = tree["containers"][quantity.path[1]].get("name") == MAIN
    is_known = not is_deferred(f"{quantity.resource}{quantity.value}")
    return is_main and is_known and not quantity._replace(value=str(quantity.value)).is_typed
