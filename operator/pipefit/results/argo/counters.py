"""What a pod's node says about the pod's use: the kernel's counters, and how long it ran."""

import re
from contextlib import suppress
from functools import lru_cache

from pipefit.api.model import Json
from pipefit.api.quantity import amount_of
from pipefit.api.timestamps import seconds_of
from pipefit.pipelines.argo.write.settings.counters import COUNTERS
from pipefit.results.usage.tries import Counters
from pipefit.sizing.devices import is_gpu

# What Argo counts each in, and what it takes for a container that requests none.
_ARGO_UNITS = {"memory": (100 * 2**20, 100 * 2**20), "cpu": (1, 0.1)}
_NONE = Counters()


def read_counters(node: Json) -> Counters:
    reported = (node.get("outputs") or {}).get("parameters") or ()
    texts = {
        one["name"]: str(one["value"]) for one in reported if one.get("value") and one["name"] in COUNTERS
    }
    if not texts:
        return _NONE

    def number(name: str, prefix: str = "") -> int | None:
        found = re.search(rf"(?m)^{prefix}(\d{{1,19}})$", texts.get(f"pipefit-{name}", ""), re.ASCII)
        return int(found[1]) if found else None

    nanoseconds, microseconds = number("cpu-v1"), number("cpu-v2", "usage_usec ")
    return Counters(
        number("peak-v1") or number("peak-v2"),
        number("left-v1") or number("left-v2"),
        nanoseconds / 1e9 if nanoseconds else microseconds / 1e6 if microseconds else None,
    )


def running_seconds(node: Json, resources: Json) -> int:
    """An ended pod's time without its wait for a node and an image, which the node's own times include.

    Argo adds up each container's request times its running time. Only the step has GPUs, so their sum is
    exact. The others also have Argo's `wait`, which runs as long and is taken to request nothing.
    """
    estimates = []
    with suppress(KeyError, TypeError, ValueError):
        estimates.append(seconds_of(node["finishedAt"]) - seconds_of(node["startedAt"]))
    if durations := node.get("resourcesDuration"):
        asked = resources.get("limits", {}) | resources.get("requests", {})
        device = next((name for name in asked if name in durations and is_gpu(name)), None)
        if device and (count := _amount(asked[device])):
            estimates.append(durations[device] / count)
        else:
            # Argo's sum of thousandths of a byte overflows at about 2,400 GiB-hours.
            overflows = _amount(asked.get("memory")) * 1000 * max(estimates, default=0) >= 2**63
            if (name := "cpu" if overflows else "memory") in durations:
                unit, default = _ARGO_UNITS[name]
                estimates.append(durations[name] * unit / ((_amount(asked.get(name)) or default) + default))
    return max(round(min(estimates, default=0)), 1)


@lru_cache(maxsize=256)
def _amount(quantity: str | None) -> float:
    return float(amount_of(quantity) or 0)
