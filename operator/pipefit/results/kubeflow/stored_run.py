"""Kubeflow's own record of a run, as its v1beta1 API gives it."""

from dataclasses import dataclass

import orjson

from pipefit.api.model import Json

Metrics = dict[str, dict[str, float]]


@dataclass(frozen=True)
class StoredRun:
    run_id: str
    created_time: str
    # As the persistence agent last reported it.
    workflow: Json
    # v1's run metrics, by node id.
    metrics: Metrics

    @property
    def has_ended(self) -> bool:
        return (self.workflow.get("status") or {}).get("phase") in ("Succeeded", "Failed", "Error")


def read_stored_run(answer: Json) -> StoredRun:
    """Raises ValueError for an answer that holds no run."""
    try:
        run, runtime = answer["run"], answer["pipeline_runtime"]
        # A v2 run's Workflow is in the second field until the first report.
        workflow = orjson.loads(runtime.get("workflow_manifest") or runtime["pipeline_manifest"])
        metrics: Metrics = {}
        for metric in run.get("metrics") or ():
            metrics.setdefault(metric["node_id"], {})[metric["name"]] = float(metric.get("number_value", 0))
        return StoredRun(run["id"], run["created_at"], workflow, metrics)
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError("an answer without its Workflow") from error
