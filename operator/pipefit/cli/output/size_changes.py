"""The rows of `render --diff`: each value of each step, as compiled and as sized, and what decided it."""

from collections.abc import Iterator

from pipefit.api.model import mapping, mappings
from pipefit.api.problems import counted
from pipefit.pipelines.rendered import Rendered
from pipefit.sizing.compiled_step import SIDES, side_of
from pipefit.sizing.sized_step import Resources, SizedStep, with_cases

HEADER = ("STEP", "SETTING", "COMPILED", "NEW", "DECIDED BY")
_NOTHING = "-"


def change_rows(rendered: Rendered) -> Iterator[tuple[str, ...]]:
    for step in (size for first in with_cases(rendered.steps) for size in (first, *first.following)):
        name = f"{step.name} (fallback {step.position})" if step.position else step.name
        rows = [(name, *row) for row in (*_rows(step), *step.pod_changes)]
        yield from rows or [(name, _NOTHING, _NOTHING, _NOTHING, "the pipeline")]
    for unsized in rendered.unsized:
        yield unsized.name, _NOTHING, _NOTHING, _NOTHING, f"left alone: {unsized.reason}"


def _rows(step: SizedStep) -> Iterator[tuple[str, str, str, str]]:
    compiled, sized = _flat(step.compiled), _flat(step.sized)
    keys = dict.fromkeys((*sized, *compiled, *step.decided_by, *(f"requests.{name}" for name in step.auto)))
    keys.pop("replicas", None)  # It is among the changes to the pods.
    for key in sorted(keys, key=lambda key: (not key.startswith("requests."), not key.startswith("limits."))):
        before = compiled.get(key, _NOTHING)
        after = sized.get(key) or _beyond_resources(step, key) or _NOTHING
        # What changes with no setting behind it is a repair, such as a GPU's name.
        source = step.decided_by.get(key, "the pipeline" if before == after else "pipefit")
        if (count := step.auto.get(key.removeprefix("requests."))) is not None:
            source += f" (auto: {counted(count, 'measurement') if count else 'no history'})"
        yield key, before, after, source


def _flat(resources: Resources) -> dict[str, str]:
    return {f"{side}.{name}": value for side in SIDES for name, value in side_of(resources, side).items()}


def _beyond_resources(step: SizedStep, key: str) -> str | None:
    if key == "oomRetry":
        return f"up to {step.max_memory}" + ("" if step.in_place else ", not in place")
    if key == "preemptionRetries":
        return str(step.preemption_retries)
    if key == "fallbackAfterSeconds":
        return str(step.fallback_after)
    if key == "inheritPlacement":
        return "false"
    if key == "sharedMemory":
        return step.shared_memory
    group, _, label = key.partition(".")
    if group == "tolerations":
        found = [each for each in mappings(step.pod.get(group)) if (each.get("key") or "*") == label]
        return ",".join(f"{each.get('value') or '*'}:{each.get('effect') or '*'}" for each in found)
    return mapping(step.pod.get(group)).get(label)
