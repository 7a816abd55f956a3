"""byInput, as amounts that Argo chooses by a pod's inputs.

An amount that differs between a step's cases is a chain of conditions in its podSpecPatch. Each branch is
what that case alone would have had: an amount, oomRetry's list of them, or nil, which removes the amount.
So choosing a branch gives a patch that everything else here can read. An annotation says what the cases
match, in the order of the branches.
"""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

import orjson

from pipefit.api.checks.resources import EXTENDED_NAME_PATTERN, STANDARD_NAME_PATTERN
from pipefit.api.model import Json
from pipefit.api.names import GROUP
from pipefit.api.status.step import StepCase
from pipefit.pipelines.argo.language.retries import FEWER, GROWING
from pipefit.pipelines.json_paths import annotation_json, part, replaced, with_annotation
from pipefit.sizing.patterns import Match, matches, regex_of

ANNOTATION = f"{GROUP}/cases"
# It yields the quotes too, so that it can also yield null.
OPENING = "{{=toJSON("

# Argo first tries an inline template on its caller's inputs. Adding to one that is missing there fails,
# which leaves the expression for later, where matching it would only be false.
_TEST = r"inputs\.parameters\['[\w-]+'\] \+ '' matches `[^`{}]*`"
_CONDITION = re.compile(rf"{_TEST}(?: && {_TEST})* \? ")
_BRANCH = rf"(?:nil|'[\w.+-]+'|{GROWING.pattern[1:]})"
_CHOICE = re.compile(rf"{re.escape(OPENING)}(?P<chain>(?:{_CONDITION.pattern}{_BRANCH} : )+{_BRANCH})\)}}}}")
# Anywhere else, a branch that is not looked at could name a service account.
_AMOUNT = re.compile(rf'(?P<key>"(?:{STANDARD_NAME_PATTERN}|{EXTENDED_NAME_PATTERN})": ){_CHOICE.pattern}')


class Case(StepCase):
    match: dict[str, str]


def chosen_amount(cases: Sequence[Match], values: Sequence[str | None]) -> str:
    """`values` has one for each case, and then the step's own."""
    branches = [
        "nil" if one is None else one[3:-2] if one.startswith("{{=") else f"'{one}'" for one in values
    ]
    return f"{OPENING}{_chain(cases, branches)})}}}}"


def fewer_retries(cases: Sequence[Match], counts: Sequence[int]) -> str:
    """For `growing_strategy`. `counts` has the number of sizes of each case, and then the step's own."""
    if len(set(counts)) == 1:
        return ""
    return " - {{=" + _chain(cases, [str(max(counts) - count) for count in counts]) + "}}"


def is_chosen_amount(text: str) -> bool:
    return text.startswith(OPENING) and _CHOICE.fullmatch(text) is not None


def patch_for(patch: str, index: int = -1) -> str:
    """The patch of one case alone. -1 is the step's own size."""

    def chosen(found: re.Match[str]) -> str:
        branches = [one[0] for one in re.finditer(_BRANCH, _CONDITION.sub("", found["chain"]))]
        branch = branches[min(index, len(branches) - 1)]
        text = "{{=" + branch + "}}" if branch.startswith("[") else branch.strip("'")
        return found["key"] + ("null" if branch == "nil" else f'"{text}"')

    return _AMOUNT.sub(chosen, patch) if OPENING in patch else patch


def with_first_tries(patch: str) -> str:
    """For a step that has lost its retryStrategy, and so the number of its try."""
    patch = re.sub(rf"{{{{{GROWING.pattern}}}}}", r"\1", patch)
    return _CHOICE.sub(lambda found: re.sub(GROWING.pattern[1:], r"'\1'", found[0]), patch)


def cases_of(template: Json) -> tuple[Case, ...]:
    text = part(template, "metadata", "annotations").get(ANNOTATION)
    return _parsed(text) if isinstance(text, str) else ()


def case_index(template: Json, variables: Mapping[str, str]) -> int:
    """Of the first case that Argo's `variables` match, or -1."""
    if not (cases := cases_of(template)):
        return -1
    inputs = {name.removeprefix("inputs.parameters."): value for name, value in variables.items()}
    return next((index for index, case in enumerate(cases) if matches(case.match, inputs)), -1)


def annotated(template: Json, cases: Sequence[Case]) -> Json:
    """No cases remove the annotation."""
    text = annotation_json([case.manifest() for case in cases]) if cases else None
    return with_annotation(template, ANNOTATION, text)


def without_cases(template: Json) -> Json:
    """At the step's own size. A template that has no cases is returned itself."""
    if ANNOTATION not in part(template, "metadata", "annotations"):
        return template
    if patch := template.get("podSpecPatch"):
        template = template | {"podSpecPatch": patch_for(patch)}
    if expression := part(template, "retryStrategy").get("expression"):
        template = replaced(template, ("retryStrategy", "expression"), re.sub(FEWER, "", expression))
    return annotated(template, ())


def _chain(cases: Sequence[Match], branches: Sequence[str]) -> str:
    conditions = (
        " && ".join(
            f"inputs.parameters['{name}'] + '' matches `{regex_of(one[name])}`" for name in sorted(one)
        )
        for one in cases
    )
    return (
        "".join(f"{test} ? {branch} : " for test, branch in zip(conditions, branches, strict=False))
        + branches[-1]
    )


@lru_cache(maxsize=64)
def _parsed(text: str) -> tuple[Case, ...]:
    with suppress(ValueError, TypeError):
        return tuple(map(Case.model_validate, orjson.loads(text)))
    return ()
