"""The pod that Argo would make for one call, as compiled."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from pipefit.api.model import Json, mappings
from pipefit.api.problems import Problem, quote, suggest
from pipefit.api.reasons import Reason
from pipefit.pipelines.argo.language.effective import MAIN, main_containers, resources_of
from pipefit.pipelines.argo.language.merging import apply_patch, named, type_of
from pipefit.pipelines.argo.language.patches import Patch, read_patch
from pipefit.pipelines.argo.language.placeholders import Traced, fill_all
from pipefit.pipelines.argo.language.retries import authors_strategy, first_memory, why_it_cannot_grow
from pipefit.pipelines.argo.read.calls import PLACEMENT, Call
from pipefit.pipelines.argo.read.inputs import input_values, is_inline_in_a_loop, own_inputs
from pipefit.pipelines.json_paths import listed, part, value_at
from pipefit.sizing.compiled_step import SIDES, CompiledStep, Inputs, Part, is_deferred
from pipefit.sizing.rules.gpus import hides_gpus
from pipefit.sizing.sized_step import ADMISSION_FIELDS, SIZED

_UNCOUNTED_TRIES = "oomRetry cannot count the tries of an inline template in a loop; make it a named one"

# For the last two, the pod's main container is Argo's executor.
POD_TYPES = ("container", "script", "containerSet", "resource", "data")

# Argo 4.1 can run `supervisor` in place of the other two.
_ARGO_CONTAINERS = {"containers": ("wait", "supervisor"), "initContainers": ("init",)}
_ARGO_PLUGIN_PREFIX = "artifact-plugin-"
_REPORTED = (*PLACEMENT, *ADMISSION_FIELDS, "volumes")
_REPORTED_OF_CONTAINERS = ("name", "resources", "restartPolicy", SIZED)


@dataclass(frozen=True)
class Pod:
    call: Call
    workflow: Json
    workflow_patch: Patch
    own_patch: Patch
    # The parts of its PodSpec that sizing reads, before and after the patches. Known values are filled in.
    unpatched: Json
    spec: Json

    @property
    def is_set(self) -> bool:
        return type_of(self.call.template) == "containerSet"

    def container(self, name: str) -> Json:
        return named(listed(self.spec, self.list_of(name)), name)

    def list_of(self, name: str) -> str:
        is_first = name == "init" or named(listed(self.spec, "initContainers"), name)
        return (
            "initContainers" if is_first and name not in main_containers(self.call.merged) else "containers"
        )

    @property
    def lacks_wait(self) -> bool:
        """A resource step has one only to archive its logs."""
        kind = type_of(self.call.template)
        archives = value_at(self.call.merged, "archiveLocation", "archiveLogs") or self.workflow.get(
            "archiveLogs"
        )
        return kind == "data" or (kind == "resource" and not archives)

    def steps(self) -> Iterator[tuple[str, CompiledStep]]:
        """Each container that a size applies to, by name."""
        call = self.call
        for name in main_containers(call.merged):
            container = self.container(name)
            placeholders = placeholders_of(container)
            resources = resources_of(container)
            for block in (resources.requests, resources.limits):
                block |= {"memory": first_memory(block["memory"])} if "memory" in block else {}
            cannot_pause = why_it_cannot_grow(retry_strategy(call, self.workflow), call.lookup)
            step = CompiledStep(
                path=(*call.path, (name,)) if self.is_set else call.path,
                resources=resources,
                template=call.template_name or "",
                placeholders=placeholders,
                is_member=self.is_set,
                cannot_grow=_UNCOUNTED_TRIES if is_inline_in_a_loop(call) else cannot_pause,
                cannot_pause=cannot_pause,
                open_sides=self.workflow_patch.open_sides | self.own_patch.open_sides,
                claims=dict(self._claims(container)),
                inputs=self._inputs,
            )
            yield name, step

    def _inputs(self) -> Inputs:
        obstacle = None
        if self.is_set:
            obstacle = "byInput does not work for the containers of a containerSet; remove it"
        elif self.spec.get("resources"):
            obstacle = "byInput does not work for a pod with pod-level resources; remove one of them"
        elif is_inline_in_a_loop(self.call):
            obstacle = "byInput cannot see the inputs of an inline template in a loop; make it a named one"
        return Inputs(own_inputs(self.call), partial(input_values, self.call), obstacle)

    def helpers(self) -> Iterator[CompiledStep]:
        """Its other containers, in the order in which they start."""
        is_supervised = bool(self.container("supervisor"))
        argo_names = ["supervisor"] if is_supervised else ["init"] if self.lacks_wait else ["init", "wait"]
        listed_names = [
            one.get("name") for kind in ("initContainers", "containers") for one in listed(self.spec, kind)
        ]
        others = {MAIN, "init", "wait", *main_containers(self.call.merged)}
        for name in dict.fromkeys(
            (*argo_names, *(name for name in listed_names if name and name not in others))
        ):
            container = self.container(name)
            yield CompiledStep(
                (*self.call.path, (name,)),
                resources_of(container),
                self.call.template_name or "",
                placeholders_of(container),
                is_member=True,
                claims=dict(self._claims(container)),
                part=Part.EXECUTOR if name in argo_names else Part.HELPER,
            )

    def _claims(self, container: Json) -> Iterator[tuple[str, str]]:
        for used in mappings(part(container, "resources").get("claims")):
            claim = named(mappings(self.spec.get("resourceClaims")), name := str(used.get("name")))
            yield name, " ".join(map(str, (name, *claim.values())))


def placeholders_of(container: Json) -> dict[str, str | None]:
    """As `CompiledStep` has them, for a container that has been filled."""
    return {
        f"{side}.{resource}": getattr(value, "parameter", None) or getattr(resource, "parameter", None)
        for side in SIDES
        for resource, value in part(container, "resources", side).items()
        if isinstance(value, Traced) or isinstance(resource, Traced)
    }


def read_pod(call: Call, workflow: Json, workflow_patch: Patch) -> Pod:
    """`workflow_patch` is as the Workflow's own arguments fill it."""
    if workflow_patch.varies_by_step:
        workflow_patch = read_patch(workflow_patch.text, call.lookup)
    own_patch = read_patch(call.merged.get("podSpecPatch"), call.lookup)
    spec = unpatched = fill_all(_unpatched(call, workflow), call.lookup)
    for tree in filter(None, (workflow_patch.tree, own_patch.tree)):
        spec = apply_patch(spec, tree)
    return Pod(call, workflow, workflow_patch, own_patch, unpatched, spec)


