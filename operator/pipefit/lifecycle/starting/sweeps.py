"""Which combinations of a sweep get a run now, and which run is the best.

`status.started` remembers how each combination stands, so that deleting a run does not run it again. It also
tells which runs have been ranked, so that each is read once.
"""

from collections import Counter
from collections.abc import Mapping
from itertools import islice

from pipefit.api.names import RETRY_TOKEN_ANNOTATION
from pipefit.api.problems import counted
from pipefit.api.reasons import FINISHED_PHASES, Phase, Reason
from pipefit.api.starting.sweep import BestRun, Sweep, SweepStatus
from pipefit.api.timestamps import timestamp
from pipefit.lifecycle.starting.children import Action, Checked, Child, Plan, Verb, cancellations, holds

# In the record. A success is followed by its attempt.
_ACTIVE, _SUCCEEDED, _FAILED, _CANCELLED, _DELETED = "ASFCD"
_LETTERS: dict[str, str] = {Phase.PENDING: _ACTIVE, Phase.CANCELLED: _CANCELLED}

# By run: its value of the objective, or why it has none.
Scores = Mapping[str, float | str]


def decide_sweep(
    name: str,
    sweep: Sweep,
    before: SweepStatus,
    children: Mapping[str, Child],
    checked: Checked,
    scores: Scores,
    now: float,
) -> Plan[SweepStatus]:
    spec, token = sweep.spec, sweep.spec.template.spec.retry_token or ""
    record, states, waiting = _read_record(before), dict[str, str](), list[str]()
    for key in sweep.combinations:
        if child := children.get(f"{name}-{key}"):
            is_success = child.phase == Phase.SUCCEEDED
            state = f"{_SUCCEEDED}{child.attempt}" if is_success else _LETTERS.get(child.phase, _FAILED)
            may_retry = child.retry_token != token
        else:
            state, may_retry = record.get(key, "").replace(_ACTIVE, _DELETED), before.retry_token != token
        if not state or (token and may_retry and state in (_FAILED, _CANCELLED, _DELETED)):
            waiting.append(key)
        else:
            states[key] = state
    counts = Counter(state[0] for state in states.values())
    failed = len(states) - counts[_ACTIVE] - counts[_SUCCEEDED]
    status, actions = _ranked(name, sweep, before, record, states, children, scores)
    status = status.replace(
        total=len(sweep.combinations),
        active=counts[_ACTIVE],
        succeeded=counts[_SUCCEEDED],
        failed=failed,
        progress=f"{len(states) - counts[_ACTIVE]}/{len(sweep.combinations)}",
        started=" ".join(map(":".join, states.items())),
        retry_token=token or None,
        start_time=before.start_time or (timestamp(now) if states else None),
        warnings=list(checked.warnings),
    )
    actions += holds(children)
    # A retry is for the runs that had ended by then, and not for what befalls the others later.
    actions += (
        Action(Verb.AMEND, run, {}, {RETRY_TOKEN_ANNOTATION: token})
        for run, child in (children.items() if token else ())
        if child.is_active and child.retry_token != token and not child.is_cancelled
    )
    has_given_up = spec.max_failures is not None and failed > spec.max_failures
    goes_on = bool(waiting) and not (spec.cancel or has_given_up)
    if spec.cancel:
        actions += cancellations(children)
    elif goes_on and not (spec.suspend or checked.obstacle):
        # The runs of values that have left the matrix still take room.
        room = spec.parallelism - sum(child.phase == Phase.PENDING for child in children.values())
        for key in islice(waiting, max(room, 0)):
            run, run_spec = f"{name}-{key}", sweep.run_spec(sweep.combinations[key])
            verb = Verb.UPDATE if run in children else Verb.CREATE
            actions.append(Action(verb, run, run_spec, {RETRY_TOKEN_ANNOTATION: token} if token else {}))
    phase, reason, words = _standing(name, sweep, status, len(waiting), goes_on, bool(counts[_CANCELLED]))
    ended = (before.completion_time or timestamp(now)) if phase in FINISHED_PHASES else None
    message = "; ".join(filter(None, (_tally(status), _verdict(sweep, status), words)))
    status = status.replace(phase=phase, reason=reason, message=message, completion_time=ended)
    return Plan(status, actions, obstacle=checked.obstacle if goes_on else None)


