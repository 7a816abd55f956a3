"""Whether the parts of a Workflow that sizing reads have the right types.

They are checked once here, so that the rest can read them plainly. All other fields are Argo's to judge,
which lets the Workflows of a newer Argo through.
"""

from pipefit.api.model import Json
from pipefit.api.problems import Refusal
from pipefit.pipelines.typecheck import BOOLEAN, TEXT, Shape, broken, shape_faults

_SCALAR: Shape = (str, int, float, bool, type(None))
_METADATA: dict[str, Shape] = {
    "name": TEXT,
    "generateName": TEXT,
    "labels": {},
    "annotations": {},
    "labelsFrom": {},
}
_RESOURCES: dict[str, Shape] = {"requests": {"*": _SCALAR}, "limits": {"*": _SCALAR}}
_CLAIM: dict[str, Shape] = {"spec": {"resources": _RESOURCES}}
_CONTAINER: dict[str, Shape] = {
    "name": TEXT,
    "resources": _RESOURCES,
    "env": [{"valueFrom": {"resourceFieldRef": {"divisor": _SCALAR}}}],
    "volumeMounts": [{"name": TEXT}],
}
_PARAMETERS: dict[str, Shape] = {"parameters": [{"name": TEXT, "enum": [], "valueFrom": {}}]}
_REFERENCE: dict[str, Shape] = {"name": TEXT, "template": TEXT, "clusterScope": BOOLEAN}
_HOOK: dict[str, Shape] = {"template": TEXT, "templateRef": _REFERENCE, "arguments": _PARAMETERS}
_ACCOUNT: dict[str, Shape] = {"serviceAccountName": TEXT}
_POD_SETTINGS: dict[str, Shape] = {
    **_ACCOUNT,
    "podSpecPatch": TEXT,
    "podResources": _RESOURCES,
    "executor": _ACCOUNT,
    "nodeSelector": {},
    "tolerations": [{}],
    "retryStrategy": {"limit": _SCALAR, "retryPolicy": TEXT, "expression": TEXT},
    "volumes": [
        {"name": TEXT, "emptyDir": {"sizeLimit": _SCALAR}, "ephemeral": {"volumeClaimTemplate": _CLAIM}}
    ],
}
_OUTPUTS: dict[str, Shape] = {"parameters": [{"name": TEXT}], "artifacts": [{"artifactGC": _ACCOUNT}]}
_TEMPLATE: dict[str, Shape] = {}
_TASK: dict[str, Shape] = {**_HOOK, "name": TEXT, "inline": _TEMPLATE, "onExit": TEXT, "hooks": {"*": _HOOK}}
_TEMPLATE |= {
    **_POD_SETTINGS,
    "name": TEXT,
    "metadata": _METADATA,
    "annotations": {},
    "inputs": _PARAMETERS,
    "outputs": _OUTPUTS,
    "container": _CONTAINER,
    "script": _CONTAINER,
    "resource": {},
    "containerSet": {"containers": [_CONTAINER], "volumeMounts": [{"name": TEXT}]},
    "initContainers": [_CONTAINER],
    "sidecars": [_CONTAINER],
    "dag": {"tasks": [_TASK]},
    "steps": [[_TASK]],
}
_SPEC: dict[str, Shape] = {
    **_POD_SETTINGS,
    "entrypoint": TEXT,
    "onExit": TEXT,
    "hooks": {"*": _HOOK},
    "arguments": _PARAMETERS,
    "templates": [_TEMPLATE],
    "templateDefaults": _TEMPLATE,
    "workflowTemplateRef": _REFERENCE,
    "workflowMetadata": _METADATA,
    "podMetadata": _METADATA,
    "volumeClaimTemplates": [_CLAIM],
    "artifactGC": {**_ACCOUNT, "podSpecPatch": TEXT},
}
_DOCUMENT: dict[str, Shape] = {"metadata": _METADATA, "spec": {**_SPEC, "workflowSpec": _SPEC}}


def check_shape(document: Json) -> None:
    """`document` is of one of Argo's kinds."""
    if faults := shape_faults(document, _DOCUMENT):
        raise Refusal(
            *(broken(f"in the {document['kind']}, {fault}; correct its type").problems[0] for fault in faults)
        )
