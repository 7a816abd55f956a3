"""What a container ends up with, once Argo has applied templateDefaults and both patches."""

from collections.abc import Mapping

from pipefit.api.model import Json
from pipefit.api.quantity import amount_of, quantity_text
from pipefit.pipelines.argo.language.merging import apply_patch, named, with_defaults
from pipefit.pipelines.argo.language.patches import read_patch
from pipefit.pipelines.argo.language.placeholders import Value, fill_all
from pipefit.pipelines.typecheck import listed, part
from pipefit.sizing.sized_step import Resources

MAIN = "main"


def pod_resources(spec: Json, template: Json, container: str, variables: Mapping[str, str]) -> Resources:
    """For one try of a step. `variables` are Argo's, such as `retries` and `inputs.parameters.memory`.

    A value that they do not settle keeps its placeholder.
    """

    def lookup(name: str) -> Value:
        return Value(variables.get(name))

    template = with_defaults(template, part(spec, "templateDefaults"))
    written = part(main_containers(template).get(container, {}), "resources")
    pod = {"containers": [{"name": container, "resources": fill_all(written, lookup)}]}
    for holder in (spec, template):
        pod = apply_patch(pod, read_patch(holder.get("podSpecPatch"), lookup).tree)
    found = resources_of(named(listed(pod, "containers"), container))
    # Argo respells a typed amount as the pod will have it, and leaves a patch's as it is.
    for side, block in (("requests", found.requests), ("limits", found.limits)):
        for name, typed in amounts_of({"resources": written}, side).items():
            if amount_of(typed) is not None and amount_of(typed) == amount_of(block.get(name)):
                block[name] = typed
    return found


def main_containers(template: Json) -> dict[str, Json]:
    """The user's containers, by the names that they have in the pod."""
    if (container := template.get("container")) is not None:
        return {MAIN: container}
    if (members := template.get("containerSet")) is not None:
        return {member.get("name") or MAIN: member for member in listed(members, "containers")}
    return {} if template.get("script") is None else {MAIN: template["script"]}


def resources_of(container: Json) -> Resources:
    return Resources(amounts_of(container, "requests"), amounts_of(container, "limits"))


def amounts_of(container: Json, side: str) -> dict[str, str]:
    return {str(k): quantity_text(v) for k, v in part(container, "resources", side).items() if v is not None}
