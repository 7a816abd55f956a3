"""What the API server's refusal of a Workflow means for its run."""

from pipefit.api.problems import Problem, Refusal
from pipefit.api.reasons import Reason
from pipefit.kube.errors import ApiError
from pipefit.lifecycle.facts import Waiting


def explained(error: ApiError, name: str) -> Exception:
    if error.kind_is_missing:
        message = "the cluster has no Workflow CRD; install Argo Workflows, and the run goes on by itself"
        return Waiting(Reason.ARGO_NOT_INSTALLED, message)
    if error.is_invalid:
        message = f"the API server refused the Workflow: {error}; correct the pipeline"
        return Refusal(Problem(Reason.SUBMISSION_REFUSED, message, ("spec", "pipeline")))
    if error.status == 409:
        message = f"a Workflow named {name} exists and is not this run's; delete it"
        return Waiting(Reason.SUBMISSION_BLOCKED, message)
    if error.is_blocked:
        return Waiting(Reason.SUBMISSION_BLOCKED, f"the API server turns the operator away: {error}")
    return ApiError(error.status, str(error), error.details)
