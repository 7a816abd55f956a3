"""The sizes that oomRetry goes through."""

from fractions import Fraction

from pipefit.api.problems import Problem, quote
from pipefit.api.quantity import amount_of, format_quantity, parse_quantity, up_to_mebibyte
from pipefit.api.reasons import Reason
from pipefit.sizing.compiled_step import CompiledStep, is_deferred
from pipefit.sizing.findings import Findings
from pipefit.sizing.plan import SizeSettings
from pipefit.sizing.rules.amounts import Amounts, exceeds
from pipefit.sizing.rules.unsuited import report_unsuited

DEFAULT_FACTOR = "2"
MAX_RETRIES = 30


def plan_growth(
    step: CompiledStep, asked: SizeSettings, amounts: Amounts, default_limit: str | None, findings: Findings
) -> tuple[str, ...]:
    """The memory of each retry. A step with no limit gets one: without it, no kill would mean "too small"."""
    ceiling = asked.settings.get("maxMemory")
    if ceiling is None:
        return ()

    def decline(why: str, reason: Reason) -> tuple[str, ...]:
        report_unsuited(ceiling, step, why, reason, findings)
        return ()

    if step.is_member:
        return decline("oomRetry cannot grow one container of a containerSet; remove it", Reason.UNSUPPORTED)
    if step.cannot_grow:
        return decline(step.cannot_grow, Reason.UNSUPPORTED)
    start = amounts.values.get("limits.memory") or default_limit or amounts.values.get("requests.memory")
    amount, most = amount_of(start), parse_quantity(ceiling.value)
    if start is None or not amount or is_deferred(amounts.values.get("requests.memory", "")):
        return decline(
            "oomRetry has no memory to start from that is known before the run; set memory or limits.memory",
            Reason.INVALID_RESOURCES,
        )
    if amount >= most:
        findings.warn(f"the memory limit is not below {ceiling.source}, so it cannot grow", step.name)
        return ()

    factor = asked.settings["factor"].value if "factor" in asked.settings else DEFAULT_FACTOR
    sizes: list[str] = []
    while (amount := _rounded(amount * Fraction(factor))) < most and len(sizes) < MAX_RETRIES:
        sizes.append(format_quantity(amount, "memory"))
    if len(sizes) == MAX_RETRIES:
        message = (
            f"step {quote(step.name)} would need over {MAX_RETRIES} retries to grow from {start} to "
            f"{ceiling.value} by a factor of {factor}; raise oomRetry.factor or start with more memory"
        )
        findings.refuse(Problem(Reason.INVALID_RESOURCES, message, ceiling.field))
    for key in ("limits.memory", "requests.memory"):
        if key not in amounts.values:
            amounts.put(key, start, ceiling.source)
    return (*sizes, ceiling.value)


def through_compiled_limit(compiled: str, start: str, sizes: tuple[str, ...]) -> tuple[str, ...]:
    """The compiled limit may be the most that a node or a LimitRange allows, so no retry jumps over it."""
    if sizes and exceeds(compiled, start) and exceeds(sizes[-1], compiled):
        by_amount = {parse_quantity(size): size for size in (compiled, *sizes)}
        return tuple(by_amount[amount] for amount in sorted(by_amount))
    return sizes


def _rounded(amount: Fraction) -> Fraction:
    """Up to a size that people would write."""
    return amount if amount % 10**6 == 0 else Fraction(up_to_mebibyte(amount))
