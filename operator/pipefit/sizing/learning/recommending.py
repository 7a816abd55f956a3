"""The size that a step's measurements suggest, for `auto` and for `pipefit suggest`.

Covering the highest peak wastes most where a step's tries differ, since one outlier then sets the size of
all. So memory is the size that would have wasted least on the recent tries, with each kill counted as two
tries lost. With few tries that cannot be judged, and the highest peak is taken, with a wider margin.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from pipefit.api.history import Measurement
from pipefit.api.quantity import MEBIBYTE, format_quantity, parse_quantity, up_to_mebibyte

MOST_MEASUREMENTS = 100

_LEAST_MARGIN = 32 * MEBIBYTE
_FEW = 10
# A kill costs the user's time as well as the memory.
_KILL_WEIGHT = 2
# So many tries in a row are taken for a change of the step, not for chance.
_RISEN, _RISING, _FALLEN = 3, 4, 5
# A sample of a growing step was seen to be two thirds of its peak.
ABOVE_SAMPLES = 1.5
_ABOVE_KILL = 1.25
_ABOVE_CPU, _LEAST_CPU = Fraction(115, 100), Fraction(5, 100)


class Suggestion(NamedTuple):
    amount: str
    measurements: int


def recommend_memory(history: Sequence[tuple[float, float]]) -> int:
    """The bytes to give a step next, from its `(peak_bytes, seconds)` pairs, oldest first."""
    tries = [(float(peak), float(seconds)) for peak, seconds in list(history)[-MOST_MEASUREMENTS:]]
    if not tries or not all(0 <= value < math.inf for pair in tries for value in pair):
        raise ValueError(
            "history must hold at least one pair of bytes and seconds, each finite and 0 or more"
        )
    tries = _since_it_fell(tries)
    peaks = [peak for peak, _ in tries]
    # Whatever it would save, no more than one try in ten is left to be killed.
    best = min(sorted(peaks)[-1 - len(peaks) // _FEW :], key=lambda size: _waste(size, tries))
    need = max(best, min(peaks[-_RISEN:]), _next_in_trend(peaks))
    usual = 0.02 * need + min(max(need / 4, _LEAST_MARGIN), 4 * _LEAST_MARGIN)
    size = need + max(usual, need / 2 * max(1 - len(tries) / _FEW, 0) ** 2)
    return up_to_mebibyte(size)


def _since_it_fell(tries: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """Without the old tries, if each of the latest needed clearly less than each of the ten before them."""
    highest = 0.0
    for start in range(len(tries) - 1, 0, -1):
        highest = max(highest, tries[start][0])
        before = tries[max(start - _FEW, 0) : start]
        if len(tries) - start >= _FALLEN and highest < 0.8 * min(peak for peak, _ in before):
            return tries[start:]
    return tries


def _next_in_trend(peaks: list[float]) -> float:
    """Where a steady rise leads, or 0. Rises that differ threefold are taken for noise."""
    rises = [after / max(before, 1) - 1 for before, after in pairwise(peaks[-_RISING:])]
    is_steady = len(rises) == _RISING - 1 and 0 < max(rises) < 3 * min(rises)
    return peaks[-1] * (1 + min(max(rises), 1)) if is_steady else 0


def _waste(first: float, tries: list[tuple[float, float]]) -> float:
    total = 0.0
    for peak, seconds in tries:
        size, lost = max(first, MEBIBYTE), 0.0
        while size < peak:
            size, lost = size * 2, lost + size
        total += (_KILL_WEIGHT * lost + size - peak) * max(seconds, 1)
    return total


def suggest_size(measurements: Sequence[Measurement]) -> dict[str, Suggestion]:
    """`cpu` and `memory`, each where anything is known about it."""
    recent = measurements[-MOST_MEASUREMENTS:]
    size = {}
    if cores := sorted(parse_quantity(one.cpu) for one in recent[-2 * _FEW :] if one.cpu):
        # Too little CPU only slows a step down, so the rare hungry try is not covered.
        usual = cores[math.ceil(0.9 * len(cores)) - 1]
        amount = max(Fraction(math.ceil(usual * _ABOVE_CPU * 100), 100), _LEAST_CPU)
        size["cpu"] = Suggestion(format_quantity(amount, "cpu"), len(cores))
    if known := [one for one in recent if one.peak_memory]:
        size["memory"] = Suggestion(format_quantity(up_to_mebibyte(_memory(known)), "memory"), len(known))
    return size


def highest_peak(measurements: Sequence[Measurement]) -> int:
    return max((_bytes(one.peak_memory) for one in measurements), default=0)


def _memory(measurements: list[Measurement]) -> float:
    def recommended(tries: list[Measurement]) -> int:
        pairs = [
            (_bytes(one.peak_memory) * (ABOVE_SAMPLES if one.basis == "Sampled" else 1), one.seconds)
            for one in tries
        ]
        return recommend_memory(pairs) if pairs else 0

    ended = [one for one in measurements if one.basis != "Killed"]
    size: float = recommended(ended)
    # Page cache fills whatever limit it is given, so a margin above it would grow with every run.
    if limits := [_bytes(one.limit) for one in ended[-_FEW:] if one.limit]:
        size = min(size, max(*limits, recommended([one for one in ended if not one.limit])))
    latest = measurements[-_FEW:]
    for index, one in enumerate(latest):
        if one.basis == "Killed":
            limit = _bytes(one.peak_memory)
            # A leak that has been mended must not hold the size up.
            later = [_bytes(other.peak_memory) for other in latest[index:] if other.basis != "Killed"]
            if len(later) < _RISEN or max(later) > limit / 2:
                size = max(size, limit * _ABOVE_KILL)
    return max(size, _LEAST_MARGIN)


def _bytes(quantity: str | None) -> int:
    return int(parse_quantity(quantity or 0))
