"""The ValidatingAdmissionPolicy that refuses a bad size at `kubectl apply`.

It makes the checks of `api.checks` in CEL, from the same patterns, and a test holds the two to the same
verdicts. Each variable lists faults as sentences; the validations require none.
Only what Kubernetes 1.30 has is used.
"""

import json

from pipefit.api import quantity
from pipefit.api.checks import resources as resource_checks
from pipefit.api.checks.parsing import SOURCE_FIELDS
from pipefit.api.checks.sizes import (
    AUTOMATIC_FIELDS,
    NO_RUN_WIDE_CASES,
    NO_RUN_WIDE_REPLICAS,
    ONLY_REQUESTS_ARE_AUTO,
    TOO_MANY_CASES,
    TOO_MANY_FALLBACKS,
)
from pipefit.api.manifests import admission_of_starters as starting
from pipefit.api.model import Json
from pipefit.api.names import DEFAULT_GPU_RESOURCE, GROUP, VERSION
from pipefit.api.size import AUTO, MAX_CASES, MAX_FALLBACK_ENTRIES
from pipefit.api.spec import MAX_LISTED_SIZES

_NAME = f"sizes.{GROUP}"
_QUANTITY = f"^{quantity.NUMBER_PATTERN}(?:{quantity.UNIT_PATTERN})?$"
_RESOURCE_NAME = f"^(?:{resource_checks.STANDARD_NAME_PATTERN}|{resource_checks.EXTENDED_NAME_PATTERN})$"

# One entry for each size in the object: its path, and its amounts as {field, resource, text}.
_SIZES = """
(object.kind == 'SizeProfile' ? [{'at': dyn('spec'), 'is': variables.spec}] :
  (has(variables.spec.resources) ?
    [{'at': dyn(variables.at + '.resources'), 'is': variables.spec.resources}] : []) +
  (has(variables.spec.steps) ?
    variables.spec.steps.map(k,
      {'at': dyn(variables.at + '.steps.' + k), 'is': variables.spec.steps[k]}) : []))
"""


def _listed_sizes(holders: str, field: str, most: int) -> str:
    """Likewise for a list's entries. CEL cannot flatten a list, so there is one for each position."""
    return " +\n".join(
        f"variables.{holders}.map(s, size(s.is.{field}) > {index}, "
        f"{{'at': dyn(string(s.at) + '.{field}[{index}]'), 'is': s.is.{field}[{index}]}})"
        for index in range(most)
    )


def _text(value: str) -> str:
    """A scalar as text. A mapping or a list has none, and gets one that is no quantity."""
    return f"(type({value}) == map || type({value}) == list ? '...' : string({value}))"


def _amount(field: str, resource: str, value: str) -> str:
    return f"{{'field': {field}, 'resource': {resource}, 'text': {_text(value)}}}"


def _amounts(sizes: str) -> str:
    scalars = {"cpu": "cpu", "memory": "memory", "gpu": DEFAULT_GPU_RESOURCE, "sharedMemory": "memory"}
    lists = [
        f"(has(s.is.{field}) ? [{_amount(repr(field), repr(resource), f's.is.{field}')}] : [])"
        for field, resource in scalars.items()
    ]
    ceiling = _amount("'oomRetry.maxMemory'", "'memory'", "s.is.oomRetry.maxMemory")
    lists.append(f"(has(s.is.oomRetry) ? [{ceiling}] : [])")
    for side in ("requests", "limits"):
        entry = _amount(f"'{side}.' + string(r)", "string(r)", f"s.is.{side}[r]")
        lists.append(f"(has(s.is.{side}) ? s.is.{side}.map(r, {entry}) : [])")
    return f"{sizes}.map(s, {{'at': s.at, 'is': s.is, 'amounts': dyn({' + '.join(lists)})}})"


def _first(*cases: tuple[str, str]) -> str:
    """The message of the first case that holds, or the empty text."""
    return "".join(f"{condition} ? {message} :\n" for condition, message in cases) + "''"


def _for_each_amount(amounts: str, fault: str) -> str:
    return f"""
variables.{amounts}.map(s, s.amounts
  .map(a, {{'a': a, 'fault': dyn({fault})}})
  .filter(f, f.fault != '')
  .map(f, s.at + '.' + f.a.field + ': ' + f.fault).join('; '))
.filter(faults, faults != '')"""


_SHOWN = f"'\"' + (size(a.text) > {quantity.MAX_LENGTH} ? '...' : a.text.replace('\\n', ' ')) + '\"'"
_NUMBER = f"a.text.find('{quantity.NUMBER_PATTERN}')"
_LETTER = "a.text.find('[A-Za-z]').upperAscii()"
_BYTES = "a.resource.matches('^(memory|ephemeral-storage|hugepages-.*)$')"
_IS_AUTO = f"a.text == '{AUTO}'"
_MULTIPLE = "a.text.matches('[kKMGTPE]i?$')"


