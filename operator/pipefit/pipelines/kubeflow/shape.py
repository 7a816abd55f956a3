"""Whether the parts of an IR that sizing reads have the right types.

They are checked once here, so that the rest can read them plainly. All other fields are KFP's to judge,
which lets the IR of a newer SDK through.
"""

from collections.abc import Iterator
from itertools import islice

from pipefit.api.model import Json
from pipefit.api.problems import FieldPath, Problem, Refusal, quote, spell_path
from pipefit.api.reasons import Reason

SCHEMA_VERSION = "2.1.0"

# A mapping lists its fields, or has "*" for any key. A list gives its items. A tuple gives scalar types.
_Shape = dict[str, "_Shape"] | list["_Shape"] | tuple[type, ...]

_TEXT: _Shape = (str,)
_AMOUNT: _Shape = (str, int, float)
_VALUE: _Shape = {
    "componentInputParameter": _TEXT,
    "parameterExpressionSelector": _TEXT,
    "runtimeValue": {},
    "taskOutputParameter": {"producerTask": _TEXT, "outputParameterKey": _TEXT},
}
_DEFINITIONS: _Shape = {"parameters": {"*": {"parameterType": (str, int), "literals": []}}}
_TASK: _Shape = {
    "componentRef": {"name": _TEXT},
    "taskInfo": {"name": _TEXT},
    "cachingOptions": {},
    "inputs": {"parameters": {"*": _VALUE}},
    "parameterIterator": {"itemInput": _TEXT},
}
_COMPONENT: _Shape = {
    "executorLabel": _TEXT,
    "dag": {"tasks": {"*": _TASK}},
    "inputDefinitions": _DEFINITIONS,
    "outputDefinitions": _DEFINITIONS,
    "taskConfigPassthroughs": [{"field": (str, int)}],
}
_CONTAINER: _Shape = {"image": _TEXT, "env": [{}], "resources": {"*": _AMOUNT, "accelerator": {"*": _AMOUNT}}}
_IR: _Shape = {
    "pipelineInfo": {"name": _TEXT},
    "root": _COMPONENT,
    "components": {"*": _COMPONENT},
    "deploymentSpec": {"executors": {"*": {"container": _CONTAINER}}},
}
_POD_SETTINGS: _Shape = {
    "nodeSelector": {"labels": {"*": _TEXT}, "nodeSelectorJson": _VALUE},
    "tolerations": [{"tolerationJson": _VALUE}],
    "emptyDirMounts": [{"volumeName": _TEXT}],
    "genericEphemeralVolume": [{}],
    "pvcMount": [{"pvcNameParameter": _VALUE, "componentInputParameter": _TEXT}],
}
_PLATFORM: _Shape = {"platforms": {"kubernetes": {"deploymentSpec": {"executors": {"*": _POD_SETTINGS}}}}}
_MOST_REPORTED = 10


def check_shape(ir: Json, platform: Json) -> None:
    if (version := ir.get("schemaVersion")) != SCHEMA_VERSION:
        found = f"schemaVersion {quote(version)}" if isinstance(version, str) else "no schemaVersion"
        raise broken(f"it has {found}, and Kubeflow Pipelines runs only {SCHEMA_VERSION}")
    faults = [*islice(_faults(ir, _IR, ()), _MOST_REPORTED), *islice(_faults(platform, _PLATFORM, ()), 1)]
    if faults:
        raise Refusal(*(broken(fault).problems[0] for fault in faults))


def broken(fault: str, template: str | None = None) -> Refusal:
    message = f"the KFP v2 pipeline is not sound: {fault}; compile it again with kfp 2"
    return Refusal(Problem(Reason.INVALID_PIPELINE, message, ("spec", "pipeline"), template))


def part(node: Json, *path: str) -> Json:
    """The mapping at a checked path. Protobuf's JSON leaves out an empty one, or writes null."""
    for key in path:
        node = node.get(key) or {}
    return node


def _faults(value: object, shape: _Shape, path: FieldPath) -> Iterator[str]:
    if isinstance(shape, tuple):
        if type(value) not in shape:
            yield f"{spell_path(path)} is not {'text' if shape == _TEXT else 'text or a number'}"
    elif isinstance(shape, list):
        if not isinstance(value, list):
            yield f"{spell_path(path)} is not a list"
        elif shape:
            for index, item in enumerate(value):
                yield from _faults(item, shape[0], (*path, index))
    elif not isinstance(value, dict):
        yield f"{spell_path(path)} is not a mapping"
    else:
        for key, item in value.items():
            inner = shape.get(key, shape.get("*"))
            # A field may be null. An entry of a map may not.
            if inner is not None and (item is not None or key not in shape or key == "*"):
                yield from _faults(item, inner, (*path, key))
