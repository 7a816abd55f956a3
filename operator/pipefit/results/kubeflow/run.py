"""How a Kubeflow run stands: its Workflow, read like any other, with the results that are kept elsewhere.

A v1 step's values are in the Workflow, its metrics in Kubeflow's record. A v2 step's are all in ML Metadata.
Whatever cannot be had is named in `missing_results`, and never keeps the run from ending.
"""

from dataclasses import replace

from pipefit.api.model import Json
from pipefit.api.problems import quote
from pipefit.results.kubeflow.executions import Execution, MetadataUnavailable, read_properties, read_values
from pipefit.results.kubeflow.stored_run import Metrics
from pipefit.results.kubeflow.tasks import fold_tasks, is_v2
from pipefit.results.nodes import read_nodes
from pipefit.results.outcome import Outcome
from pipefit.results.tree import Place, find_steps
from pipefit.results.values import metric_fields
from pipefit.results.workflow import read_workflow

_V2_MAPS = ("inputs", "outputs", "metrics", "nonFiniteMetrics", "artifacts", "properties", "truncated")
_METRICS_FILE = "mlpipeline-metrics"


def read_run(
    workflow: Json, metrics: Metrics, executions: list[Execution] | MetadataUnavailable, earlier: list[Json]
) -> tuple[Outcome, bool]:
    """The outcome, and whether Kubeflow may yet report metrics. `earlier` are the steps as last saved."""
    reading = _Reading(workflow, metrics, executions, earlier)
    outcome = read_workflow(workflow, reading.refine, can_retry_oom=not is_v2(workflow))
    missing = outcome.missing_results or "; ".join(reading.missing()) or None
    return replace(outcome, missing_results=missing), bool(reading.without_metrics)


class _Reading:
    def __init__(
        self,
        workflow: Json,
        metrics: Metrics,
        executions: list[Execution] | MetadataUnavailable,
        earlier: list[Json],
    ) -> None:
        self._workflow = workflow
        self._metrics = metrics
        self._unavailable = executions if isinstance(executions, MetadataUnavailable) else None
        self._executions = executions if isinstance(executions, list) else []
        # An outage must not take away what was read before it.
        self._earlier = {step["name"]: step for step in earlier} if self._unavailable else {}
        self._unrecorded: list[str] = []
        self.without_metrics: list[str] = []

    def refine(self, steps: list[Json]) -> list[Json]:
        found = find_steps(read_nodes(self._workflow["status"]), self._workflow["metadata"]["name"])
        places = {step.name: step.tries[-1] for step in found}
        refined = self._v2_steps(steps, places) if is_v2(self._workflow) else self._v1_steps(steps, places)
        return [{key: value for key, value in step.items() if value} for step in refined]

    def missing(self) -> list[str]:
        notes = []
        if self._unavailable:
            what = (
                "inputs, outputs, metrics, artifacts and properties"
                if is_v2(self._workflow)
                else "properties"
            )
            notes.append(f"steps may lack their {what}, which are in ML Metadata: {self._unavailable}")
        elif self._unrecorded:
            notes.append(
                f"ML Metadata has no record of {_some(self._unrecorded)}; check that "
                "--kubeflow-metadata-address is the store that Kubeflow Pipelines writes to"
            )
        if self.without_metrics:
            notes.append(
                f"Kubeflow Pipelines has no metrics of {_some(self.without_metrics)}; it keeps at most 50 "
                f"for a run, and only from a well-formed {_METRICS_FILE} file in its own object store"
            )
        return notes

    def _v2_steps(self, steps: list[Json], places: dict[str, Place]) -> list[Json]:
        recorded = {
            (str(one.properties.get("parent_dag_id")), one.properties.get("task_name")): one
            for one in self._executions
        }
        entries = []
        for entry, parent_id, names in fold_tasks(steps, places):
            execution = next(filter(None, (recorded.get((str(parent_id), name)) for name in names)), None)
            if execution:
                values = read_values(execution)
                entry |= {
                    key: entry.get(key, {}) | value if entry.get(key) else value
                    for key, value in values.items()
                }
            elif earlier := self._earlier.get(entry["name"]):
                kept = {key: earlier[key] for key in _V2_MAPS if key in earlier}
                entry |= kept | {"outputs": kept.get("outputs", {}) | entry.get("outputs", {})}
            elif entry["phase"] == "Succeeded":
                self._unrecorded.append(entry["name"])
            entries.append(entry)
        return entries

    def _v1_steps(self, steps: list[Json], places: dict[str, Place]) -> list[Json]:
        by_pod = {one.properties.get("kfp_pod_name"): one for one in self._executions}
        entries = []
        for step in steps:
            entry = dict(step)
            if reported := self._metrics.get(places[step["name"]].node["id"]):
                entry |= {key: step.get(key, {}) | value for key, value in metric_fields(reported).items()}
            elif _METRICS_FILE in step.get("artifacts", ()) and not step.get("metrics"):
                self.without_metrics.append(step["name"])
            if execution := by_pod.get(step.get("podName", "")):
                entry["properties"] = read_properties(execution)
            elif earlier := self._earlier.get(step["name"]):
                entry["properties"] = earlier.get("properties")
            entries.append(entry)
        return entries


def _some(names: list[str]) -> str:
    return f"step {quote(names[0])}" + (f" and {len(names) - 1} more" if names[1:] else "")
