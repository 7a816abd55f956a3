"""One look at one run: decide, perform the action, decide again, and in the end write status once."""

import time
from dataclasses import dataclass, replace
from functools import partial

from prometheus_client import Histogram

from pipefit.api.names import KUBEFLOW_FINALIZER
from pipefit.api.problems import Refusal
from pipefit.api.reasons import Cause, Phase, Reason
from pipefit.api.status.run import SizedRunStatus
from pipefit.backends.choice import Backends
from pipefit.backends.protocol import Attempt, Submission
from pipefit.controllers.measuring import Measuring
from pipefit.controllers.prepare import Preparer
from pipefit.controllers.runs.growing import Growing
from pipefit.controllers.runs.pod_checks import PodChecks
from pipefit.controllers.runs.status import save_status
from pipefit.lifecycle.decide import decide
from pipefit.lifecycle.edits import cause_of
from pipefit.lifecycle.facts import Action, Answer, Facts, Observation, Unread, Verb, Waiting
from pipefit.lifecycle.run import State, StoredSizedRun, state_of
from pipefit.lifecycle.statuses import next_attempt
from pipefit.results.outcome import Outcome
from pipefit.runtime.compute import Postponed
from pipefit.runtime.request import Request, Result

_SUBMIT_SECONDS = Histogram(
    "pipefit_submit_seconds",
    "From seeing a run's spec to submitting it, for runs that had nothing to wait for.",
    buckets=(0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60),
)


@dataclass(frozen=True)
class RunReconciler:
    backends: Backends
    preparer: Preparer
    pods: PodChecks
    measuring: Measuring
    growing: Growing

    async def reconcile(self, request: Request) -> Result:
        if request.body:
            return await _Reconcile(self, request).run_to_end()
        self.preparer.forget(request.key)
        self.pods.forget(request.key)
        self.measuring.forget(request.key)
        for backend in self.backends.all:
            await backend.release(request.key, None)
        return Result()


