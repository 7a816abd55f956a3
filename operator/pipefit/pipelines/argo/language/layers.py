"""A podSpecPatch of pipefit's, laid over the one that KFP v2's driver hands to a task.

A template has one patch, so the two become one text. A field that stands twice in it takes its later value,
and a container that is listed twice gets both entries in turn. Ours stays plain text, which a revision edits
as it would any other patch.
"""

from pipefit.api.model import Json
from pipefit.pipelines.argo.language.patches import dump_patch

_DRIVERS = "inputs.parameters['pod-spec-patch']"
_CONTAINERS = '"containers": ['
_OPENING = (
    "{{=sprig.trimSuffix('}', " + _DRIVERS + ")}}, "
    + _CONTAINERS
    + "{{=toJson(jsonpath(" + _DRIVERS + ", '$.containers[0]'))}}, "
)  # fmt: skip


def patch_over_drivers(main: Json, pod: Json) -> str:
    """`main` is merged into the task's container. Each field of `pod` replaces the driver's."""
    return _OPENING + dump_patch({"containers": [{"name": "main", **main}], **pod})[1 + len(_CONTAINERS) :]


def layers_of(patch: str | None) -> list[str | None]:
    """The patches that this one amounts to, the weaker first."""
    if not (patch and patch.startswith(_OPENING)):
        return [patch]
    return ["{{inputs.parameters.pod-spec-patch}}", "{" + _CONTAINERS + patch.removeprefix(_OPENING)]
