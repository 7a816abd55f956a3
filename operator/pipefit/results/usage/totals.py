"""The hours that an attempt requested, used and wasted, and their price."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pipefit.api.problems import quote
from pipefit.api.quantity import parse_quantity
from pipefit.api.status.run import SubmittedSize
from pipefit.api.status.usage import HOURS, WEIGHTS, Hours, RunUsage, StepTotals
from pipefit.results.step_names import without_items
from pipefit.results.usage.tries import Used, mebibytes
from pipefit.sizing.largest import cpu_memory_gpu
from pipefit.sizing.sized_step import Resources

_MOST_STEPS = 100
_UNITS = {"cpu": 1, "memory": 2**30, "gpu": 1}


def parse_prices(text: str | None) -> dict[str, float]:
    """The value of `--prices`. Raises ValueError with the fix."""
    prices: dict[str, float] = {}
    for entry in filter(None, map(str.strip, (text or "").split(","))):
        name, _, value = map(str.strip, entry.partition("="))
        try:
            price = float(value)
        except ValueError:
            price = -1
        if name not in _UNITS or name in prices or not 0 <= price < math.inf:
            raise ValueError(
                f"{quote(entry)} will not do; give the price of a core-hour, a GiB-hour and a GPU-hour once "
                "each, such as cpu=0.03,memory=0.004,gpu=2.5"
            )
        prices[name] = price
    return prices


@dataclass
class _Sums:
    # By resource and "requested", "used" or "wasted"; and by "cost" and "wasted_cost". Unknown is absent.
    figures: dict[Any, float] = field(default_factory=lambda: defaultdict(float))
    tries: int = 0
    unmeasured_tries: int = 0

    def fields(self) -> dict[str, Any]:
        found: dict[str, Any] = {"tries": self.tries, "unmeasured_tries": self.unmeasured_tries}
        for resource, name in HOURS.items():
            hours = {part: self._rounded((resource, part)) for part in ("requested", "used", "wasted")}
            found[name] = Hours(**hours) if set(hours.values()) != {None} else None
        return found | {name: self._rounded(name) for name in ("cost", "wasted_cost")}

    def _rounded(self, key: object) -> float | None:
        return float(f"{self.figures[key]:.6g}") if key in self.figures else None


def run_usage(
    used: Iterable[Used],
    sizes: Sequence[SubmittedSize],
    prices: Mapping[str, float],
    sizes_omitted: int | None = None,
) -> RunUsage:
    hourly = {name: size.price_per_hour for size in sizes for name in size.steps}
    by_step: dict[str, list[Used]] = defaultdict(list)
    for one in used:
        by_step[without_items(one.of.step)].append(one)
    has_hourly, is_partial = any(size.price_per_hour is not None for size in sizes), False
    total, ranked = _Sums(), []
    for name, tries in by_step.items():
        # A step that was left out of the sizes may have had a profile's price.
        is_unknown = has_hourly and sizes_omitted and name not in hourly
        sums, requests = _sum(tries, hourly.get(name), {} if is_unknown else prices)
        is_partial |= bool(is_unknown)
        for key, value in sums.figures.items():
            total.figures[key] += value
        total.tries += sums.tries
        total.unmeasured_tries += sums.unmeasured_tries
        waste = sum(
            weight * sums.figures.get((resource, "wasted"), 0) for resource, weight in WEIGHTS.items()
        )
        ranked.append((-waste, name, sums, requests))
    ranked.sort(key=lambda entry: entry[:2])
    steps = [_step(name, by_step[name], sums, requests) for _, name, sums, requests in ranked[:_MOST_STEPS]]
    fields = total.fields() | (dict.fromkeys(("cost", "wasted_cost")) if is_partial else {})
    return RunUsage(**fields, steps=steps, steps_omitted=len(ranked) - len(steps) or None)


def requests_of(resources: Mapping[str, Any]) -> dict[str, str]:
    return cpu_memory_gpu(Resources(resources.get("requests", {}), resources.get("limits", {})))


def _sum(
    tries: list[Used], hourly: float | None, prices: Mapping[str, float]
) -> tuple[_Sums, dict[str, str]]:
    """Also the most that any of them requested."""
    sums, most = _Sums(tries=len(tries)), dict[str, str]()
    # A loop's items share one object.
    parsed: dict[int, dict[str, float]] = {}
    for one in tries:
        if (asked := parsed.get(id(one.of.resources))) is None:
            written = requests_of(one.of.resources)
            asked = {name: float(parse_quantity(text)) / _UNITS[name] for name, text in written.items()}
            parsed[id(one.of.resources)] = asked
            most |= {n: max(text, most.get(n, text), key=parse_quantity) for n, text in written.items()}
        sums.unmeasured_tries += one.peak is None and one.of.state != "Killed"
        _add(sums.figures, one, asked, one.of.size.price_per_hour if one.of.size else hourly, prices)
    return sums, most


def _add(
    figures: dict[Any, float],
    one: Used,
    asked: dict[str, float],
    hourly: float | None,
    prices: Mapping[str, float],
) -> None:
    hours, need, busy = one.of.pods * one.seconds / 3600, one.need, one.samples.gpu_utilization
    used = {
        "cpu": one.cpu,
        "memory": need and need / _UNITS["memory"],
        "gpu": None if busy is None or "gpu" not in asked else asked["gpu"] * busy / 100,
    }
    if one.of.state == "Killed":
        used = dict.fromkeys(asked, 0)  # Its work is lost.
    wasted = {
        name: max(asked[name] - use, 0) for name, use in used.items() if use is not None and name in asked
    }
    for part, amounts in (("requested", asked), ("used", used), ("wasted", wasted)):
        for resource, amount in amounts.items():
            if amount is not None:
                figures[resource, part] += amount * hours
    if hourly is not None:
        figures["cost"] += hourly * hours
        # The price is that of a whole machine, which a GPU decides, or else whatever is used most.
        deciding = ["gpu"] if "gpu" in asked else asked
        if shares := [wasted[name] / asked[name] for name in deciding if name in wasted]:
            figures["wasted_cost"] += hourly * hours * min(shares)
        return
    for key, priced in (("cost", asked), ("wasted_cost", wasted)):
        for resource in priced.keys() & prices.keys():
            figures[key] += priced[resource] * prices[resource] * hours


def _step(name: str, tries: list[Used], sums: _Sums, requests: dict[str, str]) -> StepTotals:
    highest = max(tries, key=lambda one: one.peak or 0)
    busy = [
        (one.samples.gpu_utilization, one.seconds) for one in tries if one.samples.gpu_utilization is not None
    ]
    seconds = sum(seconds for _, seconds in busy)
    return StepTotals(
        **sums.fields(),
        name=name,
        requests=requests,
        peak_memory=mebibytes(highest.peak),
        memory_basis=highest.memory_basis,
        gpu_utilization=round(sum(percent * time for percent, time in busy) / seconds) if busy else None,
    )
