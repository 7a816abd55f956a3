"""What would go wrong with a podSpecPatch that is about to be submitted. Argo finds out only mid-run."""

from collections.abc import Iterator

from pipefit.api.problems import Problem
from pipefit.api.reasons import Reason
from pipefit.pipelines.argo.language.patches import Patch
from pipefit.pipelines.argo.language.quantities import quantities_of, quantity_problem
from pipefit.sizing.compiled_step import is_deferred


def patch_problems(patch: Patch, title: str, template: str | None) -> Iterator[Problem]:
    if not patch.text:
        return
    for quantity in quantities_of(patch.tree):
        if not is_deferred(str(quantity.value)) and (problem := quantity_problem(quantity, title, template)):
            yield problem
    # Those in `needs_quoting` would have been written as text, but for the others.
    for parameter in dict.fromkeys(patch.read_as_syntax or patch.needs_quoting):
        message = (
            f"{title} would take this value for part of its structure, and a parameter is only ever text; "
            "give it no quotes, brackets or line breaks, and put sizes in spec.resources or spec.steps"
        )
        yield Problem(Reason.INVALID_PARAMETER, message, ("spec", "parameters", parameter), template)
    if patch.fault:
        yield Problem(Reason.INVALID_PIPELINE, f"{title} {patch.fault}; correct it", (), template)
