"""One look at one run. It decides from what is there now, so it may be repeated or cut short anywhere."""

from dataclasses import dataclass

from pipefit.api.model import Json
from pipefit.controller import attempts
from pipefit.controller.backends.argo import ArgoBackend
from pipefit.controller.cleanup import Cleanup
from pipefit.controller.dependencies import Dependencies
from pipefit.controller.following import Follower
from pipefit.controller.metrics import SUBMIT_SECONDS
from pipefit.controller.pod_checks import PodChecks
from pipefit.controller.run import RunKey
from pipefit.controller.run_store import RunStore
from pipefit.controller.starting import Starter
from pipefit.controller.status_writer import StatusWriter
from pipefit.controller.visit import Visit
from pipefit.controller.workflow_store import WorkflowStore


@dataclass(frozen=True)
class Reconciler:
    runs: RunStore
    workflows: WorkflowStore
    dependencies: Dependencies
    argo: ArgoBackend
    starter: Starter
    follower: Follower
    cleanup: Cleanup
    pods: PodChecks
    writer: StatusWriter

    async def reconcile(self, key: RunKey, since: float) -> Visit | None:
        self.dependencies.clear(key)
        if not self.runs.needs_work(key) and not self.workflows.names(key):
            self.pods.forget(key)
            return None
        run = await self.runs.current(key)
        if run is None:
            self.pods.forget(key)
            await self.argo.release(key, None)
            return None

        visit = Visit(run, since)
        if run.deleting:
            await self.cleanup.finalize(visit)
        else:
            status = await self._advance(visit)
            await self.cleanup.drop_forgotten(visit, status.get("history", []))
            visit.run = await self.writer.save(visit.run, status)
        await self.argo.release(key, visit.run)
        if not run.deleting:
            await self.cleanup.expire_workflows(visit)
        if attempts.has_ended(visit.run.status):
            self.pods.forget(key)
        return visit

    async def _advance(self, visit: Visit) -> Json:
        run = visit.run
        status = {"attempt": 1} | run.status
        if attempts.is_submitted(status) and not attempts.has_ended(status):
            status = await self.follower.follow(visit, status)
        # It may go round twice: an adopted attempt may have ended, and the run been edited since.
        while self._start_is_due(visit, status):
            if attempts.has_ended(status):
                if restored := attempts.undone(run, status):
                    return restored
                # In the same write as its end, so that nobody takes the old result for that of the edit.
                status = attempts.next_attempt(status)
            status, observation = await self.starter.start(visit, status)
            if observation is None:
                break
            self.dependencies.clear(run.key)
            if run.status.get("observedGeneration") != run.generation:
                SUBMIT_SECONDS.observe(self.runs.age_of_intent(run.key))
            status = await self.follower.follow(visit, status, observation)
        return status

    def _start_is_due(self, visit: Visit, status: Json) -> bool:
        if not attempts.has_ended(status):
            return not attempts.is_submitted(status)
        edited = attempts.is_edited(visit.run, status) and not visit.run.cancel
        # An edit may have been submitted, and taken back before its status was written.
        return edited or self.argo.has_started(visit.run, status["attempt"] + 1)