def _sign(left: str, right: str) -> str:
    return f"quantity({left}).compareTo(quantity({right}))"


def _name_fault() -> str:
    table = json.dumps(resource_checks.MISSPELT_NAMES).replace('"', "'")
    unknown = "'\"' + a.resource + '\" is not a resource name; "
    return _first(
        ("!a.field.matches('^(requests|limits)')", "''"),
        (f"a.resource in {table}", f"{unknown}did you mean ' + {table}[a.resource] + '?'"),
        (
            f"!a.resource.matches('{_RESOURCE_NAME}')",
            f"{unknown}use cpu, memory, ephemeral-storage, hugepages-2Mi or a name with a domain, "
            f"such as {DEFAULT_GPU_RESOURCE}'",
        ),
    )


def _grammar_fault() -> str:
    bad = f"{_SHOWN} + ' is not a Kubernetes quantity; "
    binary = f"{_NUMBER} + {_LETTER} + 'i?'"
    decimal = f"{_NUMBER} + {_LETTER}.replace('K', 'k')"
    auto = f"a.text.matches('(?i)^ *{AUTO} *$')"

    def ends_in(unit: str) -> str:
        return f"a.text.matches('(?i)^ *{quantity.NUMBER_PATTERN} *{unit} *$')"

    return _first(
        (f"size(a.text) <= {quantity.MAX_LENGTH} && a.text.matches('{_QUANTITY}')", "''"),
        (f"{auto} && !(a.field in {AUTOMATIC_FIELDS})", f"{_SHOWN} + ' {ONLY_REQUESTS_ARE_AUTO}'"),
        (_IS_AUTO, "''"),
        (auto, f"{bad}did you mean {AUTO}?'"),
        (ends_in("[kmgtp]ib?"), f"{bad}did you mean ' + {binary}"),
        (ends_in("[kmgtp]b?"), f"{bad}did you mean ' + {decimal} + ' or ' + {binary}"),
        (ends_in("(v?cpus?|cores?|gpus?)?"), f"{bad}did you mean ' + {_NUMBER} + '?'"),
        ("true", f"{bad}write a number with an optional unit, such as 2, 500m, 32G or 1.5Gi'"),
    )


def _value_fault() -> str:
    smallest = repr(str(resource_checks.SMALLEST_UNITLESS_BYTES))
    tiny = f"{_BYTES} && !{_MULTIPLE} && {_sign('a.text', smallest)} < 0"
    # isInteger is false for 1.0 and 1000m, which are whole.
    fractional = "quantity(a.text).asApproximateFloat() != double(int(quantity(a.text).asApproximateFloat()))"
    return _first(
        (f"{_IS_AUTO} || {_sign('a.text', repr('0'))} == 0", "''"),
        ("a.text.startsWith('-')", f"{_SHOWN} + ' is negative; write an amount of 0 or more'"),
        (
            f"{_sign('a.text', repr('8Ei'))} >= 0",
            f"{_SHOWN} + ' is too large for Kubernetes; write less than 8Ei'",
        ),
        (
            f"a.resource.contains('/') && {fractional}",
            f"{_SHOWN} + ' is not a whole number; devices cannot be split, so write '"
            " + string(int(quantity(a.text).asApproximateFloat()) + 1)",
        ),
        (
            f"a.resource == 'cpu' && {_MULTIPLE}",
            f"{_SHOWN} + ' has a unit of memory, which makes it a vast number of CPUs; did you mean '"
            f" + {_NUMBER} + (a.text.contains('M') ? 'm?' : '?')",
        ),
        (
            tiny,
            f"{_SHOWN} + (a.text.endsWith('m') ? ' is in thousandths of a byte; did you mean ' :"
            f" ' is in bytes; did you mean ' + {_NUMBER} + 'Gi or ') + {_NUMBER} + 'Mi?'",
        ),
    )


def _conflict() -> str:
    is_request = "(a.field in ['cpu', 'memory'] || a.field.startsWith('requests.'))"
    limited = f"{is_request} && has(s.is.limits) && a.resource in s.is.limits"
    limit = "string(s.is.limits[a.resource])"
    ceiling = "string(s.is.oomRetry.maxMemory)"
    device = f"(has(s.is.gpuResource) ? s.is.gpuResource : '{DEFAULT_GPU_RESOURCE}')"
    return _first(
        (
            "a.field in ['cpu', 'memory'] && has(s.is.requests) && a.field in s.is.requests",
            f"{_SHOWN} + ' is short for requests.' + a.field + ', also set; keep one of them'",
        ),
        (
            f"a.field == 'gpu' && s.amounts.exists(b, b.field != 'gpu' && b.resource == {device})",
            f"{_SHOWN} + ' counts ' + {device} + ', also set in requests or limits; keep one of them'",
        ),
        (_IS_AUTO, "''"),
        (
            f"{limited} && {_sign('a.text', limit)} > 0",
            f"{_SHOWN} + ' is above the limit \"' + {limit} + '\"; lower it or raise the limit'",
        ),
        (
            f"{limited} && a.resource.matches('/|^hugepages-') && {_sign('a.text', limit)} < 0",
            f"{_SHOWN} + ' must equal the limit \"' + {limit} + '\"; set only the limit'",
        ),
        (
            f"{is_request} && a.resource == 'memory' && has(s.is.oomRetry) && {_sign('a.text', ceiling)} > 0",
            f"{_SHOWN} + ' is above oomRetry.maxMemory \"' + {ceiling} + '\"; raise maxMemory'",
        ),
    )