def inherited(call: Call, workflow: Json, field: str) -> Json | list[Json] | None:
    """Argo takes placement from the first of these that has any, and never merges."""
    group = call.caller.template if call.caller else {}
    return call.merged.get(field) or group.get(field) or workflow.get(field)


def retry_strategy(call: Call, workflow: Json) -> Json | None:
    own: Json | None = call.merged.get("retryStrategy")
    return authors_strategy(workflow.get("retryStrategy") if own is None else own)


def _unpatched(call: Call, workflow: Json) -> Json:
    template = call.merged
    mains = main_containers(template) or {"main": {}}
    shared_mounts = listed(part(template, "containerSet"), "volumeMounts")
    containers = [_container(found, name, shared_mounts) for name, found in mains.items()]
    containers += [_container(found, found.get("name"), []) for found in listed(template, "sidecars")]
    init_containers = [
        _container(found, found.get("name"), []) for found in listed(template, "initContainers")
    ]
    mounted = {
        mount.get("name") for c in (*containers, *init_containers) for mount in listed(c, "volumeMounts")
    }
    mounted -= {volume.get("name") for volume in listed(template, "volumes")}
    pod = {field: inherited(call, workflow, field) for field in PLACEMENT} | {
        "containers": containers,
        "initContainers": init_containers,
        "volumes": listed(template, "volumes")
        + [volume for volume in listed(workflow, "volumes") if volume.get("name") in mounted],
        "resources": template.get("podResources") or workflow.get("podResources"),
        "resourceClaims": template.get("resourceClaims") or workflow.get("resourceClaims"),
        "priorityClassName": template.get("priorityClassName") or workflow.get("podPriorityClassName"),
        "activeDeadlineSeconds": template.get("activeDeadlineSeconds") or _deadline(call, workflow),
        "serviceAccountName": template.get("serviceAccountName") or workflow.get("serviceAccountName"),
    }
    return {field: value for field, value in pod.items() if value}


def _container(written: Json, name: str | None, shared_mounts: list[Json]) -> Json:
    container = {
        "name": name,
        "resources": written.get("resources"),
        "restartPolicy": written.get("restartPolicy"),
        "env": list(filter(hides_gpus, listed(written, "env"))),
        "volumeMounts": shared_mounts + listed(written, "volumeMounts"),
    }
    return {field: value for field, value in container.items() if value}


def _deadline(call: Call, workflow: Json) -> object:
    """Exit handlers are exempt from the Workflow's."""
    while call.site and call.caller:
        if call.site.is_exit_handler:
            return None
        call = call.caller
    return workflow.get("activeDeadlineSeconds")


def report_pod(spec: Json) -> Json:
    """As `SizedStep.pod` has it."""
    pod = {field: spec[field] for field in _REPORTED if spec.get(field)}
    for kind in _ARGO_CONTAINERS:
        if containers := listed(spec, kind):
            pod[kind] = [{k: c[k] for k in _REPORTED_OF_CONTAINERS if k in c} for c in containers]
    return pod


def stray_containers(pod: Pod) -> Iterator[Problem]:
    """A name that matches nothing adds a container with no image, which fails only when the step starts."""
    for kind, argo_names in _ARGO_CONTAINERS.items():
        names = [str(container.get("name")) for container in listed(pod.unpatched, kind)]
        for container in listed(pod.spec, kind):
            name = str(container.get("name") or "")
            is_argos = name in argo_names or name.startswith(_ARGO_PLUGIN_PREFIX)
            if name in names or is_argos or is_deferred(name) or (name and container.get("image")):
                continue
            is_own = any(str(each.get("name") or "") == name for each in listed(pod.own_patch.tree, kind))
            fault = (
                f"names a container {quote(name)} that the pod lacks; {suggest(name, names or argo_names)}"
                if name
                else f"has an entry in {kind} without a name; add `name: {(names or argo_names)[0]}`"
            )
            owner = "its" if is_own else "the Workflow's"
            message = f"step {quote(pod.call.name)}: {owner} podSpecPatch {fault}"
            yield Problem(Reason.INVALID_PIPELINE, message, (), pod.call.template_name)
