"""From a manifest's spec to a checked model, or to a Refusal that holds every problem."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypeVar, get_args, get_origin

from pydantic import ValidationError

from pipefit.api.checks.sizes import TOO_MANY_CASES, TOO_MANY_FALLBACKS, check_size
from pipefit.api.model import Model
from pipefit.api.problems import FieldPath, Problem, Refusal, quote, suggest
from pipefit.api.quantity import quantity_text
from pipefit.api.reasons import Reason
from pipefit.api.size import FallbackSize, InputCase, ProfileSpec, Size
from pipefit.api.spec import MAX_LISTED_SIZES, SizedRunSpec

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

ModelT = TypeVar("ModelT", bound=Model)

SOURCE_FIELDS = ("inline", "configMapRef", "workflowTemplateRef", "kubeflowRef")

_MAX_PARAMETER_DEPTH = 64
# Of spec.steps.KEY, where the spec is at 0.
_SIZE_DEPTH = 2
_LISTS_OF_SIZES = ("fallback", "byInput")

_EXPECTED = {
    "model_type": "a mapping",
    "dict_type": "a mapping",
    "list_type": "a list",
    "string_type": "text, in quotes if it looks like a number",
    "int_type": "a whole number, without quotes",
    "float_type": "a number, without quotes",
    "bool_type": "true or false, without quotes",
    "string_pattern_mismatch": "a Kubernetes name: lower-case letters, digits, '-' and '.'",
}


def parse_spec(raw: object) -> SizedRunSpec:
    """The spec of a SizedRun."""
    raw = without_nulls(raw)
    return validate(
        SizedRunSpec, raw, *_source_problems(raw), *_size_problems(raw), *_parameter_problems(raw)
    )


def parse_profile(raw: object) -> ProfileSpec:
    """The spec of a SizeProfile."""
    size = validate(ProfileSpec, without_nulls(raw))
    if problems := check_size(size, ("spec",)):
        raise Refusal(*problems)
    return size


def without_nulls(raw: object, depth: int = 0) -> object:
    """The API server drops a field set to null, so a file must read the same way."""
    if not isinstance(raw, Mapping) or depth > 3:
        return raw
    # A null inside a parameter's value is data, so parameters are stripped at their top level only.
    kept = {
        key: without_nulls(value, 3 if (depth, key) == (0, "parameters") else depth + 1)
        for key, value in raw.items()
        if value is not None
    }
    for name in _LISTS_OF_SIZES if depth in (1, 2) else ():
        if isinstance(entries := kept.get(name), list):
            kept[name] = [without_shallow_nulls(entry) for entry in entries]
    return kept


def without_shallow_nulls(raw: object) -> object:
    """As for a size: those of `raw`, and of the mappings directly in it."""
    return without_nulls(raw, _SIZE_DEPTH)


def _source_problems(raw: object) -> Iterator[Problem]:
    source = raw.get("pipeline") if isinstance(raw, Mapping) else None
    if isinstance(source, Mapping) and len(given := [name for name in SOURCE_FIELDS if name in source]) != 1:
        found = f"it has {' and '.join(given)}" if given else "it names no source"
        message = f"{found}; set exactly one of {', '.join(SOURCE_FIELDS)}"
        yield Problem(Reason.INVALID_PIPELINE, message, ("spec", "pipeline"))


def _parameter_problems(raw: object) -> Iterator[Problem]:
    parameters = raw.get("parameters") if isinstance(raw, Mapping) else None
    for name, value in parameters.items() if isinstance(parameters, Mapping) else ():
        if _is_deeper(value, _MAX_PARAMETER_DEPTH):
            message = (
                f"it is nested more than {_MAX_PARAMETER_DEPTH} levels deep; flatten it, or pass it as text"
            )
            yield Problem(Reason.INVALID_PARAMETER, message, ("spec", "parameters", str(name)))


def _is_deeper(value: object, levels: int) -> bool:
    if not isinstance(value, Mapping | list):
        return False
    inner = value.values() if isinstance(value, Mapping) else value
    return levels == 0 or any(_is_deeper(item, levels - 1) for item in inner)


def _size_problems(raw: object) -> Iterator[Problem]:
    """Each size is checked on its own, so that a typo elsewhere does not hide a bad quantity."""
    if not isinstance(raw, Mapping):
        return
    sizes: dict[FieldPath, object] = {("spec", "resources"): raw.get("resources")}
    if isinstance(steps := raw.get("steps"), Mapping):
        sizes |= {("spec", "steps", str(key)): size for key, size in steps.items()}
    entries = {
        (*field, name, index): entry
        for field, size in sizes.items()
        for name in _LISTS_OF_SIZES
        if isinstance(size, Mapping) and isinstance(size.get(name), list)
        for index, entry in enumerate(size[name])
    }
    if len(entries) > MAX_LISTED_SIZES:
        has_cases = any(field[-2] == "byInput" for field in entries)
        message = f"it has {len(entries)} {TOO_MANY_CASES if has_cases else TOO_MANY_FALLBACKS}"
        yield Problem(Reason.INVALID_RESOURCES, message, ("spec", "steps"))
    for field, size in (sizes | entries).items():
        if isinstance(size, Mapping):
            yield from check_size(_readable_part(size), field)


def _readable_part(size: Mapping[object, object]) -> Size:
    try:
        return Size.model_validate(size, by_name=False, by_alias=True)
    except ValidationError as error:
        broken = {details["loc"][0] for details in error.errors()}
        kept = {key: value for key, value in size.items() if isinstance(key, str) and key not in broken}
        return Size.model_validate(kept)


def validate(model: type[ModelT], raw: object, *problems: Problem) -> ModelT:
    """Raises one Refusal for the model's own problems and those that the caller has found."""
    try:
        parsed = model.model_validate(raw, by_name=False, by_alias=True)
    except ValidationError as error:
        raise Refusal(*(_problem(model, details) for details in error.errors()), *problems) from None
    if problems:
        raise Refusal(*problems)
    return parsed


