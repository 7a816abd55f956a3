"""Every transition of a run.

`decide` starts from the stored run each time. Where it comes to a question that the facts do not answer, it
returns that as an action. The caller performs it, adds the answer to the facts, and decides again. No action
is asked for twice, and since nothing is remembered between reconciles, the caller may die at any point.
"""

import math
from dataclasses import dataclass

from pipefit.api.names import KUBEFLOW_FINALIZER
from pipefit.api.reasons import Cause, Phase, Reason
from pipefit.api.references import NotFound
from pipefit.api.status.run import AttemptSummary, KubeflowStatus, SizedRunStatus
from pipefit.api.timestamps import seconds_of
from pipefit.lifecycle import statuses
from pipefit.lifecycle.conditions import (
    RESOURCES_AS_REQUESTED,
    UPDATE_PENDING,
    find_condition,
    with_condition,
    without_condition,
)
from pipefit.lifecycle.edits import (
    EditEffect,
    cause_of,
    effect_of_edit,
    has_pending_edit,
    is_resize,
    last_started,
    with_part_hashes,
)
from pipefit.lifecycle.facts import (
    Action,
    Answer,
    Decision,
    Facts,
    Measured,
    Observation,
    Obstacle,
    Prepared,
    Unread,
    Verb,
    Waiting,
)
from pipefit.lifecycle.run import State, StoredSizedRun, state_of, workflow_owners
from pipefit.results.outcome import Outcome

# No watch says when an admission policy or a Kubeflow server stops refusing.
_REFUSAL_RETRY_SECONDS = 300
# Longer than an autoscaler takes to bring up a GPU node.
_WAIT_FOR_ROOM_SECONDS = 15 * 60
_WAIT_FOR_DELETION_SECONDS = 300


def decide(run: StoredSizedRun, facts: Facts, now: float) -> Decision:
    transitions = _Transitions(run, facts, now)
    try:
        status = transitions.finalize() if run.deletion_time else transitions.expire(transitions.advance())
    except _Unanswered as unanswered:
        return unanswered.decision
    return Decision(status, None, transitions.requeue_in, transitions.retry)


@dataclass
class _Unanswered(Exception):
    decision: Decision


