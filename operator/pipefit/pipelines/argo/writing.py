"""Writing the decisions for one pod into its template.

A value goes into the template's typed field, where people look for it. It goes into the template's patch,
which Argo applies last, only if it is left to run time or if something else would undo it.
"""

from pipefit.api.model import Json
from pipefit.api.problems import Problem, quote
from pipefit.api.quantity import quantity_text
from pipefit.api.reasons import Reason
from pipefit.pipelines.argo.effective import main_containers, resources_of
from pipefit.pipelines.argo.merging import apply_patch, join_patches, listed, named, part, type_of
from pipefit.pipelines.argo.patch_checks import patch_problems
from pipefit.pipelines.argo.patch_text import append_to_patch
from pipefit.pipelines.argo.patches import Patch, dump_patch, read_patch
from pipefit.pipelines.argo.placeholders import Traced
from pipefit.pipelines.argo.pods import Pod, inherited, retry_strategy
from pipefit.pipelines.argo.quantities import Quantity, settle_quantities
from pipefit.pipelines.argo.retries import growing_memory, growing_strategy
from pipefit.sizing.compiled_step import SIDES, Decision, is_deferred, side_of
from pipefit.sizing.findings import Findings
from pipefit.sizing.gpus import HIDING_VARIABLE, is_zero

_SHARED_MEMORY_PATH = "/dev/shm"
_SHARED_MEMORY_VOLUME = "pipefit-shm"


