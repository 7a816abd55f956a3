"""What an attempt records of its submission, bounded so that status and an annotation can both carry it."""

from collections.abc import Iterable

from pipefit.api.model import Json
from pipefit.api.status.run import LargestStep, SubmittedSize
from pipefit.lifecycle.facts import Resolved
from pipefit.results.bounds import clip
from pipefit.sizing.largest import largest_of, largest_step
from pipefit.sizing.parameters import parameter_text
from pipefit.sizing.sized_step import Resources, SizedStep

_MOST_WARNINGS = 10
_LONGEST_WARNING = 1000
_SIZES_BUDGET = _PARAMETERS_BUDGET = 8 * 1024
_LONGEST_PARAMETER = 512


def resolve(
    digest: str,
    steps: list[SizedStep],
    warnings: list[str],
    defaults: Json | None = None,
    usage_key: str | None = None,
) -> Resolved:
    """A run adds its own hashes."""
    sizes = list(_sizes(steps))
    return Resolved(
        definition_hash="",
        largest_step=LargestStep(**largest_step(steps)),
        warnings=bounded_warnings(warnings),
        pipeline_digest=digest,
        sizes=sizes,
        sizes_omitted=len(steps) - sum(len(size.steps) for size in sizes) or None,
        default_parameters=dict(_bounded(defaults or {})),
        usage_key=usage_key,
    )


def bounded_warnings(warnings: list[str]) -> list[str]:
    kept = [warning[:_LONGEST_WARNING] for warning in warnings[:_MOST_WARNINGS]]
    if len(warnings) > _MOST_WARNINGS:
        kept.append(f"and {len(warnings) - _MOST_WARNINGS} more; `pipefit submit --dry-run` shows all")
    return kept


def with_sizes(resolved: Resolved, changed: list[SubmittedSize]) -> Resolved:
    """For steps that have fallen back."""
    names = {name for size in changed for name in size.steps}
    others = (size.replace(steps=[n for n in size.steps if n not in names]) for size in resolved.sizes)
    sizes = [
        *{tuple(size.steps): size for size in changed}.values(),
        *(size for size in others if size.steps),
    ]
    return resolved.replace(sizes=sizes, largest_step=largest_among(sizes))


def largest_among(sizes: list[SubmittedSize]) -> LargestStep:
    largest = largest_of(
        [
            (name, Resources(**size.resources.manifest()), size.replicas)
            for size in sizes
            if size.resources
            for name in size.steps
        ]
    )
    return LargestStep(**largest)


def _bounded(parameters: Json) -> Iterable[tuple[str, object]]:
    room = _PARAMETERS_BUDGET
    for name, value in parameters.items():
        shown = clip(text := parameter_text(value), _LONGEST_PARAMETER)
        if (room := room - len(name) - len(shown) - 6) >= 0:
            yield name, value if shown == text else shown


def _sizes(steps: list[SizedStep]) -> Iterable[SubmittedSize]:
    """The rarest first, so that a thousand equal steps do not crowd out the one that differs."""
    alike: dict[str, list[SizedStep]] = {}
    for step in steps:
        alike.setdefault(
            repr(
                (
                    step.sized,
                    step.max_memory,
                    step.in_place,
                    step.shared_memory,
                    step.auto,
                    step.price_per_hour,
                    step.replicas,
                )
            ),
            [],
        ).append(step)
    # With `auto` nearly every step has a size of its own.
    room = _SIZES_BUDGET * (8 if any(step.auto for step in steps) else 1)
    for text, group in sorted(alike.items(), key=lambda item: len(item[1])):
        room -= len(text)
        if names := [step.name for step in group if (room := room - len(step.name) - 3) >= 0]:
            yield group[0].submitted(names)
