"""A submitted attempt: mirror it, and carry out cancel, suspend and edits."""

from pipefit.api.model import Json
from pipefit.api.problems import Refusal
from pipefit.controller import attempts
from pipefit.controller.backends.backend import Attempt, Backend, Observation, Waiting
from pipefit.controller.backends.choice import Backends
from pipefit.controller.conditions import UPDATE_PENDING, with_condition, without_condition
from pipefit.controller.pod_checks import PodChecks
from pipefit.controller.preparation import Preparation
from pipefit.controller.visit import Visit


class Follower:
    def __init__(self, preparation: Preparation, backends: Backends, pods: PodChecks) -> None:
        self._preparation = preparation
        self._backends = backends
        self._pods = pods

    async def follow(self, visit: Visit, status: Json, observation: Observation | None = None) -> Json:
        """`observation` is how it stands, where that is known already."""
        try:
            backend = self._backends.holding(status)
            observation = observation or await backend.find(Attempt(visit.run, status))
            status = _mirrored(visit, status, observation)
            if observation and not attempts.has_ended(status):
                status, acted = await self._steer(visit, status, observation, backend)
                if acted:
                    status = _mirrored(visit, status, await backend.find(Attempt(visit.run, status)))
        except Waiting as waiting:
            visit.waiting = True
            return _noting_edit(visit, status | {"reason": waiting.reason, "message": str(waiting)})
        status = await self._pods.check(visit.run.key, status)
        return without_condition(status, UPDATE_PENDING) if attempts.has_ended(status) else status

    async def _steer(
        self, visit: Visit, status: Json, observation: Observation, backend: Backend
    ) -> tuple[Json, bool]:
        """The status, and whether the backend was told to do something."""
        run, attempt = visit.run, Attempt(visit.run, status)
        status = _noting_edit(visit, status)
        stop = run.cancel
        if not run.cancel and attempts.is_edited(run, status):
            try:
                # A working attempt is never given up for an edit that could not start.
                await self._preparation.prepare(run, visit.since)
                stop = not run.suspend and (run.replaces or observation.outcome.waiting_for_room)
            except (Refusal, Waiting) as obstacle:
                visit.waiting = isinstance(obstacle, Waiting)
                message = f"attempt {attempt.number} goes on, and the edited run could not start: {obstacle}"
                status = with_condition(status, UPDATE_PENDING, True, obstacle.reason, message)
        if observation.stopped:
            return status, False
        if stop:
            await backend.stop(attempt)
            return status, True
        if run.suspend == observation.suspended:
            return status, False
        try:
            await backend.set_suspended(attempt, run.suspend)
        except Refusal as refusal:
            return status | {"message": f"{refusal}; {status['message']}"}, False
        return status, True


def _mirrored(visit: Visit, status: Json, observation: Observation | None) -> Json:
    if observation is None:
        return attempts.vanished(status)
    visit.come_back_in(observation.poll_in)
    status = attempts.observed(visit.run, status, observation)
    return attempts.vanished(status) if observation.deleted else status


def _noting_edit(visit: Visit, status: Json) -> Json:
    if visit.run.cancel or not attempts.is_edited(visit.run, status):
        return without_condition(status, UPDATE_PENDING)
    message = f"the run was edited; attempt {status['attempt'] + 1} starts when this one has ended"
    return with_condition(status, UPDATE_PENDING, True, UPDATE_PENDING, message)
