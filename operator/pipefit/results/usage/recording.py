"""Adding an ended attempt to a SizeHistory, once, and keeping that within its bound."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import orjson

from pipefit.api.history import MAX_HISTORY_BYTES, HistoryStatus, Measurement, StepHistory
from pipefit.api.quantity import amount_of
from pipefit.api.timestamps import timestamp
from pipefit.api.usage import Basis
from pipefit.documents.limits import stored_size
from pipefit.results.step_names import without_items
from pipefit.results.usage.totals import requests_of
from pipefit.results.usage.tries import Used, cores, mebibytes
from pipefit.sizing.learning.recommending import ABOVE_SAMPLES, MOST_MEASUREMENTS, suggest_size

# Far more than can be between a history's write and their own final status.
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


def record_of(run_uid: str, attempt: int, used: Iterable[Used]) -> Record:
    """A try that failed for another cause than memory may have ended before its peak, so it is left out."""
    by_step: dict[str, list[Used]] = defaultdict(list)
    first_size: dict[str, dict[str, str]] = {}
    for one in used:
        if (name := without_items(one.of.step)) not in first_size:
            first_size[name] = requests_of((one.of.size or one.of).resources)
        if _memory(one) or (one.of.state == "Succeeded" and one.cpu is not None):
            by_step[name].append(one)
    steps = [
        StepHistory(
            name=name,
            requests={resource: text for resource, text in first_size[name].items() if resource != "gpu"},
            measurements=list(map(_measurement, _representative(tries))),
        )
        for name, tries in by_step.items()
    ]
    return Record(hashlib.sha256(f"{run_uid}/{attempt}".encode()).hexdigest()[:12], steps)


def with_records(history: HistoryStatus, records: Sequence[Record], now: float) -> HistoryStatus:
    """`history` itself if it has them all."""
    fresh = {record.mark: record for record in records if record.mark not in history.recorded}
    if not fresh:
        return history
    earlier, changed = {step.name: step for step in history.steps}, dict[str, StepHistory]()
    for step in (step for record in fresh.values() for step in record.steps):
        before = changed.get(step.name) or earlier.pop(step.name, None)
        joined = [*(before.measurements if before else ()), *step.measurements]
        changed[step.name] = step.replace(measurements=joined[-MOST_MEASUREMENTS:])
    history = HistoryStatus(
        attempts=history.attempts + len(fresh),
        last_record_time=timestamp(now),
        recorded=[*history.recorded, *fresh][-_MOST_MARKS:],
    )
    steps = _bounded([*changed.values(), *earlier.values()], _STATUS_BYTES - _size(history))
    return history.replace(steps=[step if step.suggested else _with_suggestion(step) for step in steps])


def _memory(one: Used) -> int | None:
    """What it teaches about memory: its need, or the limit that killed it."""
    if one.of.state == "Killed":
        return int(amount_of(one.of.resources.get("limits", {}).get("memory")) or one.peak or 0) or None
    return one.need if one.of.state == "Succeeded" else None


def _representative(tries: list[Used]) -> list[Used]:
    """Of many, evenly spaced ones by size, with the largest.

    The rule reads a history as a series in time, and the order of a loop's items says nothing. So they are
    shuffled, with those last that were killed, and the hungriest of these at the end.
    """
    by_size = sorted(range(len(tries)), key=lambda index: -(_memory(tries[index]) or 0))
    stride = max(len(tries) / _MOST_OF_ONE_ATTEMPT, 1)
    kept = {by_size[int(rank * stride)] for rank in range(min(len(tries), _MOST_OF_ONE_ATTEMPT))}
    killed_at = {one.of.step: _memory(one) or 0 for one in tries if one.of.state == "Killed"}
    return sorted(
        (tries[index] for index in sorted(kept)),
        key=lambda one: (killed_at.get(one.of.step, 0), hashlib.sha256(one.of.step.encode()).digest()),
    )


def _measurement(one: Used) -> Measurement:
    memory = mebibytes(_memory(one))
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
    """All steps lose their oldest measurements first. Then the steps go that were measured longest ago."""
    depth = MOST_MEASUREMENTS
    # With room for a suggestion.
    while sum(sizes := [_size(step) + 64 for step in steps]) > room and depth > _FEWEST_KEPT:
        depth = max(min(depth - 1, depth * room // sum(sizes)), _FEWEST_KEPT)
        steps = [
            step.replace(measurements=step.measurements[-depth:], suggested={})
            if len(step.measurements) > depth
            else step
            for step in steps
        ]
    return [step for step, size in zip(steps, sizes, strict=True) if (room := room - size) >= 0]


def _size(part: StepHistory | HistoryStatus) -> int:
    return stored_size(orjson.dumps(part.manifest()))
