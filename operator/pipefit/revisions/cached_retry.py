"""Carrying a KFP v2 run on. The next attempt is a new Kubeflow run, whose cache answers for what is done.

KFP's own retry would keep the old sizes. Where the cache cannot answer for a finished task, the retry is
refused until retryFrom names that task, so no work is repeated unasked.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pipefit.api.problems import Problem, Refusal, listing, quote
from pipefit.api.reasons import Cause, Phase, Reason
from pipefit.api.status.run import AttemptSummary, SizedRunStatus
from pipefit.pipelines.kubeflow.caching import Tasks, is_exit_task
from pipefit.pipelines.kubeflow.calls import Call
from pipefit.pipelines.rendered import Rendered
from pipefit.results.step_names import without_items
from pipefit.revisions.retry import CHANGED_BACKEND, cannot_retry
from pipefit.sizing.compiled_step import CompiledStep
from pipefit.sizing.rules.step_keys import StepIndex
from pipefit.sizing.sized_step import Resources

EVERY_STEP = "*"

_MOST_NAMES = 50
_BORROWED = "only if the other run that it was cached from has been deleted; the cache decides"


class CachedRetry(NamedTuple):
    # With caching off for what retryFrom reaches, and what the attempt before had yet to run uncached.
    rendered: Rendered
    # By step of the attempt before: the attempt that ran each one that is kept, and why each other one runs.
    kept: dict[str, int]
    dropped: dict[str, str]
    # The attempts whose entries in the cache it counts on.
    makers: set[int]


def uncached_steps(rendered: Rendered) -> list[str]:
    """For status.kubeflow: the tasks that will leave nothing in the cache."""
    tasks = Tasks(rendered)
    names = [call.name for call in tasks.leaves if tasks.why_uncached(call)]
    return names if len(names) <= _MOST_NAMES else [EVERY_STEP]


def carry_on_from_cache(
    status: SizedRunStatus, before: AttemptSummary, rendered: Rendered, retry_from: Sequence[str]
) -> CachedRetry:
    """`status` is that of the attempt to come, and `before` has the work to keep. Raises Refusal."""
    if not (before.kubeflow and rendered.through_kubeflow):
        raise cannot_retry(CHANGED_BACKEND)
    if rendered.format != "kfp-v2":
        raise cannot_retry(
            "it is a KFP v1 run, which Kubeflow Pipelines can retry only at its old sizes",
            "change spec.rerunToken to start over; without spec.kubeflow, a later failure can be carried on",
        )
    results = status.previous_results if status.history[0] == before else None
    tasks = Tasks(rendered)
    named = _named(tasks, retry_from)
    again = dict.fromkeys(tasks.following(named), "a step before it runs again")
    again |= dict.fromkeys(named, "retryFrom names it")
    calls = {call.name: call for call in tasks.leaves}
    kept, dropped, repeated = dict[str, int](), dict[str, str](), dict[str, str]()

    uncached = before.kubeflow.uncached_steps
    was_off = {call for call in tasks.leaves if {call.name, EVERY_STEP}.intersection(uncached or ())}

    def why_repeated(call: Call, attempt: int) -> str | None:
        if uncached is None:
            return f"attempt {attempt} did not record whether it is cached"
        if attempt < status.history[-1].attempt:
            return f"attempt {attempt} has left status.history, and with that the cache"
        why = f"its caching was off in attempt {attempt}" if call in was_off else None
        return tasks.why_uncached(call) or why

    for step in results.steps if results else ():
        attempt, call = step.kept_from or before.attempt, calls.get(without_items(step.name))
        if call is None:
            continue
        if step.phase != Phase.SUCCEEDED or call in again:
            dropped[step.name] = again.get(call) or "it did not succeed"
        elif why := why_repeated(call, attempt):
            (dropped if is_exit_task(call) else repeated)[step.name] = why
        elif tasks.is_importer(call):
            dropped[step.name] = "an importer always runs, and finds the same artifact"
        elif step.cached and not step.kept_from:
            dropped[step.name] = _BORROWED
        else:
            kept[step.name] = attempt
    makers = set(kept.values())
    if not results or not results.steps or results.steps_omitted:
        # What status does not show may have finished.
        unseen = [call for call in calls.values() if call not in again and not is_exit_task(call)]
        repeated |= {call.name: why for call in unseen if (why := why_repeated(call, before.attempt))}
        makers.update(_carried_on(status, before) if unseen else ())
    if repeated:
        raise _would_repeat(repeated)
    # The cache would answer for these with the older results that they were to replace.
    done = [*kept, *(name for name, why in dropped.items() if why == _BORROWED)]
    owed = (was_off | tasks.following(was_off)) - {calls[without_items(name)] for name in done}
    anew = owed | again.keys()
    return CachedRetry(tasks.without_cache(anew) if anew else rendered, kept, dropped, makers)


def _carried_on(status: SizedRunStatus, before: AttemptSummary) -> Iterator[int]:
    """`before`, and the attempts that it has carried on from."""
    for one in status.history:
        if one.start_time and one.attempt <= before.attempt:
            yield one.attempt
            if one.cause != Cause.RETRY:
                return


def _named(tasks: Tasks, keys: Sequence[str]) -> set[Call]:
    """Caching is a task's, so the name of one item of a loop stands for them all."""
    index, named = (
        StepIndex([CompiledStep(one.path, Resources(), "") for one in tasks.leaves], ()),
        set[Call](),
    )
    for position, key in enumerate(keys):
        match = index.match(key)
        if not (found := match.steps or index.match(without_items(key)).steps):
            message = f"{quote(key)}: {index.advice(key, match)}"
            raise Refusal(Problem(Reason.UNKNOWN_STEP, message, ("spec", "retryFrom", position)))
        named.update(tasks.leaves[number] for number in found)
    return named


def _would_repeat(repeated: dict[str, str]) -> Refusal:
    reasons = {without_items(name): why for name, why in repeated.items()}
    return cannot_retry(
        "Kubeflow Pipelines keeps finished work only in its cache, and would repeat "
        + listing([f"step {quote(name)} ({why})" for name, why in reasons.items()]),
        "to run that again with all that follows it, name it in spec.retryFrom (--from), "
        "or change spec.rerunToken to start over",
    )
