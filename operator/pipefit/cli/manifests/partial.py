"""What can still be said about a run of which a part is faulty, or exists only in a cluster.

The run is tried on its pipeline without that part. Of the problems that follow, only those count that the
part could not have cured.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from pipefit.api.checks.parsing import parse_spec
from pipefit.api.model import Json
from pipefit.api.problems import Problem, Refusal
from pipefit.api.reasons import Reason
from pipefit.api.references import Reference, References
from pipefit.api.spec import SizedRunSpec
from pipefit.pipelines.render import render

_WHATEVER_THE_FIELDS = {Reason.UNKNOWN_STEP, Reason.UNKNOWN_PARAMETER, Reason.INVALID_PIPELINE}
_WHATEVER_THE_SIZES = {*_WHATEVER_THE_FIELDS, Reason.MISSING_PARAMETER}
_EMPTY: Json = {"spec": {}}


def usable_spec(raw: object) -> tuple[SizedRunSpec | None, Sequence[Problem]]:
    """The spec less its faulty fields, and their problems."""
    try:
        return parse_spec(raw), ()
    except Refusal as refusal:
        problems = refusal.problems
    if isinstance(raw, dict):
        kept = dict(raw)
        for path in (problem.field[1:] for problem in problems if problem.field[1:]):
            if path[0] == "steps" and path[1:] and "steps" in kept:
                kept["steps"] = kept["steps"] | {path[1]: {}}
            else:
                kept.pop(path[0], None)
        with suppress(Refusal):
            return parse_spec(kept), problems
    return None, problems


def certain_problems(
    spec: SizedRunSpec, references: References, left_out: Sequence[Problem] = (), *, is_template: bool = False
) -> list[Problem]:
    """`left_out` are the problems from `usable_spec`. Profiles are taken to be empty."""
    empty = {Reference("SizeProfile", name): _EMPTY for name in spec.profiles}
    only_sizes = all(problem.reason is Reason.INVALID_RESOURCES for problem in left_out)
    certain = _WHATEVER_THE_SIZES if only_sizes else _WHATEVER_THE_FIELDS
    try:
        render(
            spec, replace(references, objects={**references.objects, **empty}), {}, is_template=is_template
        )
    except Refusal as refusal:
        return [problem for problem in refusal.problems if problem.reason in certain]
    return []
