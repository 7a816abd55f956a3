"""Whether the parts of an IR that sizing reads have the right types.

They are checked once here, so that the rest can read them plainly. All other fields are KFP's to judge,
which lets the IR of a newer SDK through.
"""

from pipefit.api.model import Json
from pipefit.api.problems import Refusal, quote
from pipefit.pipelines.typecheck import TEXT, Shape, broken, shape_faults

SCHEMA_VERSION = "2.1.0"

_AMOUNT: Shape = (str, int, float)
_VALUE: Shape = {
    "componentInputParameter": TEXT,
    "parameterExpressionSelector": TEXT,
    "runtimeValue": {},
    "taskOutputParameter": {"producerTask": TEXT, "outputParameterKey": TEXT},
}
_DEFINITIONS: Shape = {"parameters": {"*": {"parameterType": (str, int), "literals": []}}}
_TASK: Shape = {
    "componentRef": {"name": TEXT},
    "taskInfo": {"name": TEXT},
    "cachingOptions": {},
    "dependentTasks": [TEXT],
    "triggerPolicy": {},
    "inputs": {"parameters": {"*": _VALUE}},
    "parameterIterator": {"itemInput": TEXT},
}
_COMPONENT: Shape = {
    "executorLabel": TEXT,
    "dag": {"tasks": {"*": _TASK}},
    "inputDefinitions": _DEFINITIONS,
    "outputDefinitions": _DEFINITIONS,
    "taskConfigPassthroughs": [{"field": (str, int)}],
}
_CONTAINER: Shape = {"image": TEXT, "env": [{}], "resources": {"*": _AMOUNT, "accelerator": {"*": _AMOUNT}}}
_IR: Shape = {
    "pipelineInfo": {"name": TEXT},
    "root": _COMPONENT,
    "components": {"*": _COMPONENT},
    "deploymentSpec": {"executors": {"*": {"container": _CONTAINER, "importer": {}}}},
}
_POD_SETTINGS: Shape = {
    "nodeSelector": {"labels": {"*": TEXT}, "nodeSelectorJson": _VALUE},
    "tolerations": [{"tolerationJson": _VALUE}],
    "emptyDirMounts": [{"volumeName": TEXT}],
    "genericEphemeralVolume": [{}],
    "podMetadata": {"labels": {"*": TEXT}, "annotations": {"*": TEXT}},
    "pvcMount": [{"pvcNameParameter": _VALUE, "componentInputParameter": TEXT}],
}
_KUBERNETES: Shape = {"deploymentSpec": {"executors": {"*": _POD_SETTINGS}}, "pipelineConfig": {}}
_PLATFORM: Shape = {"platforms": {"kubernetes": _KUBERNETES}}


def check_shape(ir: Json, platform: Json) -> None:
    if (version := ir.get("schemaVersion")) != SCHEMA_VERSION:
        found = f"schemaVersion {quote(version)}" if isinstance(version, str) else "no schemaVersion"
        raise unsound(f"it has {found}, and Kubeflow Pipelines runs only {SCHEMA_VERSION}")
    if faults := shape_faults(ir, _IR) + shape_faults(platform, _PLATFORM):
        raise Refusal(*(unsound(fault).problems[0] for fault in faults))


def unsound(fault: str) -> Refusal:
    return broken(f"the KFP v2 pipeline is not sound: {fault}; compile it again with kfp 2")
