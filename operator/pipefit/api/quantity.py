"""Kubernetes quantities, as exact fractions.

The grammar is the API server's, less its oddities (a unit or a sign with no digits) and with a bounded
exponent, because 1e999999999 would take minutes to expand.
"""

import math
import re
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

from pipefit.api.problems import quote

NUMBER_PATTERN = r"[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)"
UNIT_PATTERN = r"[KMGTPE]i|[eE][+-]?[0-9]{1,2}|[numkMGTPE]"
MAX_LENGTH = 40
# Kubernetes silently caps anything larger.
MAX_VALUE = 2**63 - 1
MEBIBYTE = 2**20

_QUANTITY = re.compile(f"({NUMBER_PATTERN})({UNIT_PATTERN})?")
_BINARY = {f"{letter}i": 1024**power for power, letter in enumerate("KMGTPE", 1)}
_DECIMAL = {letter: 1000**power for power, letter in enumerate("kMGTPE", 1)}
_FRACTIONAL = {letter: Fraction(1, 1000**power) for power, letter in enumerate("mun", 1)}
_SCALES: dict[str, Fraction | int] = {"": 1, **_BINARY, **_DECIMAL, **_FRACTIONAL}


class QuantityError(ValueError):
    """The message names the value and the fix."""


def quantity_text(value: object) -> str:
    """The text of a quantity that YAML or JSON delivered as a number."""
    if type(value) is str:
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and math.isfinite(value):
        return format(Decimal(repr(value)).normalize(), "f")
    return str(value)


def split_quantity(value: object) -> tuple[str, str]:
    """The number and the unit, as written."""
    text = quantity_text(value)
    match = _QUANTITY.fullmatch(text) if len(text) <= MAX_LENGTH else None
    if not match:
        raise QuantityError(f"{quote(text)} is not a Kubernetes quantity; {_repair(text)}")
    return match[1], match[2] or ""


def parse_quantity(value: object) -> Fraction:
    """The amount in cores, bytes or devices, rounded up to thousandths as in a Pod."""
    return _parse(quantity_text(value))


def amount_of(value: object) -> Fraction | None:
    """None for a value that is absent, left to run time, or no quantity."""
    try:
        return _parse(text) if value is not None and len(text := quantity_text(value)) <= MAX_LENGTH else None
    except QuantityError:
        return None


@lru_cache(maxsize=1024)
def _parse(text: str) -> Fraction:
    number, unit = split_quantity(text)
    scale = _SCALES[unit] if unit in _SCALES else Fraction(10) ** int(unit[1:])
    amount = (int(number) if number.isdecimal() else Fraction(Decimal(number))) * scale
    if amount < 0:
        raise QuantityError(f"{quote(number + unit)} is negative; write an amount of 0 or more")
    if amount > MAX_VALUE:
        raise QuantityError(f"{quote(number + unit)} is too large for Kubernetes; write less than 8Ei")
    return Fraction(math.ceil(amount * 1000), 1000)


def format_quantity(amount: Fraction | int, resource: str) -> str:
    """A computed amount, spelled exactly and as people would: 16.1 CPUs, 32G, 1536Mi."""
    thousandths = math.ceil(amount * 1000)
    whole, rest = divmod(thousandths, 1000)
    if rest:
        return f"{whole}.{rest:03}".rstrip("0") if whole and resource == "cpu" else f"{thousandths}m"
    if not whole or not counts_bytes(resource):
        return str(whole)
    scales = {**_BINARY, **_DECIMAL, "": 1}
    return min((f"{whole // scale}{unit}" for unit, scale in scales.items() if whole % scale == 0), key=len)


def up_to_mebibyte(amount: Fraction | float) -> int:
    """In bytes."""
    return math.ceil(amount / MEBIBYTE) * MEBIBYTE


def counts_bytes(resource: str) -> bool:
    return resource in ("memory", "ephemeral-storage", "storage") or resource.startswith("hugepages-")


def _repair(text: str) -> str:
    match = re.fullmatch(rf"\s*({NUMBER_PATTERN})\s*([A-Za-z]*)\s*", text[:MAX_LENGTH])
    if match:
        number, unit = match[1], match[2].lower()
        if re.fullmatch(r"[kmgtp]i?b?", unit):
            binary = f"{number}{unit[0].upper()}i"
            decimal = number + ("k" if unit[0] == "k" else unit[0].upper())
            return f"did you mean {binary}?" if "i" in unit else f"did you mean {decimal} or {binary}?"
        if re.fullmatch(r"(v?cpus?|cores?|gpus?)?", unit):
            return f"did you mean {number}?"
    return "write a number with an optional unit, such as 2, 500m, 32G or 1.5Gi"
