"""A CronWorkflow as a pipeline and the schedules that run it."""

from collections.abc import Iterator

from pipefit.api.model import Json
from pipefit.api.problems import Problem, Refusal
from pipefit.api.reasons import Reason
from pipefit.pipelines.json_paths import part

_RENAMED = {
    "timezone": "timeZone",
    "concurrencyPolicy": "concurrencyPolicy",
    "startingDeadlineSeconds": "startingDeadlineSeconds",
    "suspend": "suspend",
    "successfulJobsHistoryLimit": "successfulRunsHistoryLimit",
    "failedJobsHistoryLimit": "failedRunsHistoryLimit",
}
# Without a deadline Argo never starts a run late, where a CronJob would.
_ON_TIME_SECONDS = 60


def workflow_of(cron: Json) -> Json:
    metadata = part(cron, "spec", "workflowMetadata") | {
        "generateName": f"{part(cron, 'metadata').get('name')}-"
    }
    header = {"apiVersion": "argoproj.io/v1alpha1", "kind": "Workflow"}
    return header | {"metadata": metadata, "spec": part(cron, "spec", "workflowSpec")}


def schedules_of(cron: Json) -> Iterator[Json]:
    """The fields of one SizedRunSchedule for each of its expressions. Raises Refusal."""
    spec = part(cron, "spec")
    if unknown := [field for field in ("when", "stopStrategy") if spec.get(field)]:
        message = "a schedule has no such field; remove it, or keep the CronWorkflow and use a SizedTemplate"
        raise Refusal(*(Problem(Reason.UNSUPPORTED, message, ("spec", field)) for field in unknown))
    fields = {new: spec[old] for old, new in _RENAMED.items() if spec.get(old) not in (None, "")}
    fields["startingDeadlineSeconds"] = fields.get("startingDeadlineSeconds") or _ON_TIME_SECONDS
    written = spec.get("schedules") or [spec.get("schedule")]
    return ({"schedule": one} | fields for one in (written if isinstance(written, list) else [written]))
