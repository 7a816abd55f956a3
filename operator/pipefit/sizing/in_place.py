"""When a running step's memory is raised, and to how much."""

from fractions import Fraction
from typing import NamedTuple

from pipefit.api.quantity import up_to_mebibyte

# A smaller step up is not worth a resize, or a try.
LEAST_GROWTH = Fraction(5, 4)
# A reading is up to 15 s old, the next comes 15 s later, and one may be missed.
_HORIZON_SECONDS = 60
_NEAR = 0.9
# `auto` chooses a limit that a step is meant to come this close to.
_NEAR_IF_AUTOMATIC = 0.96


class Trend(NamedTuple):
    """The latest reading of a pod's memory, and the bytes a second by which it rose to that."""

    memory: int
    rate: float = 0


class Headroom(NamedTuple):
    limit: int
    ceiling: int
    is_automatic: bool = False

    def wanted(self, trend: Trend) -> int | None:
        """The limit that the pod should have, unless the one that it has will do."""
        expected = trend.memory + max(trend.rate, 0) * _HORIZON_SECONDS
        if self.limit >= self.ceiling or expected < self.limit * (
            _NEAR_IF_AUTOMATIC if self.is_automatic else _NEAR
        ):
            return None
        # One jump must not be taken for a climb that goes on.
        enough = min(max(expected, self.limit), 2 * self.limit) * float(LEAST_GROWTH)
        return min(up_to_mebibyte(enough), self.ceiling)
