"""The record of a loop's items in a SizeHistory, which is kept beside that of the loop as a whole."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from pipefit.api.history import ItemHistory
from pipefit.api.size import MAX_CASES
from pipefit.results.usage.tries import Used
from pipefit.sizing.learning.items import telling_inputs
from pipefit.sizing.learning.recommending import highest_peak

MOST_ITEM_MEASUREMENTS = 10
_MOST_MISSED = 10


def with_items(
    earlier: Sequence[ItemHistory],
    tries: Sequence[Used],
    describe: Callable[[dict[str, str], list[Used]], ItemHistory],
) -> list[ItemHistory]:
    """After an attempt that has measured these `tries` of the step. `describe` records those of one item."""
    before = sorted(earlier[0].inputs) if earlier else []
    names = sorted(telling_inputs([one.of.inputs for one in tries], before))
    by_item: dict[tuple[str, ...], list[Used]] = defaultdict(list)
    for one in tries if names else ():
        by_item[tuple(one.of.inputs[name] for name in names)].append(one)
    # Items that were told apart by other inputs would overlap with these.
    held = {tuple(map(one.inputs.get, before)): one for one in earlier if not names or names == before}
    hungriest = sorted(by_item, key=lambda key: -max(one.memory or 0 for one in by_item[key]))[:MAX_CASES]
    items = []
    for key in dict.fromkeys((*hungriest, *(key for key in by_item if key in held))):
        item = describe(dict(zip(names, key, strict=True)), by_item[key])
        if known := held.pop(key, None):
            joined = [*known.measurements, *item.measurements][-MOST_ITEM_MEASUREMENTS:]
            item = item.replace(attempts=known.attempts + 1, measurements=joined)
        items.append(item)
    items += [one.replace(missed=one.missed + 1) for one in held.values() if one.missed < _MOST_MISSED]
    # One that came once and not again, such as a date, is the first to make room.
    items.sort(key=lambda one: (one.attempts == 1 and one.missed > 0, -highest_peak(one.measurements)))
    return items[:MAX_CASES]
