"""Keeps status.steps small enough to write, whichever backend made them.

etcd takes 1.5 MiB for an object, and an inline pipeline may use most of that. Long values are cut first, and
only then are steps left out: those that say least about the run. Every cut is listed in the step's
`truncated`. Bounding what is already bounded is safe, which a caller with a smaller budget relies on.
"""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple

import orjson

from pipefit.api.checks.resources import is_extended
from pipefit.api.model import Json
from pipefit.documents.limits import stored_size
from pipefit.results.step_names import is_loop_item

STEPS_BUDGET = 256 * 1024
TRUNCATION_MARK = "...[truncated]"

_WORKING_ITEMS_BUDGET = 24 * 1024
_USAGE_BUDGET, _USAGE_BYTES = 16 * 1024, 128
_MAX_STEP_BYTES = 32 * 1024
_MAX_KEY_LENGTH = 256
_MAPS = ("inputs", "outputs", "metrics", "nonFiniteMetrics", "artifacts", "properties")
_TEXTS = ("message", "displayName")
_LISTS = ("after", "oomKills", "growths", "preemptions", "parts")


class _Limits(NamedTuple):
    value_bytes: int
    entries: int


_GENEROUS, _TIGHT, _BARE = _Limits(4096, 200), _Limits(256, 50), _Limits(128, 8)
_MAX_WORDS_BYTES = 600


def bound_steps(steps: Sequence[Json], budget_bytes: int = STEPS_BUDGET) -> tuple[list[Json], int]:
    """The steps that fit, in their order, and how many were left out. `steps` is not changed."""

    @cache
    def generous(index: int) -> Json:
        """Only on demand: most items of a wide loop are never looked at."""
        return _cut_to_fit(steps[index], min(budget_bytes, _MAX_STEP_BYTES))

    def fit(indexes: Sequence[int], room: int) -> bool:
        return all(total <= room for total in accumulate(_size(generous(index)) for index in indexes))

    if fit(range(len(steps)), budget_bytes):
        return list(map(generous, range(len(steps)))), 0
    ranks: dict[int, list[int]] = {}
    for index, step in enumerate(steps):
        ranks.setdefault(_rank(step), []).append(index)
    kept: dict[int, Json] = {}
    room = budget_bytes
    for _, indexes in sorted(ranks.items()):
        # A loop's thousands of items must not cost the few steps around it their long values.
        roomy = fit(indexes, room // 2)
        for index in indexes:
            step = generous(index) if roomy else _cut(generous(index), _TIGHT)
            if (size := _size(step)) > room:
                break
            kept[index], room = step, room - size
    return [kept[index] for index in sorted(kept)], len(steps) - len(kept)


def thin_loops(steps: Sequence[Json]) -> list[Json]:
    """For a working run that has too many steps to show, and whose status is written again at every change.

    Few loop items stay, the running ones first, besides all that failed, were killed or hold GPUs.
    """
    items = [step for step in steps if _rank(step) > 1 and not _holds_gpus(step)]
    items.sort(key=_rank)
    totals = accumulate(map(_size, items))
    dropped = {id(step) for step, total in zip(items, totals, strict=True) if total > _WORKING_ITEMS_BUDGET}
    return [step for step in steps if id(step) not in dropped]


def pods_with_room_for_usage(steps: Sequence[Json]) -> set[str]:
    """Those of the bounded `steps` whose entries can take their usage too. A loop's items come last."""
    room = STEPS_BUDGET + _USAGE_BUDGET - len(orjson.dumps(steps))
    with_pods = sorted((step for step in steps if "podName" in step), key=_rank)
    return {step["podName"] for step in with_pods[: room // _USAGE_BYTES]}


def _holds_gpus(step: Json) -> bool:
    return step.get("phase") == "Running" and any(
        map(is_extended, step.get("resources", {}).get("limits", ()))
    )


def clip(text: str, most_bytes: int) -> str:
    """`text`, or its beginning and a mark. Half of a surrogate pair, which JSON cannot carry, becomes `?`."""
    if len(text) <= most_bytes and text.isascii():
        return text
    data = text[: most_bytes + 1].encode(errors="replace")
    if len(data) <= most_bytes:
        return data.decode()
    return data[: most_bytes - len(TRUNCATION_MARK)].decode(errors="ignore") + TRUNCATION_MARK


def _rank(step: Json) -> int:
    phase = step.get("phase")
    if phase == "Failed":
        return 0
    if step.keys() & {"oomKills", "growths", "preemptions"} or not is_loop_item(step["name"]):
        return 1
    return {"Running": 2, "Succeeded": 3}.get(str(phase), 4)


def _size(step: Json) -> int:
    return stored_size(orjson.dumps(step)) + 1


def _cut_to_fit(step: Json, most_bytes: int) -> Json:
    for limits in (_GENEROUS, _TIGHT, _BARE):
        step = _cut(step, limits)
        if _size(step) <= most_bytes:
            break
    return step


def _cut(step: Json, limits: _Limits) -> Json:
    result = dict(step)
    marks = set(step.get("truncated", ()))
    for field in _TEXTS:
        if field in step:
            result[field] = clip(step[field], min(limits.value_bytes * 2, 1024))
    for field in _LISTS:
        if len(step.get(field, ())) > limits.entries:
            result[field] = step[field][: limits.entries]
            marks.add(field)
    for field in _MAPS:
        if values := step.get(field):
            result[field] = _cut_map(field, values, limits, marks)
    if marks:
        result["truncated"] = sorted(marks)
    return result


def _cut_map(field: str, values: Json, limits: _Limits, marks: set[str]) -> Json:
    kept: Json = {}
    # Sorted as the API server returns them, so that a second cut agrees with the first.
    for key in sorted(values):
        value, name = values[key], clip(key, _MAX_KEY_LENGTH)
        if len(kept) == limits.entries:
            marks.add(field)
            marks.discard(f"{field}.{name}")
            continue
        kept[name] = clip(value, limits.value_bytes) if isinstance(value, str) else value
        if kept[name] != value:
            marks.add(f"{field}.{name}")
    return kept


def brief(words: str) -> str:
    """Someone else's message, on one line of a bounded length."""
    return clip(" ".join(words[: 2 * _MAX_WORDS_BYTES].split()), _MAX_WORDS_BYTES) or "no reason was given"
