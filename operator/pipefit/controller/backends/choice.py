"""Which backend runs an attempt."""

from typing import Protocol

from pipefit.api.model import Json
from pipefit.api.reasons import Reason
from pipefit.api.references import Reference
from pipefit.controller.backends.argo import ArgoBackend
from pipefit.controller.backends.backend import Attempt, Backend, Submission, Waiting


class KubeflowService(Backend, Protocol):
    async def fetch_pipeline(self, namespace: str, reference: Reference) -> Json | None: ...

    async def close(self) -> None: ...


class Backends:
    def __init__(self, argo: ArgoBackend, kubeflow: KubeflowService | None) -> None:
        self.argo = argo
        self._kubeflow = kubeflow

    def for_submission(self, submission: Submission) -> Backend:
        return self._configured_kubeflow() if submission.rendered.through_kubeflow else self.argo

    async def rehearse(self, attempt: Attempt, submission: Submission) -> None:
        """Raises what submitting would, as far as that can be learnt without starting anything."""
        if submission.rendered.through_kubeflow:
            await self._configured_kubeflow().reserve(attempt, submission)
        else:
            await self.argo.rehearse(attempt, submission)

    def holding(self, attempt: Json) -> Backend:
        """Where an attempt is, if it is anywhere. The spec cannot tell: it may have been edited since."""
        return self._configured_kubeflow() if "kubeflow" in attempt else self.argo

    async def fetch_pipeline(self, namespace: str, reference: Reference) -> Json | None:
        return await self._configured_kubeflow().fetch_pipeline(namespace, reference)

    async def close(self) -> None:
        if self._kubeflow:
            await self._kubeflow.close()

    def _configured_kubeflow(self) -> KubeflowService:
        if self._kubeflow is None:
            message = "this run needs Kubeflow Pipelines; start the operator with --kubeflow-endpoint"
            raise Waiting(Reason.KUBEFLOW_UNAVAILABLE, message)
        return self._kubeflow
