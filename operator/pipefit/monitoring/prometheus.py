"""What Prometheus has on some Workflows' pods since they began: cAdvisor's series, and the DCGM exporter's.

One query asks for all of it, and nothing is remembered, so the answer also covers an outage of the operator.
"""

import math
import re
from collections import defaultdict
from collections.abc import Collection
from typing import Any

import aiohttp

from pipefit.api.model import Json
from pipefit.results.usage.tries import Samples

# By field of Samples: how to reduce a series over time, how to join a pod's series, and its name.
_OF_CONTAINERS = {
    "peak": ("max_over_time", "max", "container_memory_working_set_bytes"),
    "cpu_seconds": ("max_over_time", "max", "container_cpu_usage_seconds_total"),
}
_OF_GPUS = {
    "gpu_memory": ("max_over_time", "max", "DCGM_FI_DEV_FB_USED"),
    "gpu_utilization": ("avg_over_time", "avg", "DCGM_FI_DEV_GPU_UTIL"),
}
_BYTES = {"peak": 1, "gpu_memory": 2**20}


class Prometheus:
    def __init__(self, url: str) -> None:
        self._url = f"{url.rstrip('/')}/api/v1/query"
        self._session = aiohttp.ClientSession()

    async def close(self) -> None:
        await self._session.close()

    async def read(self, namespace: str, workflows: Collection[str], seconds: float) -> dict[str, Samples]:
        """By pod."""
        form = {"query": query(namespace, workflows, seconds)}
        async with self._session.post(self._url, data=form, allow_redirects=False) as response:
            if response.status != 200:
                raise ValueError(f"HTTP status {response.status}")
            return samples_in(await response.json())


def query(namespace: str, workflows: Collection[str], seconds: float) -> str:
    """Kubernetes' names have no character that would need quoting but the dot."""
    pods = f"({'|'.join(sorted(workflows)).replace('.', '[.]')})(-.+)?"
    parts = []
    for figure, (reduce, join, series) in (_OF_CONTAINERS | _OF_GPUS).items():
        # Unless its scrape honours labels, the exporter's own pod takes the place of the one that it reports.
        for prefix in ("",) if figure in _OF_CONTAINERS else ("exported_", ""):
            main = ',container="main"' if figure in _OF_CONTAINERS else ""
            selector = f'{series}{{{prefix}namespace="{namespace}",{prefix}pod=~"{pods}"{main}}}'
            by_pod = f"{join} by ({prefix}pod) ({reduce}({selector}[{math.ceil(seconds)}s]))"
            parts.append(f'label_replace({by_pod}, "figure", "{figure}", "", "")')
    return " or ".join(parts)


def samples_in(answer: Json) -> dict[str, Samples]:
    figures: dict[str, dict[str, Any]] = defaultdict(dict)
    for series in answer["data"]["result"]:
        labels, value = series["metric"], float(series["value"][1])
        # DCGM reports a GPU that it cannot read with a vast number.
        if 0 <= value <= (100 if (figure := labels["figure"]) == "gpu_utilization" else 2**50):
            pod = labels.get("exported_pod") or labels["pod"]
            figures[pod][figure] = int(value * _BYTES[figure]) if figure in _BYTES else value
    return {pod: Samples(**found) for pod, found in figures.items()}


def workflow_of(pod: str, workflows: Collection[str]) -> str | None:
    """A pod's name begins with its Workflow's."""
    ends = [match.start() for match in re.finditer("-|$", pod)]
    return next((pod[:end] for end in reversed(ends) if pod[:end] in workflows), None)
