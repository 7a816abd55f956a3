"""`auto`, turned into ordinary settings for one step, from that step's measurements."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

from pipefit.api.quantity import amount_of, format_quantity, parse_quantity
from pipefit.sizing.compiled_step import CompiledStep
from pipefit.sizing.findings import Findings
from pipefit.sizing.learning.recommending import Suggestion
from pipefit.sizing.plan import Setting, SizeSettings

_CEILING_FACTOR = 4


def choose_sizes(
    step: CompiledStep,
    asked: SizeSettings,
    suggested: Mapping[str, Suggestion],
    highest: int,
    default_limits: Mapping[str, str],
    findings: Findings,
) -> tuple[SizeSettings, dict[str, int]]:
    """The settings with amounts for `auto`, and how many measurements chose each. `highest` is a peak."""
    settings, counts = dict(asked.settings), {}
    for resource in asked.automatic:
        auto, own_limit = settings.pop(f"requests.{resource}"), settings.get(f"limits.{resource}")
        amount, counts[resource] = suggested.get(resource, (None, 0))
        chosen = amount_of(amount)
        keeps_limit = resource == "cpu" or bool(own_limit and own_limit.strength >= auto.strength)
        if not keeps_limit and (step.is_member or step.cannot_grow):
            # A tight limit is safe only where a kill is followed by a larger try.
            findings.warn("it cannot grow after a kill, so memory: auto leaves its limit alone", step.name)
            keeps_limit = True
        inherited = step.resources.limits.get(resource) or default_limits.get(resource)
        limit = own_limit.value if own_limit else inherited
        if not keeps_limit:
            settings |= _growing_memory(step, limit, settings, auto, chosen, highest)
        elif chosen:
            if limit and amount_of(limit) is None:
                text = f"its {resource} limit is known only at run time, so auto leaves the request alone"
                findings.warn(text, step.name)
                counts[resource] = 0
            else:
                request = min(chosen, amount_of(limit) or chosen)
                settings[f"requests.{resource}"] = replace(auto, value=format_quantity(request, resource))
    return SizeSettings(settings, asked.tolerations), counts


def _growing_memory(
    step: CompiledStep,
    limit: str | None,
    settings: dict[str, Setting],
    auto: Setting,
    chosen: Fraction | None,
    highest: int,
) -> dict[str, Setting]:
    compiled, request = amount_of(limit), step.resources.requests.get("memory")
    changes = {}
    if chosen:
        if ceiling := settings.get("maxMemory"):
            chosen = min(chosen, parse_quantity(ceiling.value))
        compiled = compiled or amount_of(request)
        changes = dict.fromkeys(("requests.memory", "limits.memory"), chosen)
    # With no history it must start as compiled, and oomRetry would fill in a missing request or limit.
    is_known = chosen or amount_of(request or step.resources.limits.get("memory"))
    if "maxMemory" not in settings and is_known and (start := max(chosen or 0, compiled or 0)):
        # The rule leaves a rare hungry try to oomRetry, which must then be able to reach it.
        changes["maxMemory"] = Fraction(max(_CEILING_FACTOR * start, 2 * highest))
    return {key: replace(auto, value=format_quantity(amount, "memory")) for key, amount in changes.items()}