def _problem(model: type[Model], details: "ErrorDetails") -> Problem:
    path, kind = details["loc"], details["type"]
    if kind == "extra_forbidden":
        message = f"there is no such field; {_right_field(model, path)}"
    elif path == ("parameters",) and kind == "dict_type":
        message = f"{_shown(details['input'])} will not do; write a mapping, such as {{epochs: 10}}"
    elif kind == "missing":
        message = "this field is required; add it"
    elif kind in _EXPECTED:
        message = f"{_shown(details['input'])} will not do; write {_EXPECTED[kind]}"
    else:
        advice = details["msg"].removeprefix("Value error, ")
        message = f"{_shown(details['input'])} will not do; {advice[0].lower()}{advice[1:]}"
    in_size = (
        model is ProfileSpec or path[:1] in (("resources",), ("steps",)) or path[:2] == ("matrix", "steps")
    )
    return Problem(Reason.INVALID_RESOURCES if in_size else Reason.INVALID_SPEC, message, ("spec", *path))


def _shown(value: object) -> str:
    if isinstance(value, Mapping | list):
        return "a list" if isinstance(value, list) else "a mapping"
    return quote("null" if value is None else quantity_text(value))


def _right_field(model: type[Model], path: FieldPath) -> str:
    name, known = str(path[-1]), _fields_at(model, path[:-1])
    if "template" in known and name in _fields_at(SizedRunSpec, ()):
        return "it is a field of the runs, so put it under spec.template.spec"
    if known == ["metadata", "spec"] and name in _fields_at(SizedRunSpec, ()):
        return "put it under spec.template.spec"
    if "pipeline" in known and name in _fields_at(Size, ()):
        return "put it under spec.resources, or under a key of spec.steps"
    if known == _fields_at(InputCase, ()) and name in _fields_at(Size, ()):
        return "a case of byInput sets only amounts and oomRetry, so put it beside byInput"
    if "requests" in known and name in {*_fields_at(Size, ())} - {*_fields_at(FallbackSize, ())}:
        return "put it directly under a run's spec.resources, or under a key of its spec.steps"
    if "requests" in known and name == "resources":
        return "write requests and limits here directly"
    return suggest(name, known, most=20)


def _fields_at(model: type[Model], path: FieldPath) -> list[str]:
    fields = {field.alias or name: field for name, field in model.model_fields.items()}
    if not path:
        return list(fields)
    inner: Any = fields[str(path[0])].annotation
    while not isinstance(inner, type):
        # A collection's entries have a key or an index in the path. Otherwise it is optional or annotated.
        is_collection = get_origin(inner) in (dict, list)
        inner, path = get_args(inner)[-is_collection], path[is_collection:]
    return _fields_at(inner, path[1:])