@dataclass
class _Transitions:
    run: StoredSizedRun
    facts: Facts
    now: float
    requeue_in: float = math.inf
    retry: bool = False

    def advance(self) -> SizedRunStatus:
        run, status = self.run, with_part_hashes(self.run, self.run.status)
        if not status.attempt:
            status = SizedRunStatus(attempt=1, cause=Cause.CREATED)
        while True:
            match state_of(status):
                # 1. It is submitted or adopted, unless it has to wait, or is cancelled or undone.
                case State.UNSUBMITTED | State.RESERVED:
                    status = self._delete_late_runs(self._start(status))
                    if state_of(status) is not State.ACTIVE:
                        return status
                # 2. It is mirrored, and steered while it works.
                case State.ACTIVE:
                    status = self._delete_late_runs(self._follow(status))
                    if state_of(status) is State.ACTIVE:
                        return status
                # 3. An edit makes the next one, even an edit that was submitted and then taken back.
                case State.ENDED:
                    following = statuses.next_attempt(status, Cause.EDIT)
                    if following.attempt not in self.facts.started and not self._taken_over(following):
                        if run.cancel or not run.is_edited(status):
                            return status
                        if restored := statuses.undone(run, status):
                            return restored
                        if effect_of_edit(run, status) is EditEffect.NOTHING:
                            return statuses.defined_by(run, status)
                    # In the same write as its end, so that nobody takes the old result for that of the edit.
                    for forgotten in status.history[statuses.HISTORY_LENGTH - 1 :]:
                        if forgotten.start_time and forgotten in workflow_owners(status):
                            self._delete(status, forgotten, give_up=True)
                    status = following

    def _delete_late_runs(self, status: SizedRunStatus) -> SizedRunStatus:
        """The ids stay, so a failure is made up for when the next attempt ends, or by `finalize`."""
        if status.abandoned_run_ids and state_of(status) is State.ENDED:
            self._ask(Verb.DELETE_LATE, status)
        return status

    def _taken_over(self, status: SizedRunStatus) -> Observation | None:
        """Someone has used `argo retry`. That is this attempt, so no other starts beside it."""
        before = last_started(status)
        if not before or before.attempt not in self.facts.restarted:
            return None
        self.retry |= isinstance(found := self._ask(Verb.TAKE_OVER, status), Waiting)
        return found if isinstance(found, Observation) else None

    def _start(self, status: SizedRunStatus) -> SizedRunStatus:
        # An upgrade leaves a status that has no cause as it is.
        if (cause := cause_of(self.run, status)) is Cause.RETRY or status.cause:
            status = status.replace(cause=cause)
        may_exist = state_of(status) is State.RESERVED or status.attempt in self.facts.started
        if may_exist and (adopted := self._adopt(status)):
            return adopted
        if found := self._taken_over(status):
            return statuses.submitted(status, found)
        decided = self._submit(status)
        if state_of(decided) in (State.ACTIVE, State.RESERVED):
            return decided
        # An operator that died before writing status may have submitted it, as the spec was then.
        return self._adopt(status) or decided

    def _adopt(self, status: SizedRunStatus) -> SizedRunStatus | None:
        found = self._ask(Verb.OBSERVE, status)
        if isinstance(found, Observation):
            return statuses.submitted(status, found)
        # It may exist, so all that was saved about it stays.
        return (
            self._waiting(status, found).replace(phase=Phase.PENDING) if isinstance(found, Obstacle) else None
        )

    def _submit(self, before: SizedRunStatus) -> SizedRunStatus:
        run = self.run
        if restored := statuses.undone(run, before):
            return restored
        if run.cancel:
            return statuses.cancelled_before_start(run, before, self.now)
        prepared = self._ask(Verb.PREPARE, before)
        if not isinstance(prepared, Prepared):
            return self._held_back(before, prepared)
        if run.suspend:
            return statuses.suspended_before_start(before, prepared.resolved)
        status = statuses.not_started(before, Phase.PENDING, Reason.SUBMITTING, "it is being submitted")
        if prepared.needs_reservation:
            if adopted := self._adopt(before):
                return adopted
            reservation = self._ask(Verb.RESERVE, status)
            if isinstance(reservation, Obstacle):
                return self._held_back(before, reservation)
            assert isinstance(reservation, KubeflowStatus)
            # Once it is saved, this is decided again with the new id in `before`.
            others = [one for one in status.abandoned_run_ids if one != reservation.run_id]
            status = status.replace(**dict(prepared.resolved), kubeflow=reservation, abandoned_run_ids=others)
        answer = self._ask(Verb.SUBMIT, status)
        if isinstance(answer, Observation):
            return statuses.submitted(status, answer)
        if status.kubeflow and isinstance(answer, Waiting):
            return self._waiting(status, answer)
        # A refused request has started nothing, so its id need not be kept.
        return self._held_back(status.replace(kubeflow=None), answer)

    def _held_back(self, status: SizedRunStatus, obstacle: Answer) -> SizedRunStatus:
        assert isinstance(obstacle, Obstacle)
        if isinstance(obstacle, Waiting):
            self.retry |= obstacle.until == math.inf or self._has_come(obstacle.until)
        if obstacle.reason == Reason.SUBMISSION_REFUSED:
            self._requeue(_REFUSAL_RETRY_SECONDS)
        phase = Phase.PENDING if isinstance(obstacle, Waiting | NotFound) else Phase.REJECTED
        return statuses.not_started(status, phase, obstacle.reason, str(obstacle))

    def _follow(self, status: SizedRunStatus) -> SizedRunStatus:
        starts = (
            self.facts.answers.get(Action(verb, status.attempt)) for verb in (Verb.TAKE_OVER, Verb.SUBMIT)
        )
        found = next((one for one in starts if isinstance(one, Observation)), None) or self._ask(
            Verb.OBSERVE, status
        )
        if isinstance(found, Unread) and not isinstance(found := self._ask(Verb.STOP, status), Obstacle):
            self._requeue(0)
            return status.replace(reason=Reason.CANCELLING, message=statuses.STOPPING)
        status = self._note_edit(self._mirror(status, found))
        if isinstance(found, Observation) and state_of(status) is State.ACTIVE and not found.stopped:
            status, verb = self._steer(status, found)
            if verb:
                status = self._mirror(status, self._ask(verb, status))
            if (
                verb is not Verb.STOP
                and found.outcome.tries
                and any(size.max_memory for size in status.sizes)
            ):
                grown = self._ask(Verb.GROW, status)
                status = self._mirror(status, grown) if isinstance(grown, Observation) else status
        if isinstance(found, Observation) and found.outcome.tries and status.usage_key:
            status = self._measure(status)
        status = self._check_pods(status)
        return status if state_of(status) is State.ACTIVE else without_condition(status, UPDATE_PENDING)

    def _mirror(self, status: SizedRunStatus, found: Answer) -> SizedRunStatus:
        if isinstance(found, Obstacle):
            return self._waiting(status, found)
        if not isinstance(found, Observation):
            return statuses.vanished(status, self.now)
        self._requeue(found.poll_in)
        status = statuses.apply_observation(self.run, status, found, self.now)
        return statuses.vanished(status, self.now) if found.deleted else status

    def _note_edit(self, status: SizedRunStatus) -> SizedRunStatus:
        if self.run.cancel or not has_pending_edit(self.run, status):
            return without_condition(status, UPDATE_PENDING)
        only_if_it_fails = (
            effect_of_edit(self.run, status.replace(phase=Phase.SUCCEEDED)) is EditEffect.NOTHING
        )
        when = "if this one does not succeed" if only_if_it_fails else "when this one has ended"
        message = f"the run was edited; attempt {status.attempt + 1} starts {when}"
        return with_condition(status, UPDATE_PENDING, True, UPDATE_PENDING, message)

    def _steer(self, status: SizedRunStatus, found: Observation) -> tuple[SizedRunStatus, Verb | None]:
        run = self.run
        if run.cancel or Action(Verb.STOP, status.attempt) in self.facts.answers:
            return status, Verb.STOP
        if run.is_edited(status) and is_resize(run, status):
            if isinstance(resized := self._ask(Verb.RESIZE, status), Obstacle):
                self.retry |= isinstance(resized, Waiting)
                message = f"attempt {status.attempt} goes on at its old sizes: {resized}"
                status = with_condition(status, UPDATE_PENDING, True, resized.reason, message)
            else:
                status = self._note_edit(self._mirror(status, resized))
        elif has_pending_edit(run, status):
            replace = not run.suspend and (run.replaces or self._only_waits(found.outcome))
            obstacle = self._ask(Verb.DRY_RUN_EDIT if replace else Verb.CHECK_EDIT, status)
            # A working attempt is never given up for an edit that could not start.
            if isinstance(obstacle, Obstacle):
                self.retry |= isinstance(obstacle, Waiting)
                message = f"attempt {status.attempt} goes on, and the edited run could not start: {obstacle}"
                status = with_condition(status, UPDATE_PENDING, True, obstacle.reason, message)
            elif replace:
                return status, Verb.STOP
        return status, None if run.suspend == found.suspended else Verb.SET_SUSPENDED

    def _only_waits(self, outcome: Outcome) -> bool:
        """Whether it may make way for an edit. Finished steps are not lost to a node that is on its way."""
        if not outcome.waiting_for_room:
            return False
        if not self.run.is_answered or all(step["phase"] != Phase.SUCCEEDED for step in outcome.steps):
            return True
        waiting = (step for step in outcome.steps if step["phase"] == Phase.PENDING and "startTime" in step)
        since = max((seconds_of(step["startTime"]) for step in waiting), default=0)
        return self._has_come(since + _WAIT_FOR_ROOM_SECONDS)

    def _measure(self, status: SizedRunStatus) -> SizedRunStatus:
        measured = self._ask(Verb.MEASURE, status)
        assert isinstance(measured, Measured)
        return statuses.with_usage(status, measured)

    def _check_pods(self, status: SizedRunStatus) -> SizedRunStatus:
        """The first difference stays for the attempt."""
        known = find_condition(status, RESOURCES_AS_REQUESTED)
        if not status.steps or (known and known.status == "False"):
            return status
        if not isinstance(difference := self._ask(Verb.CHECK_PODS, status), str):
            return status
        if difference:
            return with_condition(status, RESOURCES_AS_REQUESTED, False, "ResourcesDiffer", difference)
        message = "the pods that were checked have the resources that the run asked for"
        return with_condition(status, RESOURCES_AS_REQUESTED, True, "AsRequested", message)

    def expire(self, status: SizedRunStatus) -> SizedRunStatus:
        """workflowTTLSeconds removes the Workflows of ended attempts."""
        owners = {one.attempt for one in workflow_owners(status)}

        def is_removed(attempt: AttemptSummary) -> bool:
            if attempt.attempt not in owners or not self._has_come(self.run.expiry(attempt)):
                return False
            waits = self._ask(Verb.EXPIRE, status, attempt) is not None
            self.retry |= waits
            return not waits

        history = [one.replace(workflow_removed=True) if is_removed(one) else one for one in status.history]
        removed = status.workflow_removed or is_removed(status) or None
        return status.replace(history=history, workflow_removed=removed)

    def finalize(self) -> SizedRunStatus:
        """The run is being deleted. Garbage collection sees to all but its reservations."""
        status = self.run.status
        if KUBEFLOW_FINALIZER in self.run.finalizers:
            give_up = self.now > seconds_of(self.run.deletion_time or "") + _WAIT_FOR_DELETION_SECONDS
            if all(self._delete(status, one, give_up) for one in (status, *status.history) if one.kubeflow):
                if status.abandoned_run_ids and self._ask(Verb.DELETE_LATE, status) and not give_up:
                    self.retry = True
                else:
                    self._ask(Verb.FINALIZE, status)
        return status

    def _delete(self, status: SizedRunStatus, attempt: AttemptSummary, give_up: bool) -> bool:
        """Whether there is no more to be done about it."""
        if self._ask(Verb.DELETE, status, attempt) is None:
            return True
        if give_up:
            self._ask(Verb.ABANDON, status, attempt)
        self.retry |= not give_up
        return give_up

    def _waiting(self, status: SizedRunStatus, obstacle: Obstacle) -> SizedRunStatus:
        self.retry = True
        return status.replace(reason=obstacle.reason, message=str(obstacle))

    def _has_come(self, time: float) -> bool:
        if time > self.now:
            self._requeue(time - self.now)
        return time <= self.now

    def _requeue(self, seconds: float) -> None:
        self.requeue_in = min(self.requeue_in, seconds)

    def _ask(self, verb: Verb, status: SizedRunStatus, about: AttemptSummary | None = None) -> Answer:
        action = Action(verb, (about or status).attempt)
        if action not in self.facts.answers:
            raise _Unanswered(Decision(status, action))
        return self.facts.answers[action]
