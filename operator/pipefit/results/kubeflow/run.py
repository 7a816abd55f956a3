"""How a Kubeflow run stands: its Workflow, read like any other, with the results that are kept elsewhere.

A v1 step's values are in the Workflow, and Kubeflow's record may add metrics. A v2 step's are all in ML
Metadata. Whatever cannot be had is named in `missing_results`, and never keeps the run from ending.
"""

from dataclasses import replace

from pipefit.api.model import Json
from pipefit.api.problems import quote
from pipefit.results.argo.nodes import read_nodes
from pipefit.results.argo.steps import PodLookup
from pipefit.results.argo.tree import Place, find_steps
from pipefit.results.argo.values import metric_fields
from pipefit.results.argo.workflow import read_workflow
from pipefit.results.kubeflow.executions import (
    Context,
    Executions,
    MetadataUnavailable,
    read_properties,
    read_values,
)
from pipefit.results.kubeflow.stored_run import Metrics
from pipefit.results.kubeflow.tasks import fold_tasks, is_v2
from pipefit.results.outcome import Outcome

_V2_MAPS = ("inputs", "outputs", "metrics", "nonFiniteMetrics", "artifacts", "properties", "truncated")


def context_of(run_id: str, workflow: Json) -> Context:
    """A v2 run's drivers write its records. A v1 run's come from Kubeflow's metadata writer."""
    if is_v2(workflow):
        return Context("system.PipelineRun", run_id)
    return Context("KfpRun", workflow["metadata"]["name"])


def read_run(
    workflow: Json,
    metrics: Metrics,
    executions: Executions,
    earlier: list[Json],
    pods: PodLookup | None = None,
) -> Outcome:
    """`earlier` are the steps as last saved."""
    reading = _Reading(workflow, metrics, executions, earlier)
    outcome = read_workflow(workflow, reading.refine, pods=pods, can_retry_oom=not is_v2(workflow))
    return replace(outcome, missing_results=outcome.missing_results or reading.missing())


class _Reading:
    def __init__(self, workflow: Json, metrics: Metrics, executions: Executions, earlier: list[Json]) -> None:
        self._workflow, self._metrics = workflow, metrics
        self._unavailable = executions if isinstance(executions, MetadataUnavailable) else None
        self._executions = executions if isinstance(executions, list) else []
        # An outage must not take away what was read before it.
        self._earlier = {step["name"]: step for step in earlier} if self._unavailable else {}
        self._unrecorded: list[str] = []

    def refine(self, steps: list[Json]) -> list[Json]:
        found = find_steps(read_nodes(self._workflow["status"]), self._workflow["metadata"]["name"])
        places = {step.name: step.tries[-1] for step in found}
        read = self._v2_steps if is_v2(self._workflow) else self._v1_steps
        return [{key: value for key, value in step.items() if value} for step in read(steps, places)]

    def missing(self) -> str | None:
        if self._unavailable:
            what = "values, metrics, artifacts and properties" if is_v2(self._workflow) else "properties"
            return f"steps may lack their {what}, which are in ML Metadata: {self._unavailable}"
        if not self._unrecorded:
            return None
        others = f" and {len(self._unrecorded) - 1} more" if self._unrecorded[1:] else ""
        return (
            f"ML Metadata has no record of step {quote(self._unrecorded[0])}{others}; check that "
            "--kubeflow-metadata-address is the store that Kubeflow Pipelines writes to"
        )

    def _v2_steps(self, steps: list[Json], places: dict[str, Place]) -> list[Json]:
        recorded = {
            (str(one.properties.get("parent_dag_id")), one.properties.get("task_name")): one
            for one in self._executions
        }
        entries = []
        for entry, parent_id, names in fold_tasks(steps, places):
            execution = next(filter(None, (recorded.get((str(parent_id), name)) for name in names)), None)
            if execution and entry["phase"] != "Skipped":
                entry = _with_maps(entry, read_values(execution))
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
                entry = _with_maps(entry, metric_fields(reported))
            if execution := by_pod.get(step.get("podName", "")):
                entry["properties"] = read_properties(execution)
            elif earlier := self._earlier.get(step["name"]):
                entry["properties"] = earlier.get("properties")
            entries.append(entry)
        return entries


def _with_maps(entry: Json, maps: Json) -> Json:
    return entry | {field: (entry.get(field) or {}) | values for field, values in maps.items()}
