"""The tasks of a server that has no ML Metadata, as the executions that ML Metadata would have had."""

from collections import defaultdict

from pipefit.api.model import Json
from pipefit.pipelines.json_paths import listed, part
from pipefit.results.kubeflow.executions import Artifact, Execution


def executions_of(tasks: list[Json]) -> list[Execution]:
    """Oldest first."""
    return [_execution(task) for task in sorted(tasks, key=lambda task: task.get("create_time", ""))]


def _execution(task: Json) -> Execution:
    properties = part(task, "status_metadata", "custom_properties") | {
        "task_name": task.get("name"),
        "parent_dag_id": task.get("parent_task_id"),
        "iteration_index": part(task, "type_attributes").get("iteration_index"),
    }
    for side in ("inputs", "outputs"):
        parameters = listed(part(task, side), "parameters")
        properties[side] = {one.get("parameter_key", ""): one.get("value") for one in parameters}
    return Execution(properties, _ports(part(task, "inputs")), _ports(part(task, "outputs")))


def _ports(side: Json) -> dict[str, list[Artifact]]:
    ports = defaultdict[str, list[Artifact]](list)
    for port in listed(side, "artifacts"):
        found = ports[port.get("artifact_key", "")]
        for one in listed(port, "artifacts"):
            kind = one.get("type", "Artifact")
            metadata = {k: v for k, v in part(one, "metadata").items() if not k.startswith("_kfp_")}
            if kind == "Metric" and found:
                # Each number of a Metrics is stored as an artifact of its own.
                found[-1].properties.update(metadata)
            else:
                found.append(
                    Artifact(one.get("uri", ""), f"system.{kind}{'s' * ('Metric' in kind)}", metadata)
                )
    return ports
