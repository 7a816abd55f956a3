"""Whether a name and an amount make sense together: what a Pod refuses, and the slips that it accepts."""

import re

from pipefit.api.names import DEFAULT_GPU_RESOURCE, DOMAIN_PATTERN, LABEL_PATTERN
from pipefit.api.problems import quote
from pipefit.api.quantity import QuantityError, counts_bytes, parse_quantity, quantity_text, split_quantity

EXTENDED_NAME_PATTERN = f"{DOMAIN_PATTERN}/{LABEL_PATTERN}"
STANDARD_NAME_PATTERN = r"cpu|memory|ephemeral-storage|hugepages-[1-9][0-9]{0,5}[KMG]i"

_MULTIPLE = re.compile(r"[kKMGTPE]i?")

# No container runs in less, so a smaller count of bytes is a forgotten or mistyped unit.
SMALLEST_UNITLESS_BYTES = 1_000_000

MISSPELT_NAMES = {
    "cpus": "cpu",
    "mem": "memory",
    "storage": "ephemeral-storage",
    "ephemeralstorage": "ephemeral-storage",
    "gpu": DEFAULT_GPU_RESOURCE,
    "gpus": DEFAULT_GPU_RESOURCE,
    "nvidia.com/gpus": DEFAULT_GPU_RESOURCE,
    "nvidia/gpu": DEFAULT_GPU_RESOURCE,
    "amd.com/gpus": "amd.com/gpu",
}


def is_object_name(name: object) -> bool:
    return isinstance(name, str) and len(name) <= 253 and bool(re.fullmatch(DOMAIN_PATTERN, name))


def is_name(field: str, value: object) -> bool:
    """Whether it will do as `metadata.name` or as `metadata.namespace`."""
    return is_object_name(value) and (field == "name" or bool(re.fullmatch(r"[^.]{1,63}", str(value))))


def is_extended(resource: str) -> bool:
    """A device or other counted resource: whole numbers, and the request equals the limit."""
    return "/" in resource


def must_equal_limit(resource: str) -> bool:
    return is_extended(resource) or resource.startswith("hugepages-")


def name_fault(resource: str) -> str | None:
    """Why a container cannot ask for this resource, or None if it can."""
    if meant := MISSPELT_NAMES.get(resource.lower()):
        return f"{quote(resource)} is not a resource name; did you mean {meant}?"
    if len(resource) <= 253 and re.fullmatch(f"{STANDARD_NAME_PATTERN}|{EXTENDED_NAME_PATTERN}", resource):
        return None
    return (
        f"{quote(resource)} is not a resource name; use cpu, memory, ephemeral-storage, "
        f"hugepages-2Mi or a name with a domain, such as {DEFAULT_GPU_RESOURCE}"
    )


def amount_fault(resource: str, value: object) -> str | None:
    """Why a Pod would refuse this amount of the resource, or None if it would not."""
    try:
        amount = parse_quantity(value)
    except QuantityError as error:
        return str(error)
    shown = quote(quantity_text(value))
    if is_extended(resource) and amount.denominator != 1:
        return f"{shown} is not a whole number; devices cannot be split, so write {int(amount) + 1}"
    if resource.startswith("hugepages-") and not name_fault(resource):
        page = resource.removeprefix("hugepages-")
        if amount % parse_quantity(page):
            return f"{shown} is not a whole number of pages; write a multiple of {page}"
    return None


def likely_mistake(resource: str, value: object) -> str | None:
    """Why an amount that a Pod accepts is surely not what was meant, or None."""
    amount = parse_quantity(value)
    number, unit = split_quantity(value)
    shown = quote(number + unit)
    is_multiple = _MULTIPLE.fullmatch(unit)
    if resource == "cpu" and is_multiple and amount:
        meant = f"{number}m" if unit[0] == "M" else number
        return f"{shown} has a unit of memory, which makes it a vast number of CPUs; did you mean {meant}?"
    if counts_bytes(resource) and not is_multiple and 0 < amount < SMALLEST_UNITLESS_BYTES:
        if unit == "m":
            return f"{shown} is in thousandths of a byte; did you mean {number}Mi?"
        return f"{shown} is in bytes; did you mean {number}Gi or {number}Mi?"
    return None


def quantity_fault(resource: str, value: object) -> str | None:
    """The full check, for an amount that someone wrote for this run."""
    return amount_fault(resource, value) or likely_mistake(resource, value)