def _source_faults() -> str:
    given = f"{list(SOURCE_FIELDS)}.filter(name, name in variables.spec.pipeline)"
    return f"""
object.kind == 'SizeProfile' || size({given}) == 1 ? [] : [variables.at + '.pipeline: ' +
  (size({given}) == 0 ? 'it names no source' : 'it has ' + {given}.join(' and ')) +
  '; set exactly one of {", ".join(SOURCE_FIELDS)}']"""


def _size_faults(amounts: str, suffix: str = "") -> dict[str, str]:
    # Amounts are compared only once all of them are quantities.
    parsed = f"size(variables.grammarFaults{suffix}) > 0 ? [] :"
    return {
        f"nameFaults{suffix}": _for_each_amount(amounts, _name_fault()),
        f"grammarFaults{suffix}": _for_each_amount(amounts, _grammar_fault()),
        f"valueFaults{suffix}": parsed + _for_each_amount(amounts, _value_fault()),
        f"conflicts{suffix}": parsed + _for_each_amount(amounts, _conflict()),
    }


def policies() -> list[Json]:
    """The policy and its binding."""
    count = "size(variables.listedSizes)"
    too_many = f"{count} > {MAX_LISTED_SIZES}"
    faults = {
        **starting.faults(),
        "sourceFaults": _source_faults(),
        **_size_faults("amounts"),
        "replicaFaults": "has(variables.spec.resources) && has(variables.spec.resources.replicas) ? "
        f"[variables.at + '.resources.replicas: {NO_RUN_WIDE_REPLICAS}'] : []",
        "caseFaults": "variables.sizesWithCases.exists(s, s.at == variables.at + '.resources' && "
        f"size(s.is.byInput) > 0) ? [variables.at + '.resources.byInput: {NO_RUN_WIDE_CASES}'] : []",
        "countFaults": f"{too_many} ? [variables.at + '.steps: it has ' + string({count}) + "
        f"(size(variables.sizesWithCases) > 0 ? ' {TOO_MANY_CASES}' : ' {TOO_MANY_FALLBACKS}')] : []",
        # Apart from the others, since each expression has a cost limit of its own.
        **_size_faults("listedAmounts", "InLists"),
    }
    variables = {
        **starting.VARIABLES,
        "sizes": f"{_SIZES.strip()} + variables.matrixSizes",
        "amounts": _amounts("variables.sizes"),
        "sizesWithFallback": "variables.sizes.filter(s, has(s.is.fallback))",
        "sizesWithCases": "variables.sizes.filter(s, has(s.is.byInput))",
        "listedSizes": _listed_sizes("sizesWithFallback", "fallback", MAX_FALLBACK_ENTRIES)
        + " +\n"
        + _listed_sizes("sizesWithCases", "byInput", MAX_CASES),
        "listedAmounts": _amounts(f"({too_many} ? [] : variables.listedSizes)"),
        **faults,
    }
    rule = {
        "apiGroups": [GROUP],
        "apiVersions": [VERSION],
        "operations": ["CREATE", "UPDATE"],
        "resources": ["sizedruns", "sizeprofiles", "sizedtemplates", "sizedrunschedules", "sizedrunsweeps"],
    }
    # A run that was stored before the policy existed can still be relabelled, cancelled and deleted.
    resized = (
        "oldObject == null || (object.kind != 'SizedRun' ? dyn(object).spec != dyn(oldObject).spec : "
        "['pipeline', 'resources', 'steps'].exists(f, dyn(object).spec[?f] != dyn(oldObject).spec[?f]))"
    )
    policy = {
        "failurePolicy": "Fail",
        "matchConstraints": {"resourceRules": [rule]},
        "matchConditions": [{"name": "resized", "expression": resized}],
        "variables": [{"name": name, "expression": text.strip()} for name, text in variables.items()],
        "validations": [
            {
                "expression": f"size(variables.{name}) == 0",
                "messageExpression": f"string(variables.{name}[0])",
                "message": "the spec is not valid; `pipefit validate` says why",
            }
            for name in faults
        ],
    }
    binding = {"policyName": _NAME, "validationActions": ["Deny"]}
    return [
        {
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": kind,
            "metadata": {"name": _NAME},
            "spec": spec,
        }
        for kind, spec in (
            ("ValidatingAdmissionPolicy", policy),
            ("ValidatingAdmissionPolicyBinding", binding),
        )
    ]
