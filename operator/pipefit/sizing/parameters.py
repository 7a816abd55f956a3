"""The run's parameters against those that the pipeline declares."""

import json
from collections.abc import Collection, Iterable, Mapping

from pipefit.api.problems import Problem, suggest
from pipefit.api.quantity import quantity_text
from pipefit.api.reasons import Reason

_MOST_COMPARED = 1000


def check_names(given: Collection[str], declared: Collection[str], required: Iterable[str]) -> list[Problem]:
    """`required` are the declared parameters that have no default."""
    unknown = [
        Problem(
            Reason.UNKNOWN_PARAMETER,
            f"the pipeline has no such parameter; {suggest(name, sorted(declared)[:_MOST_COMPARED])}",
            ("spec", "parameters", name),
        )
        for name in [name for name in given if name not in declared][:50]
    ]
    missing = [
        Problem(
            Reason.MISSING_PARAMETER,
            "the pipeline needs this parameter and has no default for it; give it a value",
            ("spec", "parameters", name),
        )
        for name in required
        if name not in given
    ]
    return unknown + missing


def argument_texts(parameters: Mapping[str, object]) -> dict[str, str]:
    """A command line may deliver half of a surrogate pair, which JSON cannot hold."""
    return {
        name: parameter_text(value).encode(errors="replace").decode() for name, value in parameters.items()
    }


def parameter_text(value: object) -> str:
    """Text as it is, and anything else as JSON, with keys in the order that the API server keeps them."""
    if isinstance(value, str | int | float):
        return quantity_text(value)
    return json.dumps(value, ensure_ascii=False, sort_keys=True, separators=(",", ":"), default=str)
