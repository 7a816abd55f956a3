"""An attempt that is not known to have been submitted: submit it once, or say why not."""

from pipefit.api.model import Json
from pipefit.api.problems import Refusal
from pipefit.api.reasons import Phase, Reason
from pipefit.api.references import NotFound
from pipefit.controller import attempts
from pipefit.controller.backends.backend import Attempt, Observation, Waiting
from pipefit.controller.backends.choice import Backends
from pipefit.controller.cleanup import KUBEFLOW_FINALIZER
from pipefit.controller.preparation import Preparation
from pipefit.controller.status_writer import StatusWriter
from pipefit.controller.visit import Visit

# No watch says when an admission policy or a Kubeflow server stops refusing.
_REFUSAL_RETRY_SECONDS = 300


class Starter:
    def __init__(self, preparation: Preparation, backends: Backends, writer: StatusWriter) -> None:
        self._preparation = preparation
        self._backends = backends
        self._writer = writer

    async def start(self, visit: Visit, status: Json) -> tuple[Json, Observation | None]:
        """The attempt's status, and how it stands if it exists."""
        try:
            return await self._start(visit, status)
        except Waiting as waiting:
            return _unsure(visit, status, waiting), None

    async def _start(self, visit: Visit, status: Json) -> tuple[Json, Observation | None]:
        if "kubeflow" in status or self._backends.argo.has_started(visit.run, status["attempt"]):
            found = await self._backends.holding(status).find(Attempt(visit.run, status))
            if found:
                return status, found
        decided, observation = await self._submit_or_explain(visit, status)
        if observation is None and (attempts.has_ended(decided) or "kubeflow" not in decided):
            # An operator that died before writing status may have submitted it, as it was then.
            found = await self._backends.argo.find(Attempt(visit.run, status))
            if found:
                return status, found
        return decided, observation

    async def _submit_or_explain(self, visit: Visit, status: Json) -> tuple[Json, Observation | None]:
        if restored := attempts.undone(visit.run, status):
            return restored, None
        if visit.run.cancel:
            return attempts.cancelled_before_start(visit.run, status), None
        try:
            return await self._submit(visit, status)
        except NotFound as missing:
            visit.waiting = "kubeflowRef" in visit.run.spec["pipeline"]
            return attempts.not_started(status, Phase.PENDING, missing.reason, str(missing)), None
        except Refusal as refusal:
            if refusal.reason == Reason.SUBMISSION_REFUSED:
                visit.come_back_in(_REFUSAL_RETRY_SECONDS)
            return attempts.not_started(status, Phase.REJECTED, refusal.reason, str(refusal)), None
        except Waiting as waiting:
            visit.waiting = True
            return attempts.not_started(status, Phase.PENDING, waiting.reason, str(waiting)), None

    async def _submit(self, visit: Visit, status: Json) -> tuple[Json, Observation | None]:
        submission = await self._preparation.prepare(visit.run, visit.since)
        if visit.run.suspend:
            message = "it starts when spec.suspend is unset"
            return attempts.not_started(
                status, Phase.PENDING, Reason.SUSPENDED, message
            ) | submission.record, None
        backend = self._backends.for_submission(submission)
        status = attempts.not_started(status, Phase.PENDING, Reason.SUBMITTING, "it is being submitted")
        reservation = await backend.reserve(Attempt(visit.run, status), submission)
        if reservation is None:
            return status, await backend.submit(Attempt(visit.run, status), submission)

        if "kubeflow" not in visit.run.status and (
            found := await self._backends.argo.find(Attempt(visit.run, status))
        ):
            return status, found
        status |= submission.record | reservation
        finalizers = visit.run.metadata.get("finalizers", [])
        if KUBEFLOW_FINALIZER not in finalizers:
            visit.run = await self._writer.set_finalizers(visit.run, [*finalizers, KUBEFLOW_FINALIZER])
        visit.run = await self._writer.save(visit.run, status)
        try:
            return status, await backend.submit(Attempt(visit.run, status), submission)
        except Waiting as waiting:
            return _unsure(visit, status, waiting), None


def _unsure(visit: Visit, status: Json, waiting: Waiting) -> Json:
    """It may exist, so all that was saved about it stays."""
    visit.waiting = True
    return status | {"phase": Phase.PENDING, "reason": waiting.reason, "message": str(waiting)}
