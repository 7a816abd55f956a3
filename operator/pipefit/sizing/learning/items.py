"""Which of a loop's items deserve a size of their own. `auto` and `pipefit suggest` share the answer."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from pipefit.api.history import ItemHistory
from pipefit.api.quantity import parse_quantity
from pipefit.api.size import MAX_CASES, MAX_MATCHED_INPUTS
from pipefit.sizing.learning.recommending import Suggestion, highest_peak, suggest_size
from pipefit.sizing.patterns import Match, exactly, fits

# An item that needs this many times what the others do gets a size of its own.
OWN_CASE_FACTOR = 2
_RECURRING = 2
# Below this, twice as much is noise.
_LEAST_CORES = Fraction(1, 4)
# A longer value is data rather than a name, and status may have cut it.
_LONGEST_VALUE = 100


class Group(NamedTuple):
    """Items that share a size."""

    # Empty for those that get the step's own.
    match: Match
    # The index of the run's case that they match.
    written: int | None
    items: list[ItemHistory]

    def suggested(self) -> dict[str, Suggestion]:
        """The hungriest decides. Empty if none of its items is known."""
        sizes = [suggest_size(item.measurements) for item in self.items]
        found = {name: [size[name] for size in sizes if name in size] for name in ("cpu", "memory")}
        return {
            name: Suggestion(
                max((one.amount for one in some), key=parse_quantity), sum(one.measurements for one in some)
            )
            for name, some in found.items()
            if some
        }


def group_items(items: Sequence[ItemHistory], written: Sequence[Match]) -> tuple[Group, list[Group]]:
    """The step's own group, and its cases in order. Items that are sized apart come before their case."""
    own = Group({}, None, [])
    cases = [Group(match, index, []) for index, match in enumerate(written)]
    hungry, added = _hungry(items), list[Group]()
    for item in items:
        reached = []
        for group in (*cases, own):
            match = {**group.match, **exactly(item.inputs)}
            if match in reached or not _may_match(group.match, item.inputs):
                continue
            reached.append(match)
            has_room = len(added + cases) < MAX_CASES and len(match) <= MAX_MATCHED_INPUTS
            if item in hungry and match != group.match and has_room:
                added.append(Group(match, group.written, [item]))
            else:
                group.items.append(item)
            # If the case depends on an input that is not on record, the item may get a later size too.
            if group.match.keys() <= item.inputs.keys():
                break
    added.sort(key=lambda group: sorted(group.match.items()))
    ordered = sorted(added + cases, key=lambda group: len(cases) if group.written is None else group.written)
    # Where nothing is told apart, the step's own measurements say more than those of its hungriest items.
    return own if len(own.items) < len(items) else Group({}, None, []), ordered


def telling_inputs(items: Sequence[Mapping[str, str]], preferred: Sequence[str] = ()) -> list[str]:
    """The fewest inputs that tell the items apart. `preferred` are taken if no others do that better.

    A short word, such as a shard's name, is likelier to mean the same next time than a path or an index.
    """

    def kinds(names: Sequence[str]) -> int:
        return len({tuple(item[name] for name in names) for item in items})

    def rank(name: str) -> tuple[bool, int, int, str]:
        values = [item[name] for item in items]
        return all(map(str.isdecimal, values)), sum(map(len, values)), len(name), name

    shared = (name for name in (items[0] if items else ()) if all(name in item for item in items))
    usable = sorted((n for n in shared if all(len(item[n]) <= _LONGEST_VALUE for item in items)), key=rank)
    most, chosen = kinds(usable), list[str]()
    if preferred and set(preferred) <= set(usable) and kinds(preferred) == most:
        return list(preferred)
    while kinds(chosen) < most and len(chosen) < MAX_MATCHED_INPUTS:
        chosen.append(max(usable, key=lambda name: kinds([*chosen, name])))
    return chosen


def _hungry(items: Sequence[ItemHistory]) -> list[ItemHistory]:
    """The recurring items that have used over twice the memory or CPU of the most modest one."""
    recurring = [item for item in items if item.attempts >= _RECURRING]
    peaks = [Fraction(highest_peak(item.measurements)) for item in recurring]
    cores = [max((parse_quantity(m.cpu or 0) for m in item.measurements), default=0) for item in recurring]
    least_peak = min(filter(None, peaks), default=0)
    least_cores = max(min(filter(None, cores), default=0), _LEAST_CORES)
    return [
        item
        for item, peak, cpu in zip(recurring, peaks, cores, strict=True)
        if peak > OWN_CASE_FACTOR * least_peak or cpu > OWN_CASE_FACTOR * least_cores
    ]


def _may_match(match: Match, inputs: Mapping[str, str]) -> bool:
    return all(name not in inputs or fits(pattern, inputs[name]) for name, pattern in match.items())
