"""How a Kubeflow run stands: its Workflow, read like any other, with the results that are kept elsewhere.

A v1 step's values are in the Workflow, and Kubeflow's record may add metrics. A v2 step's are all in ML
Metadata, or in the server's own records of tasks. Whatever cannot be had is named in `missing_results`, and
never keeps the run from ending.
"""

from dataclasses import dataclass, field, replace

from pipefit.api.model import Json
from pipefit.api.problems import quote
from pipefit.api.reasons import Cause, Phase, Reason
from pipefit.api.status.run import SizedRunStatus
from pipefit.results.argo.nodes import read_nodes
from pipefit.results.argo.steps import PodLookup
from pipefit.results.argo.tree import Place, find_steps
from pipefit.results.argo.values import metric_fields
from pipefit.results.argo.workflow import Refinement, read_workflow
from pipefit.results.kubeflow.executions import (
    Context,
    Executions,
    MetadataUnavailable,
    read_properties,
    read_values,
)
from pipefit.results.kubeflow.stored_run import Metrics, StoredRun
from pipefit.results.kubeflow.tasks import fold_tasks, has_task_records, is_v2
from pipefit.results.outcome import Outcome

_V2_MAPS = ("inputs", "outputs", "metrics", "nonFiniteMetrics", "artifacts", "properties", "truncated")


@dataclass(frozen=True)
class Records:
    """What Kubeflow keeps of a run outside its Workflow."""

    executions: Executions = field(default_factory=list)
    metrics: Metrics = field(default_factory=dict)
    # The IR. Without ML Metadata, the Workflow no longer repeats its tasks.
    pipeline: Json = field(default_factory=dict)
    why_no_metrics: str | None = None


def context_of(run_id: str, workflow: Json) -> Context:
    """A v2 run's drivers write its records. A v1 run's come from Kubeflow's metadata writer."""
    if is_v2(workflow):
        return Context("system.PipelineRun", run_id)
    return Context("KfpRun", workflow["metadata"]["name"])


def read_run(
    records: Records,
    status: SizedRunStatus,
    run: str,
    workflow: Json,
    refine: Refinement = list,
    pods: PodLookup | None = None,
) -> Outcome:
    """`status` is the attempt's, as last saved."""
    reading = _Reading(workflow, records, status)
    outcome = read_workflow(
        workflow, lambda steps: refine(reading.refine(steps)), pods=pods, run=run if is_v2(workflow) else None
    )
    missing = [outcome.missing_results or reading.missing()]
    if records.why_no_metrics:
        missing.append(f"steps may lack the run metrics that Kubeflow keeps: {records.why_no_metrics}")
    return replace(outcome, missing_results="; ".join(filter(None, missing)) or None)


def without_workflow(stored: StoredRun, status: SizedRunStatus) -> Outcome:
    """Kubeflow's record tells how the run ended, and nothing of its steps."""
    steps = [step.manifest() for step in status.steps]
    if not stored.has_ended:
        return Outcome(Phase.RUNNING, Reason.RUNNING, "", status.progress, steps=steps)
    succeeded = stored.state == "SUCCEEDED"
    return Outcome(
        Phase.SUCCEEDED if succeeded else Phase.FAILED,
        Reason.COMPLETED if succeeded else Reason.STEP_FAILED,
        f"the Kubeflow run has {'succeeded' if succeeded else 'failed'}",
        completion_time=stored.finished_time,
        steps=[step for step in steps if step["phase"] not in (Phase.PENDING, Phase.RUNNING)],
        missing_results="its Workflow was deleted before the operator had read the end; see Kubeflow's UI",
    )


class _Reading:
    def __init__(self, workflow: Json, records: Records, status: SizedRunStatus) -> None:
        self._workflow, self._metrics, self._pipeline = workflow, records.metrics, records.pipeline
        self._unavailable = (
            records.executions if isinstance(records.executions, MetadataUnavailable) else None
        )
        self._executions = records.executions if isinstance(records.executions, list) else []
        # An outage must not take away what was read before it.
        self._earlier = {step.name: step.manifest() for step in status.steps} if self._unavailable else {}
        self._kept = _kept_steps(status)
        self._unrecorded: list[str] = []

    def refine(self, steps: list[Json]) -> list[Json]:
        found = find_steps(read_nodes(self._workflow["status"]), self._workflow["metadata"]["name"])
        places = {step.name: step.tries[-1] for step in found}
        read = self._v2_steps if is_v2(self._workflow) else self._v1_steps
        return [{key: value for key, value in step.items() if value} for step in read(steps, places)]

    def missing(self) -> str | None:
        is_in_server = has_task_records(self._workflow)
        store = "Kubeflow's database" if is_in_server else "ML Metadata"
        if self._unavailable:
            what = "values, metrics, artifacts and properties" if is_v2(self._workflow) else "properties"
            return f"steps may lack their {what}, which are in {store}: {self._unavailable}"
        if not self._unrecorded:
            return None
        others = f" and {len(self._unrecorded) - 1} more" if self._unrecorded[1:] else ""
        advice = "; check that --kubeflow-metadata-address is the store that Kubeflow Pipelines writes to"
        return f"{store} has no record of step {quote(self._unrecorded[0])}{others}" + advice * (
            not is_in_server
        )

    def _v2_steps(self, steps: list[Json], places: dict[str, Place]) -> list[Json]:
        recorded = {one.key: one for one in self._executions}
        entries = []
        for entry, keys in fold_tasks(steps, places, self._pipeline):
            execution = next(filter(None, map(recorded.get, keys)), None)
            if execution and entry["phase"] != "Skipped":
                entry = _with_maps(entry, read_values(execution))
            elif earlier := self._earlier.get(entry["name"]):
                kept = {key: earlier[key] for key in _V2_MAPS if key in earlier}
                entry |= kept | {"outputs": kept.get("outputs", {}) | entry.get("outputs", {})}
            elif entry["phase"] == "Succeeded":
                self._unrecorded.append(entry["name"])
            entries.append(entry | self._kept.get(entry["name"], {}) if entry.get("cached") else entry)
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


def _kept_steps(status: SizedRunStatus) -> dict[str, Json]:
    """What a step of a retry gains if the cache answers for it: it is the one that had succeeded before."""
    if status.cause != Cause.RETRY or not status.previous_results:
        return {}
    return {
        step.name: {
            "keptFrom": step.kept_from or status.history[0].attempt,
            "resources": step.resources and step.resources.manifest(),
        }
        for step in status.previous_results.steps
        # No attempt did the work of one that was cached from another run.
        if step.phase == Phase.SUCCEEDED and (step.kept_from or not step.cached)
    }
