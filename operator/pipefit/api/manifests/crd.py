"""The CustomResourceDefinitions, generated from the models.

The schema holds structure and types. Quantities are left to the admission policy, which runs after the
schema and can word its own messages.
"""

from pydantic import BaseModel

from pipefit.api.history import HistorySpec, HistoryStatus
from pipefit.api.model import Json
from pipefit.api.names import GROUP, LABEL_LENGTH, VERSION
from pipefit.api.size import ProfileSpec
from pipefit.api.spec import SizedRunSpec
from pipefit.api.starting.schedule import ScheduleSpec, ScheduleStatus
from pipefit.api.starting.sweep import SweepSpec, SweepStatus
from pipefit.api.starting.template import RUN_FIELDS, RUN_SIZE_FIELDS, TemplateOptions, TemplateStatus
from pipefit.api.status.run import SizedRunStatus

# Defaults are dropped on purpose: the API server would write them into every stored spec.
_DROPPED = frozenset({"title", "default", "$defs", "$ref", "anyOf", "propertyNames"})
_READY = {"name": "Ready", "jsonPath": '.status.conditions[?(@.type=="Ready")].status', "type": "string"}
_REASON = {"name": "Reason", "jsonPath": ".status.reason", "type": "string"}


def definitions() -> list[Json]:
    return [_sized_run(), _size_profile(), _size_history(), _sized_template(), _schedule(), _sweep()]


def _sized_run() -> Json:
    spec = _schema(SizedRunSpec, "The pipeline, and the size that this run needs.")
    status = _status(SizedRunStatus, "How the latest attempt stands, and its results.")
    columns = [
        _column("Phase", ".status.phase"),
        _REASON,
        _column("Progress", ".status.progress"),
        _column("CPU", ".status.largestStep.cpu"),
        _column("Memory", ".status.largestStep.memory"),
        _column("GPU", ".status.largestStep.gpu"),
        _column("Age", ".metadata.creationTimestamp", type="date"),
        _column("Attempt", ".status.attempt", type="integer", priority=1),
        _column("Workflow", ".status.workflowName", priority=1),
        _column("Message", ".status.message", priority=1),
    ]
    description = "A run of a compiled Argo or Kubeflow pipeline with the CPU, memory and GPUs that it needs."
    version = _version(description, {"spec": spec, "status": status}, columns)
    return _definition("SizedRun", "szr", "Namespaced", version | {"subresources": {"status": {}}})


def _size_profile() -> Json:
    columns = [
        _column("CPU", ".spec.cpu"),
        _column("Memory", ".spec.memory"),
        _column("GPU", ".spec.gpu"),
        _column("GPU resource", ".spec.gpuResource"),
        _column("Age", ".metadata.creationTimestamp", type="date"),
    ]
    spec = _schema(ProfileSpec, "The size that a run gets by naming this profile.")
    version = _version("A named size that an administrator keeps.", {"spec": spec}, columns)
    return _definition("SizeProfile", "szp", "Cluster", version)


def _size_history() -> Json:
    """Its status is no subresource, so that a saved copy can be applied again with its measurements."""
    columns = [
        _column("Key", ".spec.key"),
        _column("Attempts", ".status.attempts", type="integer"),
        _column("Last record", ".status.lastRecordTime", type="date"),
        _column("Age", ".metadata.creationTimestamp", type="date"),
    ]
    properties = {
        "spec": _schema(HistorySpec, "Whose history it is."),
        "status": _schema(HistoryStatus, "The measurements of each step, and the size that they suggest."),
    }
    version = _version("What the steps of one pipeline have used. Deleting it forgets.", properties, columns)
    return _definition("SizeHistory", "szh", "Namespaced", version, plural="sizehistories")


def _sized_template() -> Json:
    spec = _schema(SizedRunSpec, "The pipeline, and the sizes of the WorkflowTemplate that is made from it.")
    # They stay in the schema, or the API server would drop them and the policy could not say why.
    refused = {"description": "Refused: it needs a SizedRun.", "x-kubernetes-preserve-unknown-fields": True}
    spec["properties"] |= dict.fromkeys(RUN_FIELDS, refused) | _schema(TemplateOptions, "")["properties"]
    spec["properties"]["parameters"]["description"] = "Defaults for the parameters, which stay open."
    fields, needs_run = spec["properties"], refused["description"]
    fields["pipeline"]["properties"]["kubeflowRef"]["description"] = needs_run
    for size in (fields["resources"]["properties"], fields["steps"]["additionalProperties"]["properties"]):
        for name, off in RUN_SIZE_FIELDS.items():
            size[name]["description"] = f"Refused unless {off}: it needs a SizedRun." if off else needs_run
        for one in (size, size["byInput"]["items"]["properties"]):
            one["oomRetry"]["properties"]["inPlace"]["description"] = "Refused if true: it needs a SizedRun."
    columns = [
        _column("CPU", ".status.largestStep.cpu"),
        _column("Memory", ".status.largestStep.memory"),
        _column("GPU", ".status.largestStep.gpu"),
        _column("Measured", ".status.measured", type="integer"),
        _column("Updated", ".status.lastUpdateTime", type="date"),
    ]
    status = _status(TemplateStatus, "How the WorkflowTemplate stands, and what its Workflows have used.")
    description = "Keeps a sized Argo WorkflowTemplate of the same name, and measures its Workflows."
    return _starter("SizedTemplate", "szt", description, spec, status, [_READY, _REASON, *columns])


