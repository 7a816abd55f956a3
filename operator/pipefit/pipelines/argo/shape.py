"""Whether the parts of a Workflow that sizing reads have the right types.

They are checked once here, so that the rest can read them plainly. All other fields are Argo's to judge,
which lets the Workflows of a newer Argo through. A fault names its place and never the text found there.
"""

from typing import Any

from pipefit.api.model import Json
from pipefit.api.problems import FieldPath, Problem, Refusal, spell_path
from pipefit.api.reasons import Reason

# A mapping lists its fields, or has "*" for any key. A list gives its items. A tuple gives scalar types.
_TEXT = (str,)
_SCALAR = (str, int, float, bool)
_METADATA = {"name": _TEXT, "generateName": _TEXT, "labels": {}, "annotations": {}, "labelsFrom": {}}
_RESOURCES = {"requests": {"*": _SCALAR}, "limits": {"*": _SCALAR}}
_CLAIM = {"spec": {"resources": _RESOURCES}}
_CONTAINER = {
    "name": _TEXT,
    "resources": _RESOURCES,
    "env": [{"valueFrom": {"resourceFieldRef": {"divisor": _SCALAR}}}],
    "volumeMounts": [{"name": _TEXT}],
}
_PARAMETERS = {"parameters": [{"name": _TEXT, "enum": [], "valueFrom": {}}]}
_REFERENCE = {"name": _TEXT, "template": _TEXT, "clusterScope": (bool,)}
_HOOK = {"template": _TEXT, "templateRef": _REFERENCE, "arguments": _PARAMETERS}
_ACCOUNT = {"serviceAccountName": _TEXT}
_POD_SETTINGS = {
    **_ACCOUNT,
    "podSpecPatch": _TEXT,
    "executor": _ACCOUNT,
    "nodeSelector": {},
    "tolerations": [{}],
    "retryStrategy": {"limit": _SCALAR, "retryPolicy": _TEXT, "expression": _TEXT},
    "volumes": [
        {"name": _TEXT, "emptyDir": {"sizeLimit": _SCALAR}, "ephemeral": {"volumeClaimTemplate": _CLAIM}}
    ],
}
_TEMPLATE: Json = {}
_TASK = {**_HOOK, "name": _TEXT, "inline": _TEMPLATE, "onExit": _TEXT, "hooks": {"*": _HOOK}}
_TEMPLATE |= {
    **_POD_SETTINGS,
    "name": _TEXT,
    "metadata": _METADATA,
    "annotations": {},
    "inputs": _PARAMETERS,
    "outputs": {"artifacts": [{"artifactGC": _ACCOUNT}]},
    "container": _CONTAINER,
    "script": _CONTAINER,
    "containerSet": {"containers": [_CONTAINER], "volumeMounts": [{"name": _TEXT}]},
    "initContainers": [_CONTAINER],
    "sidecars": [_CONTAINER],
    "dag": {"tasks": [_TASK]},
    "steps": [[_TASK]],
}
_SPEC = {
    **_POD_SETTINGS,
    "entrypoint": _TEXT,
    "onExit": _TEXT,
    "hooks": {"*": _HOOK},
    "arguments": _PARAMETERS,
    "templates": [_TEMPLATE],
    "templateDefaults": _TEMPLATE,
    "workflowTemplateRef": _REFERENCE,
    "workflowMetadata": _METADATA,
    "volumeClaimTemplates": [_CLAIM],
    "artifactGC": {**_ACCOUNT, "podSpecPatch": _TEXT},
}
_DOCUMENT = {"metadata": _METADATA, "spec": {**_SPEC, "workflowSpec": _SPEC}}


def check_shape(document: Json) -> None:
    """`document` is of one of Argo's kinds."""
    if fault := _fault(document, _DOCUMENT):
        path, expected = fault
        raise broken(f"in the {document.get('kind')}, {spell_path(path)} is not {expected}; correct its type")


def broken(message: str, template: str | None = None) -> Refusal:
    return Refusal(Problem(Reason.INVALID_PIPELINE, message, ("spec", "pipeline"), template))


def _fault(value: Any, shape: Any) -> tuple[FieldPath, str] | None:
    if isinstance(shape, tuple):
        expected = {_TEXT: "text", _SCALAR: "text or a number"}
        return None if isinstance(value, shape) else ((), expected.get(shape, "true or false"))
    if not isinstance(value, type(shape)):
        return (), "a list" if isinstance(shape, list) else "a mapping"
    if isinstance(shape, list):
        for index, item in enumerate(value if shape else ()):
            if fault := _fault(item, shape[0]):
                return (index, *fault[0]), fault[1]
    elif shape:
        for key, item in value.items():
            inner = shape.get(key, shape.get("*"))
            if inner is not None and item is not None and (fault := _fault(item, inner)):
                return (key, *fault[0]), fault[1]
    return None
