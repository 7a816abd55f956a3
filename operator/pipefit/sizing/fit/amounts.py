"""Amounts that may be only partly known, and their wording.

An amount is a lower bound in thousandths, with a mark for when it is the whole truth. "Too much" can be
proved from a lower bound; "too little" and "missing" need the whole truth. That one rule is what keeps the
check from rejecting a run because of a value that only the running workflow knows.
"""

import math
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from pipefit.api.quantity import amount_of, counts_bytes, format_quantity

_LONGEST_READABLE = 6


class Amount(NamedTuple):
    least: int
    exact: bool = True


UNKNOWN = Amount(0, exact=False)


def read_amount(value: object) -> Amount:
    """A placeholder, like anything else that is no quantity, is unknown."""
    return _parse(value) if isinstance(value, str | int | float) else UNKNOWN


@lru_cache(maxsize=4096, typed=True)
def _parse(value: str | float) -> Amount:
    return UNKNOWN if (amount := amount_of(value)) is None else Amount(int(amount * 1000))


def read_bounds(values: dict[str, object] | None) -> dict[str, int]:
    """The amounts of a quota or a LimitRange, less any that is too large to bound anything."""
    amounts = {resource: read_amount(value) for resource, value in (values or {}).items()}
    return {resource: amount.least for resource, amount in amounts.items() if amount.exact}


def spell(thousandths: int, resource: str, beside: int | None = None) -> str:
    """The number alone. A long count of bytes is rounded away from the amount that it stands beside."""
    exact = format_quantity(Fraction(thousandths, 1000), resource)
    if len(exact) <= _LONGEST_READABLE or not counts_bytes(resource):
        return exact
    other = format_quantity(Fraction(beside or 0, 1000), resource)
    base, suffix = (1000, "") if other[-1] in "kMGTPE" else (1024, "i")
    for power, letter in reversed(list(enumerate("MGTP", 2))):
        if (count := Fraction(thousandths, 1000 * base**power)) >= 1:
            rounded = math.floor if beside is not None and beside > thousandths else math.ceil
            return f"{rounded(count * 100) / 100:g}{letter}{suffix}"
    return exact


def spell_with_name(thousandths: int, resource: str, beside: int | None = None) -> str:
    """16.1 CPUs, 32G of memory, 4 nvidia.com/gpu."""
    number = spell(thousandths, resource, beside)
    if resource in ("cpu", "pods"):
        noun = "CPU" if resource == "cpu" else "pod"
        return f"{number} {noun}" if 0 < thousandths <= 1000 else f"{number} {noun}s"
    return f"{number} of {resource}" if counts_bytes(resource) else f"{number} {resource}"