def _schedule() -> Json:
    spec = _schema(ScheduleSpec, "When to run, and what.")
    # CEL can only tell a zone by failing on it, and here the API server then still names the field.
    spec["properties"]["timeZone"]["x-kubernetes-validations"] = [
        {
            "rule": "self != 'Local' && !self.contains(':') && timestamp(0).getHours(self) >= 0",
            "message": "write a time zone such as Europe/Berlin or UTC",
        }
    ]
    columns = [
        _column("Schedule", ".spec.schedule"),
        _column("Zone", ".spec.timeZone"),
        _REASON,
        _column("Last", ".status.lastScheduleTime", type="date"),
        _column("Last phase", ".status.lastRun.phase"),
        _column("Next", ".status.nextScheduleTime"),
    ]
    status = _status(ScheduleStatus, "The times that have been run, those that were missed, and the next.")
    return _starter("SizedRunSchedule", "szs", "Makes one SizedRun for each time.", spec, status, columns)


def _sweep() -> Json:
    columns = [
        _column("Phase", ".status.phase"),
        _REASON,
        _column("Progress", ".status.progress"),
        _column("Failed", ".status.failed", type="integer"),
        _column("Best", ".status.best.run"),
        _column("Value", ".status.best.value", type="number"),
    ]
    spec = _schema(SweepSpec, "What to vary, and what to run.")
    status = _status(SweepStatus, "How its runs stand, and the best of them.")
    description = "Makes one SizedRun for each combination of parameters and sizes."
    return _starter("SizedRunSweep", "szw", description, spec, status, columns)


def _starter(kind: str, short: str, description: str, spec: Json, status: Json, columns: list[Json]) -> Json:
    """A label must be able to hold its name."""
    metadata = {"type": "object", "properties": {"name": {"type": "string", "maxLength": LABEL_LENGTH}}}
    columns = [
        *columns,
        _column("Age", ".metadata.creationTimestamp", type="date"),
        _column("Message", ".status.message", priority=1),
    ]
    version = _version(description, {"metadata": metadata, "spec": spec, "status": status}, columns)
    return _definition(kind, short, "Namespaced", version | {"subresources": {"status": {}}})


def _status(model: type[BaseModel], description: str) -> Json:
    status = _schema(model, description)
    # Without this, Flux takes an object that the operator has not seen yet for a healthy one.
    status["default"] = {"observedGeneration": -1}
    status["properties"]["observedGeneration"]["default"] = -1
    status["properties"]["conditions"] |= {
        "x-kubernetes-list-type": "map",
        "x-kubernetes-list-map-keys": ["type"],
    }
    return status


def _column(name: str, path: str, **options: object) -> Json:
    return {"name": name, "jsonPath": path, "type": "string", **options}


def _version(description: str, properties: Json, columns: list[Json]) -> Json:
    schema = {"description": description, "type": "object", "required": ["spec"], "properties": properties}
    return {
        "name": VERSION,
        "served": True,
        "storage": True,
        "additionalPrinterColumns": columns,
        "schema": {"openAPIV3Schema": schema},
    }


def _definition(kind: str, short_name: str, scope: str, version: Json, plural: str = "") -> Json:
    singular = kind.lower()
    plural = plural or f"{singular}s"
    names = {"kind": kind, "singular": singular, "plural": plural, "shortNames": [short_name]}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{GROUP}"},
        "spec": {"group": GROUP, "scope": scope, "names": names, "versions": [version]},
    }


def _schema(model: type[BaseModel], description: str) -> Json:
    schema = model.model_json_schema()
    return _structural(schema | {"description": description}, schema.get("$defs", {}))


def _structural(node: Json, shared: Json) -> Json:
    """JSON Schema as Kubernetes takes it: no references, no unions with null, OpenAPI 3.0 bounds."""
    schema: Json = {}
    if "anyOf" in node:
        (only,) = (option for option in node["anyOf"] if option.get("type") != "null")
        schema = _structural(only, shared)
    elif "$ref" in node:
        schema = _structural(shared[node["$ref"].rpartition("/")[2]], shared)
    for key, value in node.items():
        if key == "properties":
            schema[key] = {name: _structural(field, shared) for name, field in value.items()}
        elif key in ("items", "additionalProperties"):
            if isinstance(value, dict):
                schema[key] = _structural(value, shared)
        elif key == "exclusiveMinimum":
            schema |= {"minimum": value, key: True}
        elif key not in _DROPPED:
            schema[key] = value
    return schema
