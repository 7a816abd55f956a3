"""Which backend runs an attempt. The reconcile names none of them."""

from pipefit.api.reasons import Reason
from pipefit.backends.protocol import Attempt, Backend, Submission
from pipefit.lifecycle.facts import Observation, Prepared, Waiting


class Backends:
    def __init__(self, argo: Backend, kubeflow: Backend | None) -> None:
        self.all = [argo, kubeflow] if kubeflow else [argo]
        self._argo, self._kubeflow = argo, kubeflow

    def prepared(self, submission: Submission) -> Prepared:
        return Prepared(submission.resolved, needs_reservation=submission.rendered.through_kubeflow)

    def for_submission(self, submission: Submission) -> Backend:
        return self.kubeflow() if submission.rendered.through_kubeflow else self._argo

    def for_attempt(self, attempt: Attempt) -> Backend:
        """The spec cannot tell: it may have been edited since."""
        return self.kubeflow() if attempt.status.kubeflow else self._argo

    def kubeflow(self) -> Backend:
        if self._kubeflow is None:
            message = "this run needs Kubeflow Pipelines; start the operator with --kubeflow-endpoint"
            raise Waiting(Reason.KUBEFLOW_UNAVAILABLE, message)
        return self._kubeflow

    async def find(self, attempt: Attempt) -> Observation | None:
        found = await self.for_attempt(attempt).find(attempt)
        if found is None and attempt.status.kubeflow and not attempt.status.start_time:
            # After a reservation that came to nothing, an edit may have sent it to Argo, unsaved.
            return await self._argo.find(attempt)
        return found
