"""What a container ends up with, once Argo has applied templateDefaults and both patches."""

from collections.abc import Mapping

from pipefit.api.model import Json
from pipefit.api.names import GROUP
from pipefit.api.quantity import amount_of, quantity_text
from pipefit.pipelines.argo.language.layers import layers_of
from pipefit.pipelines.argo.language.merging import apply_patch, named, with_defaults
from pipefit.pipelines.argo.language.patches import read_patch
from pipefit.pipelines.argo.language.placeholders import Value, fill_all
from pipefit.pipelines.json_paths import listed, part
from pipefit.sizing.sized_step import Resources

MAIN = "main"
# On a template whose sidecars, init containers, `init` or `wait` the run sizes: their names, with commas.
SIZED_HELPERS = f"{GROUP}/sized-containers"
# The lists of a template that hold containers beside the main ones, and where each ends up in the pod.
HELPER_LISTS = {"initContainers": "initContainers", "sidecars": "containers"}


def pod_resources(spec: Json, template: Json, container: str, variables: Mapping[str, str]) -> Resources:
    """For one try of a step. `variables` are Argo's, such as `retries` and `inputs.parameters.memory`.

    A value that they do not settle keeps its placeholder.
    """

    def lookup(name: str) -> Value:
        return Value(variables.get(name))

    template = with_defaults(template, part(spec, "templateDefaults"))
    written = part(written_container(template, container), "resources")
    merged = {"resources": fill_all(written, lookup)}
    for patch in (spec.get("podSpecPatch"), *layers_of(template.get("podSpecPatch"))):
        merged = patched_container(merged, container, read_patch(patch, lookup).tree)
    found = resources_of(merged)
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


def written_container(template: Json, name: str) -> Json:
    """A main container, a sidecar or an init container. Empty for one of Argo's own."""
    if (main := main_containers(template).get(name)) is not None:
        return main
    return named([one for field in HELPER_LISTS for one in listed(template, field)], name)


def patched_container(container: Json, name: str, patch: Json) -> Json:
    """No two containers of a pod have one name, whichever list they are in."""
    for entry in (*listed(patch, "initContainers"), *listed(patch, "containers")):
        if entry.get("name") == name:
            container = apply_patch(container, entry)
    return container


def resources_of(container: Json) -> Resources:
    return Resources(amounts_of(container, "requests"), amounts_of(container, "limits"))


def amounts_of(container: Json, side: str) -> dict[str, str]:
    return {str(k): quantity_text(v) for k, v in part(container, "resources", side).items() if v is not None}
