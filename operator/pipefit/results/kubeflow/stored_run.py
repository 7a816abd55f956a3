"""Kubeflow's own record of a run."""

from dataclasses import dataclass

from pipefit.api.model import Json
from pipefit.pipelines.json_paths import listed, part

# By node id.
Metrics = dict[str, dict[str, float]]


@dataclass(frozen=True)
class StoredRun:
    run_id: str
    created_time: str
    # As the persistence agent last reported it.
    state: str
    finished_time: str | None
    # The IR that it was created from.
    pipeline: Json
    # Its last state does not tell: that is FAILED.
    was_terminated: bool = False

    @property
    def has_ended(self) -> bool:
        return self.state in ("SUCCEEDED", "FAILED", "CANCELED", "SKIPPED")


def read_stored_run(answer: Json) -> StoredRun:
    """From v2beta1. Raises ValueError for an answer that holds no run."""
    if not (answer.get("run_id") and answer.get("created_at")):
        raise ValueError("an answer without a run")
    package, finished = part(answer, "pipeline_spec"), answer.get("finished_at", "")
    return StoredRun(
        answer["run_id"],
        answer["created_at"],
        answer.get("state", ""),
        finished if finished > answer["created_at"] else None,
        part(package, "pipeline_spec") or package,
        any(
            one.get("state") in ("CANCELING", "CANCELED")
            for one in (answer, *listed(answer, "state_history"))
        ),
    )


def read_metrics(answer: Json) -> Metrics:
    """From v1beta1."""
    metrics: Metrics = {}
    for metric in listed(part(answer, "run"), "metrics"):
        metrics.setdefault(metric["node_id"], {})[metric["name"]] = float(metric.get("number_value", 0))
    return metrics
