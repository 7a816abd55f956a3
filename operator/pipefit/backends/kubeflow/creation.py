"""The request that creates a run, and what its failure means."""

import re
import time
from collections.abc import Iterator

import orjson

from pipefit.api.model import Json
from pipefit.api.problems import Problem, Refusal, quote
from pipefit.api.reasons import Reason
from pipefit.api.timestamps import timestamp
from pipefit.backends.kubeflow.api import KubeflowError
from pipefit.backends.kubeflow.run_ids import display_name, reservation
from pipefit.backends.protocol import Attempt, Submission
from pipefit.backends.workflows import name_of
from pipefit.pipelines.argo.read.sites import references_in
from pipefit.pipelines.rendered import SCHEDULE_TIME
from pipefit.results.bounds import brief

# Kubeflow answers 500 to most faults of a pipeline. These are found before it creates anything.
_FAULTS = (
    "due to error fetching manifest",
    "Failed to generate the ExecutionSpec",
    "Failed to validate workflow",
    "due to conversion error",
)
# From 2.18, whatever the status that it comes with.
_UNLISTED_ACCOUNT = re.compile(r'service account ("[^"]*") is not allowed')
# MySQL's errors for a character outside its character set, a value too long, and a row too large.
_UNSTORABLE = re.compile(r"Failed to store run .*(Error (?:1366|3988|1406|1153)\b.*)", re.DOTALL)


def run_request(attempt: Attempt, submission: Submission) -> Json:
    run, saved, rendered = attempt.run, reservation(attempt), submission.rendered
    body: Json = {
        "run_id": saved.run_id,
        "display_name": display_name(attempt),
        "description": f"Attempt {attempt.status.attempt} of the SizedRun {run.namespace}/{run.name}",
        "experiment_id": saved.experiment_id,
    }
    if account := submission.spec.service_account_name:
        body["service_account"] = account
    if run.scheduled_time:
        body["scheduled_at"] = timestamp(run.scheduled_time)
    if rendered.format == "argo":
        workflow = rendered.workflow(run.scheduled_time or time.time())
        compiled = {key: workflow.get("metadata", {}).get(key) or {} for key in ("labels", "annotations")}
        return body | {"pipeline_spec": workflow | {"metadata": compiled | {"name": name_of(attempt)}}}
    ir, *platform = rendered.documents
    body |= {
        "pipeline_spec": {"pipeline_spec": ir, "platform_spec": platform[0]} if platform else ir,
        "runtime_config": {"parameters": rendered.parameters},
    }
    if rendered.uses_scheduled_time and "scheduled_at" in body:
        # KFP 2.17 fills it from scheduled_at only for its own recurring runs.
        body = orjson.loads(orjson.dumps(body).replace(SCHEDULE_TIME, body["scheduled_at"].encode()))
    return body


def refusal_in(error: KubeflowError) -> Refusal | None:
    """None where the same request may yet succeed."""
    if unstorable := _UNSTORABLE.search(error.words):
        message = (
            f"Kubeflow's database cannot store the run: {brief(unstorable[1])}; shorten the pipeline and "
            "its parameters, or remove characters such as emoji from them"
        )
        # Not a reason that is tried again: each try would start a Workflow.
        return Refusal(Problem(Reason.INVALID_PIPELINE, message, ("spec", "pipeline")))
    if account := _UNLISTED_ACCOUNT.search(error.words):
        message = (
            f"Kubeflow Pipelines does not allow the service account {account[1]}; use its default one, or "
            "have this one added to ALLOWEDSERVICEACCOUNTS in the settings of its API server"
        )
        return Refusal(Problem(Reason.SUBMISSION_REFUSED, message, ("spec", "serviceAccountName")))
    if error.status not in (400, 413) and not any(fault in error.words for fault in _FAULTS):
        return None
    message = f"Kubeflow Pipelines refused the run: {brief(error.words)}; correct the pipeline"
    return Refusal(Problem(Reason.SUBMISSION_REFUSED, message, ("spec", "pipeline")))


def check_supported(submission: Submission) -> None:
    """Refuses what Argo would run, and Kubeflow would drop or stumble over."""
    if submission.rendered.format != "argo":
        return
    advice = "or remove spec.kubeflow to submit straight to Argo"
    faults = _unsupported(submission.rendered.documents[0]["spec"])
    if problems := [
        Problem(Reason.UNSUPPORTED, f"{fault}, {advice}", ("spec", "pipeline")) for fault in faults
    ]:
        raise Refusal(*problems)


def _unsupported(spec: Json) -> Iterator[str]:
    for parameter in (spec.get("arguments") or {}).get("parameters") or ():
        if parameter.get("valueFrom") and "value" not in parameter:
            name = quote(parameter.get("name"))
            yield f"Kubeflow Pipelines drops the valueFrom of the parameter {name}; give it a value"
    # Rendering has copied in all but those that are chosen at run time.
    for name in (quote(reference.get("name")) for reference in references_in(spec)):
        yield f"Kubeflow Pipelines cannot follow the templateRef {name}; make it a fixed name"
