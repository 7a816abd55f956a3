"""The run's parameters in the types that the pipeline declares.

KFP refuses "10" for an integer and 10 for a string, while a command line has only text and YAML guesses.
So a value is converted wherever that loses nothing.
"""

import json
import re
from collections.abc import Callable

from pipefit.api.model import Json
from pipefit.api.problems import Problem, quote, suggest
from pipefit.api.reasons import Reason
from pipefit.documents.json_tree import parse_json
from pipefit.documents.limits import Budget
from pipefit.documents.scalars import json_number
from pipefit.sizing.findings import Findings
from pipefit.sizing.parameters import check_names, parameter_text

_NUMBER = re.compile(r"[-+]?([0-9]{1,40}(\.[0-9]{0,40})?|\.[0-9]{1,40})([eE][-+]?[0-9]{1,2})?")
# Protobuf carries every number as a double.
_LARGEST_EXACT = 2**53


def typed_parameters(given: Json, declared: Json, findings: Findings) -> Json:
    """Those that are declared and fit their type. The others are refused in `findings`."""
    required = [
        name
        for name, definition in declared.items()
        if not definition.get("isOptional") and definition.get("defaultValue") is None
    ]
    findings.refuse(*check_names(given, declared, required))
    typed: Json = {}
    for name in sorted(given.keys() & declared.keys()):
        try:
            typed[name] = _typed(given[name], declared[name])
        except ValueError as error:
            message = f"{quote(parameter_text(given[name]))} {error}"
            findings.refuse(Problem(Reason.INVALID_PARAMETER, message, ("spec", "parameters", name)))
    return typed


def _typed(value: object, definition: Json) -> object:
    kind = definition.get("parameterType")
    if kind in _CONVERSIONS:
        convert, wanted = _CONVERSIONS[kind]
        if (value := convert(value)) is None:
            raise ValueError(f"does not fit the declared type {kind}; write {wanted}")
    if (allowed := definition.get("literals")) and value not in allowed:
        choices = [parameter_text(choice) for choice in allowed]
        raise ValueError(
            f"is not a value that the pipeline allows; {suggest(parameter_text(value), choices)}"
        )
    return value


def _number(value: object) -> int | float | None:
    if isinstance(value, str) and _NUMBER.fullmatch(text := value.strip()):
        value = int(text) if text.lstrip("+-").isdigit() else float(text)
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < 1e308:
        return None
    return json_number(value)


def _integer(value: object) -> int | None:
    number = _number(value)
    return number if isinstance(number, int) and abs(number) <= _LARGEST_EXACT else None


def _boolean(value: object) -> bool | None:
    return {"true": True, "false": False}.get(parameter_text(value).strip().lower())


def _collection(kind: type) -> Callable[[object], object]:
    def convert(value: object) -> object:
        try:
            # Through JSON either way, so that the result shares nothing with the spec.
            found = parse_json(value if isinstance(value, str) else json.dumps(value), Budget())
        except (TypeError, ValueError):
            return None
        return found[0].value if found and len(found) == 1 and isinstance(found[0].value, kind) else None

    return convert


_CONVERSIONS: dict[object, tuple[Callable[[object], object], str]] = {
    "STRING": (parameter_text, "text"),
    "NUMBER_INTEGER": (_integer, "a whole number of up to 15 digits"),
    "NUMBER_DOUBLE": (_number, "a number, such as 0.01"),
    "BOOLEAN": (_boolean, "true or false"),
    "LIST": (_collection(list), 'a list, such as ["a", "b"]'),
    "STRUCT": (_collection(dict), 'a mapping, such as {"a": 1}'),
}
