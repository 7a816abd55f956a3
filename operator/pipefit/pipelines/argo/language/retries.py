"""oomRetry and preemptionRetries, as a retryStrategy and a memory that Argo computes for each try.

Argo does all of it, so a step grows even while the operator is down. It tells a try only its number and how
the last one ended. Without a strategy of the step's own, every retry follows a kill, and the number picks the
size. With one, a try that follows a kill gets the size for its number, and any other the first size. A try
whose pod is created a second time is told of itself, not of the last one, and gets its number's size too.

Argo has one count for all tries, so it could not keep preemptions apart from kills and bugs. A step that may
be preempted therefore pauses after any failure. In that time the operator sets a preempted try back to
Pending, and Argo counts nothing. Without the operator, Argo retries by the message alone.
"""

import re

from pipefit.api.model import Json
from pipefit.pipelines.argo.language.placeholders import Lookup, fill

# Argo names the container from 3.7. More memory for the step would not help another container.
KILLED = "(lastRetry.message startsWith 'main: OOMKilled' || lastRetry.message startsWith 'OOMKilled')"
_AGAIN = "lastRetry.status == 'Pending' || lastRetry.status == 'Running'"
_BY_NUMBER = "[asInt(retries)]"
_POLICIES = {
    "OnFailure": "lastRetry.status == 'Failed'",
    "OnError": "lastRetry.status == 'Error'",
    "Always": "true",
}
GROWING = re.compile(
    r"=\['([\w.+-]+)'(?:, '[\w.+-]+')*\]"
    rf"\[(?:asInt\(retries\)|(?:{re.escape(KILLED)}(?: \|\| {re.escape(_AGAIN)})? \? )?"
    r"min\(asInt\(retries\), \d+\)(?: : 0)?)\]"
)
# What follows the number of sizes where some of a step's cases have fewer.
FEWER = r" - \{\{=inputs\.[^{}]*\}\}"
_KILLS_ALONE = re.compile(rf"{re.escape(KILLED)}(?: && asInt\(retries\) < \d+({FEWER})?)?")
_COMBINED = re.compile(
    rf"{re.escape(KILLED)} \? asInt\(retries\) < \d+(?:{FEWER})? : "
    r"\((lastRetry.status == '\w+'|true)(?: && asInt\(retries\) < (\d+))?(?: && \((.*)\))?\)",
    re.DOTALL,
)
# A strategy without a limit must still give up on a step that no size can hold.
_SPARE_TRIES_WITHOUT_LIMIT = 10

# How the message of a try begins whose pod was taken away, from Argo or from the kubelet.
PREEMPTION_SIGNS = (
    "pod deleted",
    "The node was low on resource",
    "The node had condition",
    "Pod was terminated in response to imminent node shutdown",
    "Pod was rejected",
    "Preempted in order to admit critical pod",
)
PAUSE = {"duration": "30s"}
_PREEMPTED = "(" + " || ".join(f"lastRetry.message startsWith '{sign}'" for sign in PREEMPTION_SIGNS) + ")"
_PAUSING = re.compile(
    rf"{re.escape(_PREEMPTED)} && asInt\(retries\) < (\d+) \|\| "
    r"\((?:false|(lastRetry.status == '\w+'|true) && asInt\(retries\) < (\d+)(?: && \((.*)\))?)\)",
    re.DOTALL,
)
# Argo pauses only under a strategy that has a limit.
_ENDLESS = 100_000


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
    return "{{=" + f"{listing}[{KILLED} || {_AGAIN} ? min(asInt(retries), {len(sizes)}) : 0]" + "}}"


def first_memory(value: str) -> str:
    """Where a value from `growing_memory` starts, as in a Workflow that pipefit sized before."""
    growing = GROWING.fullmatch(value[2:-2]) if value.startswith("{{") and value.endswith("}}") else None
    return growing[1] if growing else value


def authors_strategy(strategy: Json | None) -> Json | None:
    """The reverse of `growing_strategy` and `pausing_strategy`."""
    strategy, _ = without_pause(strategy)
    expression = (strategy or {}).get("expression") or ""
    if strategy is None or not (combined := _COMBINED.fullmatch(expression)):
        return None if _KILLS_ALONE.fullmatch(expression) else strategy
    return _restored(strategy, combined[1], combined[2], combined[3])


