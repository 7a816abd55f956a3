"""Finds a mistyped step in a sweep's objective, which would otherwise show only once its runs have ended."""

from collections.abc import Callable
from dataclasses import replace

from pipefit.api.checks.parsing import parse_spec
from pipefit.api.model import Json
from pipefit.api.problems import Refusal, quote
from pipefit.api.spec import SizedRunSpec
from pipefit.client.submitting.manifests import samples
from pipefit.pipelines.json_paths import value_at
from pipefit.results.step_names import is_handler, without_items
from pipefit.results.stored.step import SECTIONS

OBJECTIVE_KEY = ("spec", "objective", "key")


def objective_warnings(manifest: Json, render: Callable[[SizedRunSpec], object]) -> list[str]:
    """No refusal, since a metric may be called `epoch.duration` too."""
    step, _, figure = without_items(str(value_at(manifest, *OBJECTIVE_KEY))).rpartition(".")
    if figure not in ("duration", "cost") or step in ("", "parameters", *SECTIONS) or is_handler(step):
        return []
    if "*" in step or "?" in step:
        return [f"spec.objective.key: {quote(step)} is a pattern; name one step, group or loop"]
    # Only sizing knows every name of a step, so it is asked for an empty size.
    run = samples(manifest["kind"], manifest["spec"], most=1)[0].spec
    try:
        render(parse_spec(run | {"steps": {step: {}} | (run.get("steps") or {})}))
    except Refusal as refusal:
        # A step that merely cannot be sized is refused in other words, and has a duration.
        return [
            str(replace(problem, field=OBJECTIVE_KEY))
            for problem in refusal.problems
            if problem.field == ("spec", "steps", step) and problem.message.startswith("no step has")
        ]
    return []
