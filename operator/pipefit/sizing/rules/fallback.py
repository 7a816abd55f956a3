"""What a fallback entry means for one step, and which of the step's sizes are worth trying."""

from dataclasses import replace

from pipefit.api.quantity import amount_of
from pipefit.api.size import DEFAULT_FALLBACK_SECONDS
from pipefit.sizing.compiled_step import SIDES, Decision, side_of
from pipefit.sizing.findings import Findings
from pipefit.sizing.plan import Rank, SizeSettings, Unfit
from pipefit.sizing.rules.pausing import can_pause


def laid_over(
    sizes: list[tuple[Rank, SizeSettings]], rank: Rank, entry: SizeSettings
) -> list[tuple[Rank, SizeSettings]]:
    """The sizes to combine for `entry`, given those that reach the step. `rank` is that of its list."""
    profiled = [held for held, asked in sizes if asked.has_profile]
    if entry.has_profile and profiled:
        sizes = _with_profile(sizes, max(profiled), _part(entry, from_profile=True))
        entry = _part(entry, from_profile=False)
    return [*((held, asked.without(entry.settings)) for held, asked in sizes), (rank, entry)]


def _with_profile(
    sizes: list[tuple[Rank, SizeSettings]], rank: Rank, profile: SizeSettings
) -> list[tuple[Rank, SizeSettings]]:
    """It stands where the profile of that rank stood, so what overruled that one overrules it too."""
    sizes = [(held, _part(asked, from_profile=False) if held is rank else asked) for held, asked in sizes]
    beside = {key for held, asked in sizes if held is rank for key in asked.settings}
    settings = {key: replace(setting, in_fallback=False) for key, setting in profile.settings.items()}
    return [(rank, replace(profile, settings=settings).without(beside)), *sizes]


def _part(asked: SizeSettings, *, from_profile: bool) -> SizeSettings:
    return SizeSettings(
        {key: setting for key, setting in asked.settings.items() if setting.from_profile == from_profile},
        [toleration for toleration in asked.tolerations if toleration.from_profile == from_profile],
    )


def with_alternatives(
    own: Decision, others: list[Decision], asked: SizeSettings, unfit: Unfit, findings: Findings
) -> Decision:
    """The size that the step starts at, with those that follow. `others` has one for each entry."""
    distinct = [own]
    for other in others:
        if _effect(other) not in map(_effect, distinct):
            distinct.append(other)
    if len(distinct) == 1 or not can_pause(own.step, asked, "fallback", findings):
        return own
    refused = {
        size.position: f"{size.entry or 'its own size'} {why}"
        for size in distinct
        if (why := unfit.get((own.step.name, size.position)))
    }
    for why in refused.values():
        findings.warn(f"{why}, so it is left out", own.step.name)
    # With none left, the fit check refuses the step's own.
    kept = [size for size in distinct if size.position not in refused] or [own]
    wait = asked.settings.get("fallbackAfterSeconds")
    seconds = int(wait.value) if wait else DEFAULT_FALLBACK_SECONDS
    if not kept[-1].position:
        return own
    first, *following = (replace(size, preemption_retries=size.preemption_retries or 0) for size in kept)
    return replace(
        first,
        decided_by=first.decided_by | {"fallbackAfterSeconds": wait.source if wait else "the default"},
        following=tuple(following),
        fallback_after=seconds,
        passed_over=refused.get(0, ""),
    )


def _effect(size: Decision) -> object:
    """All that could find a step room or keep it going. Hiding GPUs from a step that has none cannot."""
    amounts = [
        {name: amount_of(value) or value for name, value in side_of(size.resources, side).items()}
        for side in SIDES
    ]
    tolerations = sorted(sorted(map(str, toleration.items())) for toleration in size.tolerations)
    memories = [amount_of(value) for value in (size.shared_memory, *size.retry_memory)]
    placement = (size.inherits_placement, size.node_selector, tolerations)
    return amounts, placement, memories, size.in_place, size.preemption_retries
