"""oomRetry, as a retryStrategy and a memory that Argo computes for each try.

Argo does all of it, so a step grows even while the operator is down. It tells a try only its number and how
the last one ended. Without a strategy of the step's own, every retry follows a kill, and the number picks the
size. With one, a try that follows a kill gets the size for its number, and any other the first size. A try
whose pod is created a second time is told of itself, not of the last one, and gets its number's size too.
"""

import re

from pipefit.api.model import Json
from pipefit.pipelines.argo.language.placeholders import Lookup, fill

# Argo names the container from 3.7. More memory for the step would not help another container.
_KILLED = "(lastRetry.message startsWith 'main: OOMKilled' || lastRetry.message startsWith 'OOMKilled')"
_AGAIN = "lastRetry.status == 'Pending' || lastRetry.status == 'Running'"
_BY_NUMBER = "[asInt(retries)]"
_POLICIES = {
    "OnFailure": "lastRetry.status == 'Failed'",
    "OnError": "lastRetry.status == 'Error'",
    "Always": "true",
}
_GROWING = re.compile(
    r"=\['([\w.+-]+)'(?:, '[\w.+-]+')*\]"
    rf"\[(?:asInt\(retries\)|(?:{re.escape(_KILLED)}(?: \|\| {re.escape(_AGAIN)})? \? )?"
    r"min\(asInt\(retries\), \d+\)(?: : 0)?)\]"
)
_COMBINED = re.compile(
    rf"{re.escape(_KILLED)} \? asInt\(retries\) < \d+ : "
    r"\((lastRetry.status == '\w+'|true)(?: && asInt\(retries\) < (\d+))?(?: && \((.*)\))?\)",
    re.DOTALL,
)
# A strategy without a limit must still give up on a step that no size can hold.
_SPARE_TRIES_WITHOUT_LIMIT = 10


def why_it_cannot_grow(own: Json | None, lookup: Lookup) -> str | None:
    if own is None:
        return None
    if _policy(own, lookup) not in _POLICIES:
        return "oomRetry combines only with the retryPolicy OnFailure, OnError or Always; remove one of them"
    if own.get("limit") is not None and _limit(own, lookup) is None:
        return "oomRetry needs the limit of the step's retryStrategy before the run; make it a number"
    return None


def growing_memory(first: str, sizes: tuple[str, ...], own: Json | None) -> str:
    listing = "[" + ", ".join(f"'{size}'" for size in (first, *sizes)) + "]"
    if own is None:
        return "{{=" + listing + _BY_NUMBER + "}}"
    return "{{=" + f"{listing}[{_KILLED} || {_AGAIN} ? min(asInt(retries), {len(sizes)}) : 0]" + "}}"


def first_memory(value: str) -> str:
    """Where a value from `growing_memory` starts, as in a Workflow that pipefit sized before."""
    growing = _GROWING.fullmatch(value[2:-2]) if value.startswith("{{") and value.endswith("}}") else None
    return growing[1] if growing else value


def authors_strategy(strategy: Json | None) -> Json | None:
    """The reverse of `growing_strategy`."""
    expression = (strategy or {}).get("expression") or ""
    if strategy is None or not (combined := _COMBINED.fullmatch(expression)):
        return None if expression == _KILLED else strategy
    policy = next((name for name, condition in _POLICIES.items() if condition == combined[1]), None)
    fields = strategy | {"retryPolicy": policy, "limit": combined[2], "expression": combined[3]}
    return {field: value for field, value in fields.items() if value is not None}


def is_growing_memory(tag: str) -> bool:
    """Whether a placeholder is one of `growing_memory`'s, which can only ever yield a quantity."""
    return _GROWING.fullmatch(tag) is not None


def growing_strategy(sizes: int, own: Json | None, lookup: Lookup, *, by_number: bool = False) -> Json:
    """With `by_number` every retry grows, so a kill at the last size is known for one, and is final."""
    if own is None:
        return {"limit": str(sizes), "retryPolicy": "OnFailure", "expression": _KILLED}
    limit = _limit(own, lookup)
    most = sizes + (_SPARE_TRIES_WITHOUT_LIMIT if limit is None else limit)
    # Here `retries` is the number of the try that failed.
    conditions = [
        _POLICIES[_policy(own, lookup)],
        "" if limit is None else f"asInt(retries) < {limit}",
        f"({own['expression']})" if own.get("expression") else "",
    ]
    otherwise = " && ".join(filter(None, conditions))
    strategy = own | {
        "retryPolicy": "Always",
        "expression": f"{_KILLED} ? asInt(retries) < {sizes if by_number else most} : ({otherwise})",
    }
    return strategy if limit is None else strategy | {"limit": str(most)}


def with_default_strategy(template: Json, default: Json, lookup: Lookup) -> Json:
    """The fields to change in a template that was sized without knowing of the controller's own strategy."""
    strategy = template.get("retryStrategy") or {}
    if strategy.get("expression") != _KILLED or why_it_cannot_grow(default, lookup):
        return {}
    sizes, patch = int(strategy["limit"]), template.get("podSpecPatch") or ""
    return {
        "retryStrategy": growing_strategy(sizes, default, lookup, by_number=True),
        # Not by the last try's message, which only Argo 3.7 gives to a patch.
        "podSpecPatch": patch.replace(f"']{_BY_NUMBER}", f"'][min(asInt(retries), {sizes})]"),
    }


def _policy(own: Json, lookup: Lookup) -> str:
    return fill(own.get("retryPolicy") or ("Always" if own.get("expression") else "OnFailure"), lookup)


def _limit(own: Json, lookup: Lookup) -> int | None:
    text = fill(own.get("limit"), lookup)
    return int(text) if text.isascii() and text.isdecimal() and len(text) < 9 else None