class TemplateWriter:
    def __init__(
        self,
        pod: Pod,
        template: Json,
        workflow: Json,
        workflow_patch: Patch,
        findings: Findings,
        *,
        sparingly: bool,
    ) -> None:
        """`workflow` and its patch are as they will be submitted.

        `sparingly` leaves Argo the placeholders that it can fill, so that a reference may stay one.
        """
        self._pod, self._call, self._findings = pod, pod.call, findings
        self._workflow, self._workflow_patch = workflow, workflow_patch
        self._sparingly = sparingly
        self._has_holes = workflow_patch.has_holes or pod.own_patch.has_holes
        # The template's patch less what moved out of it, and what is to be added to it.
        self._kept = pod.own_patch.tree
        self._template, self._added = settle_quantities(
            template, pod.call.lookup, findings, self._where, pod.call.template_name
        )
        # The pod with the run's sizes, on its first try.
        self.sized = pod.spec

    @property
    def _where(self) -> str:
        return f"step {quote(self._call.name)}"

    def write(self, decisions: dict[str, Decision]) -> Json:
        """The template for this call. The compiled one is not changed."""
        for name, decision in decisions.items():
            self._write_resources(name, decision)
            self._write_gpu_visibility(name, decision.hide_gpus)
            if decision.shared_memory:
                self._write_shared_memory(name, decision.shared_memory)
        self._write_placement(list(decisions.values()))
        self._write_patch()
        return self._template

    def _write_resources(self, name: str, decision: Decision) -> None:
        wanted = {side: dict(side_of(decision.resources, side)) for side in SIDES}
        blocks = {side: dict(block) for side, block in wanted.items() if block}
        self.sized = apply_patch(self.sized, _of_container(name, {"resources": None}))
        self.sized = apply_patch(self.sized, _of_container(name, {"resources": blocks}))
        if decision.retry_memory:
            own = retry_strategy(self._call, self._workflow)
            strategy = growing_strategy(decision.retry_memory, own, self._call.lookup)
            self._template = self._template | {"retryStrategy": strategy}
            for block in wanted.values():
                first = block.get("memory", decision.resources.limits["memory"])
                block["memory"] = growing_memory(first, decision.retry_memory, own)
        if self._pod.own_patch.is_exact:
            self._take_out_of_patch(name, wanted)
        written = part(main_containers(self._template).get(name, {}), "resources")
        typed = {side: self._typed(name, side, part(written, side), decision) for side in SIDES}
        changed = {side: block for side, block in typed.items() if block != part(written, side)}
        if changed:
            resources = {k: v for k, v in (written | changed).items() if v or k not in changed}
            self._set(name, "resources", resources)
        self._correct_in_patch(name, typed, wanted, decision)

    def _take_out_of_patch(self, name: str, wanted: dict[str, dict[str, str]]) -> None:
        def stays(side: str, resource: str, value: object) -> bool:
            if value is None or resource not in wanted[side]:
                return value is None or (self._sparingly and _is_unused_gpu(value))
            is_traced = isinstance(value, Traced) or isinstance(resource, Traced)
            is_known = is_traced and not is_deferred(f"{resource}{value}")
            return quantity_text(value) == wanted[side][resource] and (self._sparingly or not is_known)

        containers = []
        for container in listed(self._kept, "containers"):
            resources = dict(part(container, "resources")) if container.get("name") == name else {}
            for side in SIDES:
                if block := resources.get(side):
                    resources[side] = {k: v for k, v in block.items() if stays(side, k, v)}
            if resources and resources != container["resources"]:
                resources = {key: block for key, block in resources.items() if block != {}}
                container = {k: v for k, v in (container | {"resources": resources}).items() if v != {}}
                if container.keys() == {"name"}:
                    continue
            containers.append(container)
        if containers != listed(self._kept, "containers"):
            self._kept = {k: v for k, v in (self._kept | {"containers": containers}).items() if v != []}

    def _typed(self, name: str, side: str, written: Json, decision: Decision) -> Json:
        wanted, compiled = side_of(decision.resources, side), side_of(decision.step.resources, side)
        block = {
            resource: value
            for resource, value in written.items()
            if Quantity((), value, resource).is_typed and (resource in wanted or resource not in compiled)
        }
        reached = self._reached(name, {side: block}, side)
        for resource, value in wanted.items():
            if reached.get(resource) != value and not is_deferred(resource + value):
                block[resource] = value
        return block

    def _reached(self, name: str, typed: Json, side: str) -> dict[str, str]:
        """What the container gets from these typed values and the patches as they now are."""
        kind = type_of(self._template) or ""
        defaults = part(self._workflow, "templateDefaults", kind, "resources", side) if name == "main" else {}
        container = {"resources": {side: defaults | typed[side]}}
        for patch in (self._workflow_patch.tree, self._kept):
            for entry in listed(patch, "containers"):
                if entry.get("name") == name:
                    container = apply_patch(container, entry)
        return side_of(resources_of(container), side)

    def _correct_in_patch(self, name: str, typed: Json, wanted: Json, decision: Decision) -> None:
        corrections: Json = {}
        for side in SIDES:
            reached = self._reached(name, typed, side)
            block: Json = {
                resource: value
                for resource, value in wanted[side].items()
                if reached.get(resource) != value
                or (self._has_holes and _is_the_runs(decision, side, resource))
            }
            for resource, value in reached.items():
                is_unused = self._sparingly and is_zero(value) and decision.hide_gpus is None
                if resource not in wanted[side] and not is_unused:
                    block[resource] = None
            if block:
                corrections[side] = block
        if corrections:
            self._add(_of_container(name, {"resources": corrections}))

    def _write_gpu_visibility(self, name: str, hide: bool | None) -> None:
        if hide is None:
            return
        variables = listed(main_containers(self._template).get(name, {}), "env")
        if not hide:
            if HIDING_VARIABLE in variables:
                self._set(name, "env", [variable for variable in variables if variable != HIDING_VARIABLE])
            return
        self._set(name, "env", _replacing(variables, "name", HIDING_VARIABLE))
        if self._may_be_undone(HIDING_VARIABLE["name"]):
            self._add(_of_container(name, {"env": [HIDING_VARIABLE | {"valueFrom": None}]}))

    def _write_shared_memory(self, name: str, size: str) -> None:
        mounts = listed(self._pod.container(name), "volumeMounts")
        mount = next((m for m in mounts if str(m.get("mountPath")).rstrip("/") == _SHARED_MEMORY_PATH), {})
        # A sidecar may share the volume that is there already.
        is_reused = (
            named(listed(self._pod.spec, "volumes"), mount.get("name", "")).get("emptyDir") is not None
        )
        own_name = (
            f"{_SHARED_MEMORY_VOLUME}-{name}"[:63].rstrip("-") if self._pod.is_set else _SHARED_MEMORY_VOLUME
        )
        volume = {"name": str(mount["name"]) if is_reused else own_name}
        new_mounts = (
            [] if is_reused else [volume | {"mountPath": mount.get("mountPath", _SHARED_MEMORY_PATH)}]
        )
        sized_volume: Json = volume | {"emptyDir": {"medium": "Memory", "sizeLimit": size}}
        change = {"volumes": [sized_volume]} | (
            _of_container(name, {"volumeMounts": new_mounts}) if new_mounts else {}
        )
        self.sized = apply_patch(self.sized, change)
        is_late = named(listed(self._added, "volumes"), volume["name"])
        is_shared_mount = bool(mount and new_mounts and self._pod.is_set)
        if is_late or is_shared_mount or self._may_be_undone(volume["name"], _SHARED_MEMORY_PATH):
            self._add(change)
            return
        self._template = self._template | {
            "volumes": _replacing(listed(self._template, "volumes"), "name", sized_volume)
        }
        for new in new_mounts:
            written = listed(main_containers(self._template).get(name, {}), "volumeMounts")
            self._set(name, "volumeMounts", _replacing(written, "mountPath", new))

    def _write_placement(self, decisions: list[Decision]) -> None:
        selector: dict[str, str] = {}
        present = listed(self._pod.spec, "tolerations")
        added: list[Json] = []
        for decision in decisions:
            added += [t for t in decision.tolerations if t not in present and t not in added]
            for label, value in decision.node_selector.items():
                if selector.setdefault(label, value) != value:
                    fault = f"its containers share a pod but select two values of {quote(label)}; keep one"
                    self._refuse(Reason.INVALID_RESOURCES, fault)
        # Only a patch merges with a nodeSelector that the controller's own defaults may hold.
        if selector := {
            k: v for k, v in selector.items() if part(self._pod.spec, "nodeSelector").get(k) != v
        }:
            self._add({"nodeSelector": selector})
            self.sized = apply_patch(self.sized, {"nodeSelector": selector})
        if not added:
            return
        self.sized = self.sized | {"tolerations": [*present, *added]}
        if self._may_be_undone("tolerations"):
            is_appended = not self._pod.own_patch.is_exact and "tolerations" in self._kept
            self._add({"tolerations": added if is_appended else [*present, *added]})
        else:
            written = inherited(self._call, self._workflow, "tolerations") or []
            self._template = self._template | {"tolerations": [*written, *added]}

    def _may_be_undone(self, *words: str) -> bool:
        """Whether a patch or templateDefaults could have a say in a typed field."""
        others = repr([self._workflow_patch.tree, self._kept, self._workflow.get("templateDefaults")])
        return self._has_holes or any(word in others for word in words)

    def _write_patch(self) -> None:
        own = self._pod.own_patch
        tree = join_patches(self._kept, self._added)
        text: str | None = own.text
        if own.is_exact and (tree != join_patches(own.tree, {}) or own.quoted):
            # Without a patch of its own, the template would get that of templateDefaults.
            is_needed = tree or part(self._workflow, "templateDefaults").get("podSpecPatch")
            text = dump_patch(tree) if is_needed else ""
        elif not own.is_exact and not all(dump_patch(v)[1:-1] in own.text for v in self._added.values()):
            text = append_to_patch(own, self._added)
        if text is None:
            fault = (
                "its podSpecPatch is built at run time and could undo the size; take it out of spec.resources"
            )
            self._refuse(Reason.UNSUPPORTED, f"{fault} and spec.steps, or write the patch's containers out")
        elif text != own.text:
            self._template = {k: v for k, v in self._template.items() if k != "podSpecPatch"}
            self._template |= {"podSpecPatch": text} if text else {}
            own = read_patch(text, self._call.lookup)
        for patch, title in (
            (own, "its podSpecPatch"),
            (self._workflow_patch, "the Workflow's podSpecPatch"),
        ):
            self._findings.refuse(*patch_problems(patch, f"{self._where}: {title}", self._call.template_name))

    def _add(self, change: Json) -> None:
        self._added = join_patches(self._added, change)

    def _set(self, name: str, field: str, value: Json | list[Json]) -> None:
        """A field of a main container. An empty value removes it."""

        def changed(container: Json) -> Json:
            return {k: v for k, v in (container | {field: value}).items() if v or k != field}

        kind = type_of(self._template) or ""
        if self._pod.is_set:
            members = listed(self._template[kind], "containers")
            members = [changed(m) if (m.get("name") or "main") == name else m for m in members]
            self._template = self._template | {kind: self._template[kind] | {"containers": members}}
        else:
            self._template = self._template | {kind: changed(self._template[kind])}

    def _refuse(self, reason: Reason, fault: str) -> None:
        self._findings.refuse(Problem(reason, f"{self._where}: {fault}", (), self._call.template_name))


def _of_container(name: str, fields: Json) -> Json:
    return {"containers": [{"name": name} | fields]}


def _replacing(items: list[Json], key: str, new: Json) -> list[Json]:
    replaced = [dict(new) if item.get(key) == new[key] else item for item in items]
    return replaced if new in replaced else [*items, dict(new)]


def _is_unused_gpu(value: object) -> bool:
    return isinstance(value, Traced) and is_zero(value)


def _is_the_runs(decision: Decision, side: str, resource: str) -> bool:
    return not decision.decided_by.get(f"{side}.{resource}", "spec.parameters").startswith("spec.parameters")
