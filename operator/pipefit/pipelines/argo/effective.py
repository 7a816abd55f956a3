"""What a container ends up with, once Argo has applied templateDefaults and both patches."""

from collections.abc import Mapping

from pipefit.api.model import Json
from pipefit.api.quantity import quantity_text
from pipefit.pipelines.argo.merging import apply_patch, named, with_defaults
from pipefit.pipelines.argo.patches import read_patch
from pipefit.pipelines.argo.placeholders import Value, fill_all
from pipefit.pipelines.shapes import listed, part
from pipefit.sizing.compiled_step import SIDES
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
    return resources_of(named(listed(pod, "containers"), container))


def main_containers(template: Json) -> dict[str, Json]:
    """The user's containers, by the names that they have in the pod."""
    for kind in ("container", "containerSet", "script"):
        if (found := template.get(kind)) is not None:
            members = listed(found, "containers") if kind == "containerSet" else [found]
            return {(kind == "containerSet" and member.get("name")) or MAIN: member for member in members}
    return {}


def resources_of(container: Json) -> Resources:
    blocks = (part(container, "resources", side) for side in SIDES)
    return Resources(*({str(k): quantity_text(v) for k, v in b.items() if v is not None} for b in blocks))