class _Reconcile:
    _submission: Submission

    def __init__(self, parts: RunReconciler, request: Request) -> None:
        self._backends, self._preparer, self._pods = parts.backends, parts.preparer, parts.pods
        self._measuring, self._growing = parts.measuring, parts.growing
        self._request, self._key = request, request.key
        self._run = StoredSizedRun(request.body)
        self._is_new_spec = not self._run.is_answered
        started = frozenset().union(*(backend.started(self._run) for backend in self._backends.all))
        restarted = frozenset().union(*(backend.restarted(self._run) for backend in self._backends.all))
        self._facts = Facts(started, restarted)

    async def run_to_end(self) -> Result:
        answers = self._facts.answers
        while (decision := decide(self._run, self._facts, time.time())).action:
            try:
                answers[decision.action] = await self._perform(decision.action, decision.status)
            except (Refusal, Waiting) as obstacle:
                answers[decision.action] = obstacle.with_traceback(None)
            except Postponed:
                # A cancel does not wait for long work. A working attempt is stopped unread, and any other
                # goes first in the slow lane.
                stored = self._run.status
                if not self._run.cancel:
                    raise
                if state_of(stored) is not State.ACTIVE or stored.reason == Reason.CANCELLING or answers:
                    raise Postponed(0) from None
                answers[decision.action] = Unread()
        await self._save(decision.status)
        status = decision.status
        # Only a run that still waits to start, or to be edited, stays subscribed to what it has read.
        sized = {action.verb for action in answers if action.attempt == status.attempt}
        if not sized & (
            {Verb.CHECK_EDIT, Verb.DRY_RUN_EDIT, Verb.RESIZE} if status.start_time else {Verb.PREPARE}
        ):
            self._preparer.forget(self._key)
        if state_of(status) is State.ENDED:
            self._pods.forget(self._key)
        if state_of(status) is not State.ACTIVE or not status.steps:
            self._measuring.forget(self._key)
        return Result(decision.requeue_in, decision.retry)

    async def _perform(self, action: Action, status: SizedRunStatus) -> Answer:
        run, key, since, backends = self._run, self._key, self._request.since, self._backends
        earlier = (SizedRunStatus(**dict(one)) for one in status.history if one.attempt == action.attempt)
        attempt = Attempt(run, next(earlier, status))
        match action.verb:
            case Verb.OBSERVE:
                return await backends.find(attempt)
            case Verb.PREPARE:
                self._submission = await self._preparer.prepare(key, run, since)
                return backends.prepared(self._submission)
            case Verb.RESERVE:
                return await backends.for_submission(self._submission).reserve(attempt, self._submission)
            case Verb.SUBMIT:
                return await self._submit(status)
            case Verb.CHECK_EDIT | Verb.DRY_RUN_EDIT:
                if edit := await self._preparer.prepare_edit(
                    key, run, since, keep=action.verb is Verb.DRY_RUN_EDIT
                ):
                    after = next_attempt(status, Cause.EDIT)
                    following = Attempt(run, after.replace(cause=cause_of(run, after)))
                    await backends.for_submission(edit).dry_run(following, edit)
            case Verb.RESIZE:
                resized = await self._preparer.prepare_edit(key, run, since, keep=True)
                assert resized
                return await backends.for_attempt(attempt).resize(attempt, resized)
            case Verb.GROW:
                self._measuring.follow(key, run, status)
                warn = partial(self._request.emit, "CannotGrow", warning=True)
                if limits := await self._growing.grow(key, status, self._outcome(status).tries, warn):
                    return await backends.for_attempt(attempt).note_growths(attempt, limits)
            case Verb.TAKE_OVER:
                return await backends.for_attempt(attempt).take_over(attempt)
            case Verb.CHECK_PODS:
                is_revised = any(getattr(one, "is_revised", False) for one in self._facts.answers.values())
                return await self._pods.check(
                    key,
                    status,
                    self._outcome(status).tries,
                    is_revised=is_revised,
                    is_queued="queue" in run.spec,
                )
            case Verb.MEASURE:
                self._measuring.follow(key, run, status)
                ended = (run.uid, status.attempt) if state_of(status) is State.ENDED else None
                return await self._measuring.measure(key, status, self._outcome(status), ended)
            case Verb.STOP:
                await backends.for_attempt(attempt).stop(attempt)
                return await self._observe_again(attempt, stopped=True)
            case Verb.SET_SUSPENDED:
                await backends.for_attempt(attempt).set_suspended(attempt, run.suspend)
                return await self._observe_again(attempt, stopped=False)
            case Verb.EXPIRE:
                await self._save(status)
                await backends.for_attempt(attempt).expire(attempt)
            case Verb.DELETE:
                await backends.for_attempt(attempt).delete(attempt)
            case Verb.ABANDON:
                cause = self._facts.answers[Action(Verb.DELETE, action.attempt)]
                saved = attempt.status.kubeflow
                what = f"Kubeflow run {saved.run_id}" if saved else f"Workflow {attempt.status.workflow_name}"
                self._request.emit("LeftBehind", f"delete the {what} by hand: {cause}", warning=True)
            case Verb.DELETE_LATE:
                await backends.kubeflow().delete_late_runs(attempt)
            case Verb.FINALIZE:
                if cause := self._facts.answers.get(Action(Verb.DELETE_LATE, action.attempt)):
                    what = f"those of the Kubeflow runs {', '.join(status.abandoned_run_ids)} that exist"
                    self._request.emit("LeftBehind", f"delete {what} by hand: {cause}", warning=True)
                await self._request.set_finalizers(
                    [name for name in run.finalizers if name != KUBEFLOW_FINALIZER]
                )
        return None

    def _outcome(self, status: SizedRunStatus) -> Outcome:
        """The latest that was seen of this attempt."""
        answers = (
            answer
            for asked, answer in reversed(self._facts.answers.items())
            if asked.attempt == status.attempt
        )
        unseen = Outcome(Phase.RUNNING, Reason.RUNNING, "")
        return next((answer.outcome for answer in answers if isinstance(answer, Observation)), unseen)

    async def _submit(self, status: SizedRunStatus) -> Observation:
        if state_of(status) is State.RESERVED:
            if KUBEFLOW_FINALIZER not in self._run.finalizers:
                await self._request.set_finalizers([*self._run.finalizers, KUBEFLOW_FINALIZER])
            await self._save(status)
        elif status.cause == Cause.RETRY and self._run.status.attempt != status.attempt:
            # Carrying on erases the failure from the Workflow.
            await self._save(status)
        attempt = Attempt(self._run, status)
        found = await self._backends.for_submission(self._submission).submit(attempt, self._submission)
        if self._is_new_spec:
            _SUBMIT_SECONDS.observe(time.monotonic() - self._request.intent_at)
        return found

    async def _observe_again(self, attempt: Attempt, *, stopped: bool) -> Answer:
        """One that has not started may end at once. Any other is not read again, which may take seconds."""
        found = self._facts.answers.get(Action(Verb.OBSERVE, attempt.status.attempt))
        if isinstance(found, Observation) and found.outcome.phase == Phase.RUNNING:
            return replace(found, stopped=stopped, suspended=attempt.run.suspend)
        return found if isinstance(found, Unread) else await self._backends.find(attempt)

    async def _save(self, status: SizedRunStatus) -> None:
        if not self._run.deletion_time:
            self._run = await save_status(self._request, self._run, status)
        for backend in self._backends.all:
            await backend.release(self._key, self._run)
