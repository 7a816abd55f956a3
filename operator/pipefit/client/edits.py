"""Sizes and parameters given as arguments, as the fields of a spec."""

import json
import os
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from pipefit.api.model import Json
from pipefit.api.problems import Problem, Refusal, quote
from pipefit.api.reasons import Reason


def require_mappings(**arguments: object) -> None:
    """Argo's own parameters are a list and a selector is text, so both get passed by habit."""
    problems = [
        Problem(Reason.INVALID_SPEC, f"{name}: {quote(value)} will not do; pass a dict of names and values")
        for name, value in arguments.items()
        if not isinstance(value, Mapping | None)
    ]
    if problems:
        raise Refusal(*problems)


def size_fields(
    parameters: Mapping[str, object] | None,
    resources: Mapping[str, object] | None,
    steps: Mapping[str, Mapping[str, object]] | None,
    **run_wide: object,
) -> Json:
    """`parameters`, `resources` and `steps`, those that were given."""
    require_mappings(parameters=parameters, resources=resources, steps=steps)
    size = {**(resources or {}), **{name: value for name, value in run_wide.items() if value is not None}}
    fields = {"parameters": parameters, "resources": size, "steps": steps}
    return {name: value for name, value in fields.items() if value}


def new_token() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def as_json(spec: Mapping[str, object]) -> Json:
    """Sweeps are made with numpy and pathlib, whose values JSON does not know."""

    def convert(value: object) -> object:
        if isinstance(value, Mapping):
            return dict(value)
        return value.tolist() if hasattr(value, "tolist") else os.fspath(value)  # type: ignore[call-overload]

    converted: Json = {}
    for field, value in spec.items():
        try:
            converted[field] = json.loads(json.dumps(value, default=convert, allow_nan=False))
        except (TypeError, ValueError, RecursionError):
            message = "it holds a value that JSON cannot carry; use text, finite numbers, lists and dicts"
            raise Refusal(Problem(Reason.INVALID_SPEC, message, ("spec", field))) from None
    return converted


def retry_fields(
    parameters: Mapping[str, object] | None,
    *,
    retry_from: Sequence[str] = (),
    resources: Mapping[str, object] | None = None,
    steps: Mapping[str, Mapping[str, object]] | None = None,
    **run_wide: object,
) -> Json:
    """The changes to a run's spec that ask for a retry."""
    again = [retry_from] if isinstance(retry_from, str) else list(retry_from or ()) or None
    sizes = size_fields(parameters, resources, steps, **run_wide)
    return as_json(sizes | {"retryFrom": again, "retryToken": new_token()})
