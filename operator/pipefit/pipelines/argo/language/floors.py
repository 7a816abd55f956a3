"""Memory for single pods, laid over the sizes that oomRetry has written into their template.

A loop's items share a template, so what one item has reached is kept under the names of its pods, the future
ones too. Argo knows `pod.name` when it fills a patch, and `node.name` when it fills a retryStrategy.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import TypeVar

from pipefit.api.model import Json
from pipefit.pipelines.argo.language.cases import OPENING, case_index, patch_for
from pipefit.pipelines.argo.language.retries import GROWING, KILLED

Value = TypeVar("Value")

_FLOOR = re.compile(r"pod\.name in \[([\w.', -]+)\] \? '([\w.+-]+)' : ")
_LAST_TRY = re.compile(
    rf"\(!{re.escape(KILLED)} \|\| asInt\(retries\) < {{{{=node.*?}}}}\) && \((.*)\)", re.S
)
_ANY_TRY = 1_000_000


def growth_sizes(template: Json, variables: Mapping[str, str]) -> list[str]:
    """The memory of a call's first try and of each that follows a kill. Empty without oomRetry."""
    patch = without_floors(template).get("podSpecPatch") or ""
    found = GROWING.search(patch_for(patch, case_index(template, variables)))
    return re.findall(r"'([\w.+-]+)'", found[0].partition("]")[0]) if found else []


def with_floors(template: Json, memory: Mapping[str, str], last_tries: Mapping[str, int]) -> Json:
    """`memory` is by pod. `last_tries` has, by node, the number of the try whose kill is final."""
    table = _table("pod.name", memory, "'{}'".format)
    patch = GROWING.sub(lambda found: f"={table}{found[0][1:]}", template["podSpecPatch"])
    patch = patch.replace(f'"memory": {OPENING}inputs', f'"memory": {OPENING}{table}inputs')
    strategy = template.get("retryStrategy") or {}
    if named := {name: last for name, last in last_tries.items() if "{{" not in name and "}}" not in name}:
        last = "{{=" + _table("node.name", named, json.dumps) + f"{_ANY_TRY}}}}}"
        expression = f"(!{KILLED} || asInt(retries) < {last}) && ({strategy.get('expression') or 'true'})"
        strategy = strategy | {"expression": expression}
    return template | {"podSpecPatch": patch, "retryStrategy": strategy}


def without_floors(template: Json) -> Json:
    if "pod.name in" not in (patch := template.get("podSpecPatch") or ""):
        return template
    strategy = template.get("retryStrategy") or {}
    if found := _LAST_TRY.fullmatch(strategy.get("expression") or ""):
        strategy = strategy | {"expression": found[1]}
    return template | {"podSpecPatch": _FLOOR.sub("", patch), "retryStrategy": strategy}


@lru_cache(maxsize=32)
def floors_in(patch: str) -> Mapping[str, str]:
    return {pod.strip("'"): size for pods, size in _FLOOR.findall(patch) for pod in pods.split(", ")}


def _table(variable: str, values: Mapping[str, Value], spell: Callable[[object], str]) -> str:
    names: dict[Value, list[str]] = defaultdict(list)
    for name, value in sorted(values.items()):
        names[value].append(spell(name))
    return "".join(f"{variable} in [{', '.join(some)}] ? {spell(value)} : " for value, some in names.items())