def pausing_strategy(preemptions: int, inner: Json | None, lookup: Lookup) -> Json:
    """`inner` is the strategy that the step would have without, and has passed `why_it_cannot_grow`."""
    limit, otherwise = 0, "false"
    if inner is not None:
        limit = _ENDLESS if (written := _limit(inner, lookup)) is None else written
        otherwise = f"{_POLICIES[_policy(inner, lookup)]} && asInt(retries) < {limit}"
        otherwise += f" && ({inner['expression']})" if inner.get("expression") else ""
    backoff = (inner or {}).get("backoff")
    return (inner or {}) | {
        # An author's own 30s is respelt, or `without_pause` would take it for ours.
        "backoff": {"duration": PAUSE["duration"].removesuffix("s")}
        if backoff == PAUSE
        else backoff or PAUSE,
        "retryPolicy": "Always",
        # One more, since there is no pause after the last try.
        "limit": str(limit + preemptions + 1),
        "expression": f"{_PREEMPTED} && asInt(retries) < {limit + preemptions} || ({otherwise})",
    }


def without_pause(strategy: Json | None) -> tuple[Json | None, int | None]:
    """The arguments of `pausing_strategy`. Any other strategy is returned as it is, with None."""
    if strategy is None or not (found := _PAUSING.fullmatch(strategy.get("expression") or "")):
        return strategy, None
    if found[2] is None:
        return None, int(found[1])
    inner = strategy | ({"backoff": None} if strategy.get("backoff") == PAUSE else {})
    limit = None if int(found[3]) == _ENDLESS else found[3]
    return _restored(inner, found[2], limit, found[4]), int(found[1]) - int(found[3])


def with_bounded_index(patch: str) -> str:
    """A podSpecPatch for a step that may have more tries than sizes."""
    return re.sub(
        rf"(\[(?:'[\w.+-]+', )*'[\w.+-]+'\]){re.escape(_BY_NUMBER)}",
        lambda found: f"{found[1]}[min(asInt(retries), {found[1].count(',')})]",
        patch,
    )


def without_retry_index(patch: str) -> str:
    """To compare patches, whether or not `with_bounded_index` has been applied."""
    return re.sub(r"\[(?:min\()?asInt\(retries\)[^]]*\]", "", patch)


def _restored(strategy: Json, condition: str, limit: str | None, expression: str | None) -> Json:
    policy = next((name for name, written in _POLICIES.items() if written == condition), None)
    fields = strategy | {"retryPolicy": policy, "limit": limit, "expression": expression}
    return {field: value for field, value in fields.items() if value is not None}


def is_growing_memory(tag: str) -> bool:
    """Whether a placeholder is one of `growing_memory`'s, which can only ever yield a quantity."""
    return GROWING.fullmatch(tag) is not None


def growing_strategy(
    sizes: int, own: Json | None, lookup: Lookup, *, by_number: bool = False, fewer: str = ""
) -> Json:
    """With `by_number` every retry grows, so a kill at the last size is known for one, and is final."""
    if own is None:
        expression = f"{KILLED} && asInt(retries) < {sizes}{fewer}" if fewer else KILLED
        return {"limit": str(sizes), "retryPolicy": "OnFailure", "expression": expression}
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
        "expression": f"{KILLED} ? asInt(retries) < {sizes if by_number else most}{fewer} : ({otherwise})",
    }
    return strategy if limit is None else strategy | {"limit": str(most)}


def with_default_strategy(template: Json, default: Json, lookup: Lookup) -> Json:
    """The fields to change in a template that was sized without knowing of the controller's own strategy."""
    inner, preemptions = without_pause(template.get("retryStrategy"))
    growing = _KILLS_ALONE.fullmatch(inner.get("expression") or "") if inner else None
    if not (growing if inner else preemptions is not None) or why_it_cannot_grow(default, lookup):
        return {}
    strategy = default
    if inner and growing:
        strategy = growing_strategy(
            int(inner["limit"]), default, lookup, by_number=True, fewer=growing[1] or ""
        )
    # Not by the last try's message, which only Argo 3.7 gives to a patch.
    changes = {"podSpecPatch": with_bounded_index(template.get("podSpecPatch") or "")} if inner else {}
    return changes | {
        "retryStrategy": strategy if preemptions is None else pausing_strategy(preemptions, strategy, lookup)
    }


def _policy(own: Json, lookup: Lookup) -> str:
    return fill(own.get("retryPolicy") or ("Always" if own.get("expression") else "OnFailure"), lookup)


def _limit(own: Json, lookup: Lookup) -> int | None:
    text = fill(own.get("limit"), lookup)
    return int(text) if text.isascii() and text.isdecimal() and len(text) < 9 else None
