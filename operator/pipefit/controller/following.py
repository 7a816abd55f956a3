"""A submitted attempt: mirror it, and carry out cancel, suspend and edits."""

import time

from pipefit.api.model import Json
from pipefit.api.problems import Refusal
from pipefit.api.reasons import Phase
from pipefit.controller import attempts
from pipefit.controller.backends.backend import Attempt, Backend, Observation, Waiting
from pipefit.controller.backends.choice import Backends
from pipefit.controller.clock import seconds_of
from pipefit.controller.conditions import UPDATE_PENDING, with_condition, without_condition
from pipefit.controller.pod_checks import PodChecks
from pipefit.controller.preparation import Preparation
from pipefit.controller.visit import Visit
from pipefit.results.outcome import Outcome

# Longer than an autoscaler takes to bring up a GPU node.
_PATIENCE_SECONDS = 15 * 60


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
        if not (run.cancel or observation.stopped) and attempts.is_edited(run, status):
            try:
                # A working attempt is never given up for an edit that could not start.
                submission = await self._preparation.prepare(run, visit.since)
                if not run.suspend and (run.replaces or _only_waits(visit, observation.outcome)):
                    await self._backends.rehearse(Attempt(run, {"attempt": attempt.number + 1}), submission)
                    stop = True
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


def _only_waits(visit: Visit, outcome: Outcome) -> bool:
    """Whether it may make way for an edit. Finished steps are not lost to a node that is on its way."""
    if not outcome.waiting_for_room:
        return False
    edited_while_waiting = visit.run.status.get("observedGeneration") != visit.run.generation
    if edited_while_waiting or all(step["phase"] != Phase.SUCCEEDED for step in outcome.steps):
        return True
    starts = (
        seconds_of(step["startTime"])
        for step in outcome.steps
        if step["phase"] == Phase.PENDING and "startTime" in step
    )
    remaining = max(starts, default=0) + _PATIENCE_SECONDS - time.time()
    if remaining > 0:
        visit.come_back_in(remaining)
    return remaining <= 0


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