def believed_active(name: str, status: SweepStatus) -> list[str]:
    return [f"{name}-{entry[:-2]}" for entry in status.started.split() if entry[-1] == _ACTIVE]


def _read_record(status: SweepStatus) -> dict[str, str]:
    return dict(entry.partition(":")[::2] for entry in status.started.split())


def _ranked(
    name: str,
    sweep: Sweep,
    status: SweepStatus,
    record: Mapping[str, str],
    states: Mapping[str, str],
    children: Mapping[str, Child],
    scores: Scores,
) -> tuple[SweepStatus, list[Action]]:
    """With the best run, once there are `scores` for those that the actions ask for."""
    if not (objective := sweep.spec.objective):
        return status.replace(best=None, ranked_by=None, unranked=None), []
    ranked_by, best, unranked = f"{objective.goal} {objective.key}", status.best, status.unranked
    key_of_best = best.run.rpartition("-")[2] if best else ""
    if status.ranked_by != ranked_by or states.get(key_of_best) != record.get(key_of_best):
        best, unranked, record = None, None, {}
    # The status does not say which run `unranked` is about, so any that no longer stands may be it.
    if unranked and any(was[0] == _SUCCEEDED and states.get(key) != was for key, was in record.items()):
        unranked, record = None, {}
    fresh = [
        key
        for key, state in states.items()
        if state != record.get(key) and state[0] == _SUCCEEDED and f"{name}-{key}" in children
    ]
    if unread := [Action(Verb.SCORE, run) for key in fresh if (run := f"{name}-{key}") not in scores]:
        return status, unread
    sign = -1 if objective.goal == "Maximize" else 1
    for key in fresh:
        if isinstance(value := scores[run := f"{name}-{key}"], str):
            unranked = value
        # The name breaks a tie, so that the order in which runs end does not.
        elif not best or (sign * value, run) < (sign * best.value, best.run):
            best = BestRun(run=run, value=value, **sweep.combinations[key].values)
    return status.replace(best=best, ranked_by=ranked_by, unranked=unranked), []


def _standing(
    name: str, sweep: Sweep, status: SweepStatus, waiting: int, goes_on: bool, has_cancelled: bool
) -> tuple[Phase, Reason, str]:
    spec, working = sweep.spec, Phase.RUNNING if status.start_time else Phase.PENDING
    carry_on = f"`pipefit retry szw/{name}` carries on"
    if spec.cancel and status.active:
        return working, Reason.CANCELLING, ""
    if spec.cancel and (waiting or has_cancelled):
        return Phase.CANCELLED, Reason.CANCELLED, f"it was cancelled, and {carry_on}"
    if goes_on and spec.suspend:
        return working, Reason.SUSPENDED, "no further run starts until spec.suspend is unset"
    left_out = f"{waiting} are not run, since that is above maxFailures" if waiting and not goes_on else ""
    if goes_on or status.active:
        return working, Reason.RUNNING, left_out
    if status.failed > (spec.max_failures or 0):
        return Phase.FAILED, Reason.RUNS_FAILED, "; ".join(filter(None, (left_out, carry_on)))
    return Phase.SUCCEEDED, Reason.COMPLETED, ""


def _tally(status: SweepStatus) -> str:
    failed = f", and {status.failed} did not" * bool(status.failed)
    return f"{status.succeeded} of {counted(status.total, 'run')} succeeded{failed}"


def _verdict(sweep: Sweep, status: SweepStatus) -> str:
    if not (objective := sweep.spec.objective):
        return ""
    best = f"the best is {status.best.run}, with {objective.key} {status.best.value:g}" if status.best else ""
    return "; ".join(filter(None, (best, status.unranked and f"not ranked: {status.unranked}")))
