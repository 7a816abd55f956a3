"""Adding an ended attempt to a SizeHistory, once, and keeping that within its bound."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import orjson

from pipefit.api.history import MAX_HISTORY_BYTES, HistoryStatus, ItemHistory, Measurement, StepHistory
from pipefit.api.quantity import amount_of
from pipefit.api.status.usage import Basis
from pipefit.api.timestamps import timestamp
from pipefit.documents.limits import stored_size
from pipefit.results.step_names import without_items
from pipefit.results.usage.items import MOST_ITEM_MEASUREMENTS, with_items
from pipefit.results.usage.totals import requests_of
from pipefit.results.usage.tries import Used, cores, mebibytes
from pipefit.sizing.learning.recommending import ABOVE_SAMPLES, MOST_MEASUREMENTS, suggest_size

# A history lists the attempts that it has counted, so that one whose status is not yet final is not counted
# again. Far fewer than this are ever in that state at once.
_MOST_MARKS = 200
# One wide loop must not push out all that earlier runs have taught.
_MOST_OF_ONE_ATTEMPT = MOST_MEASUREMENTS // 2
_FEWEST_KEPT = 3
# The rest is for the object's metadata.
_STATUS_BYTES = MAX_HISTORY_BYTES - 8 * 1024


class Record(NamedTuple):
    """What one attempt adds."""

    mark: str
    steps: list[StepHistory]
    # By step. Which inputs stand for a loop's items depends on those that the history knows.
    tries: dict[str, list[Used]]


def record_of(run_uid: str, attempt: int, used: Iterable[Used]) -> Record:
    """A try that failed for another cause than memory may have ended before its peak, so it is left out."""
    by_step: dict[str, list[Used]] = defaultdict(list)
    first_size: dict[str, dict[str, str]] = {}
    for one in used:
        if (name := without_items(one.of.step)) not in first_size:
            first_size[name] = _requests(one)
        if one.memory or (one.of.state == "Succeeded" and one.cpu is not None):
            by_step[name].append(one)
    steps = [
        StepHistory(
            name=name,
            requests=first_size[name],
            measurements=list(map(_measurement, _representative(tries))),
        )
        for name, tries in by_step.items()
    ]
    return Record(hashlib.sha256(f"{run_uid}/{attempt}".encode()).hexdigest()[:12], steps, by_step)


def with_records(history: HistoryStatus, records: Sequence[Record], now: float) -> HistoryStatus:
    """`history` itself if it has them all."""
    fresh = {record.mark: record for record in records if record.mark not in history.recorded}
    if not fresh:
        return history
    earlier, changed = {step.name: step for step in history.steps}, dict[str, StepHistory]()
    for step, tries in ((one, record.tries[one.name]) for record in fresh.values() for one in record.steps):
        before = changed.get(step.name) or earlier.pop(step.name, None)
        joined = [*(before.measurements if before else ()), *step.measurements]
        changed[step.name] = step.replace(
            measurements=joined[-MOST_MEASUREMENTS:],
            items=with_items(before.items if before else (), tries, _item),
        )
    history = HistoryStatus(
        attempts=history.attempts + len(fresh),
        last_record_time=timestamp(now),
        recorded=[*history.recorded, *fresh][-_MOST_MARKS:],
    )
    steps = _bounded([*changed.values(), *earlier.values()], _STATUS_BYTES - _size(history))
    return history.replace(steps=[step if step.suggested else _with_suggestion(step) for step in steps])


def _item(inputs: dict[str, str], tries: list[Used]) -> ItemHistory:
    """Inputs that do not tell all calls apart leave an item many tries. The hungriest stand for them."""
    hungriest = sorted(range(len(tries)), key=lambda index: -(tries[index].memory or 0))
    kept = [tries[index] for index in sorted(hungriest[: MOST_ITEM_MEASUREMENTS // 2])]
    return ItemHistory(
        inputs=inputs, requests=_requests(tries[0]), measurements=list(map(_measurement, kept))
    )


def _requests(first: Used) -> dict[str, str]:
    requests = requests_of((first.of.size or first.of).resources)
    return {resource: text for resource, text in requests.items() if resource != "gpu"}


def _representative(tries: list[Used]) -> list[Used]:
    """Of many, evenly spaced ones by size, with the largest.

    The rule reads a history as a series in time, and the order of a loop's items says nothing. So they are
    shuffled, with those last that were killed, and the hungriest of these at the end.
    """
    by_size = sorted(range(len(tries)), key=lambda index: -(tries[index].memory or 0))
    stride = max(len(tries) / _MOST_OF_ONE_ATTEMPT, 1)
    kept = {by_size[int(rank * stride)] for rank in range(min(len(tries), _MOST_OF_ONE_ATTEMPT))}
    killed_at = {one.of.step: one.memory or 0 for one in tries if one.of.state == "Killed"}
    return sorted(
        (tries[index] for index in sorted(kept)),
        key=lambda one: (killed_at.get(one.of.step, 0), hashlib.sha256(one.of.step.encode()).digest()),
    )


def _measurement(one: Used) -> Measurement:
    memory = mebibytes(one.memory)
    grown_to = one.of.size.growths[-1] if one.of.size and one.of.size.growths else None
    if one.of.state == "Killed":
        return Measurement(peak_memory=memory, basis="Killed", grown_to=grown_to, seconds=one.seconds)
    enough = None
    if one.memory_basis is Basis.UPPER_BOUND:
        limit, request = (
            amount_of(one.of.resources.get(side, {}).get("memory")) for side in ("limits", "requests")
        )
        # Without a limit, page cache can fill the node.
        enough = float(limit or max(request or 0, one.uncached * ABOVE_SAMPLES))
    return Measurement(
        peak_memory=memory,
        basis=None if one.memory_basis is Basis.EXACT else one.memory_basis and one.memory_basis.value,
        limit=mebibytes(enough),
        grown_to=grown_to,
        seconds=one.seconds,
        cpu=cores(one.cpu),
    )


def _with_suggestion(step: StepHistory) -> StepHistory:
    return step.replace(
        suggested={name: found.amount for name, found in suggest_size(step.measurements).items()}
    )


def _bounded(steps: list[StepHistory], room: int) -> list[StepHistory]:
    """All steps lose their oldest measurements first. Then the stalest lose their items, and then go."""
    depth = MOST_MEASUREMENTS
    # With room for a suggestion.
    while sum(sizes := [_size(step) + 64 for step in steps]) > room and depth > _FEWEST_KEPT:
        depth = max(min(depth - 1, depth * room // sum(sizes)), _FEWEST_KEPT)
        steps = [_shortened(step, depth) for step in steps]
    excess = sum(sizes) - room
    for index in reversed(range(len(steps))):
        if excess > 0 and steps[index].items:
            steps[index] = steps[index].replace(items=[])
            excess -= sizes[index] - (size := _size(steps[index]) + 64)
            sizes[index] = size
    return [step for step, size in zip(steps, sizes, strict=True) if (room := room - size) >= 0]


def _shortened(step: StepHistory, depth: int) -> StepHistory:
    if step.items:
        kept = max(depth * MOST_ITEM_MEASUREMENTS // MOST_MEASUREMENTS, _FEWEST_KEPT)
        step = step.replace(items=[one.replace(measurements=one.measurements[-kept:]) for one in step.items])
    if len(step.measurements) <= depth:
        return step
    return step.replace(measurements=step.measurements[-depth:], suggested={})


def _size(part: StepHistory | HistoryStatus) -> int:
    return stored_size(orjson.dumps(part.manifest()))
