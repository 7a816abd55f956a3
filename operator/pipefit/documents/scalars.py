"""What an unquoted YAML scalar means.

kubectl and Argo read YAML with a Go library whose rules are neither YAML 1.1's nor 1.2's: `y` and `on`
are true, `010` is 8, `1e9` is a number, and dates and `1:30` are text. PyYAML differs on half of these,
so its resolver is used only for files that PyYAML wrote for itself, and to decide what needs quotes.
"""

import json
import math
import re
from collections.abc import Callable

from yaml.resolver import Resolver

Scalar = str | int | float | bool | None
Dialect = Callable[[str], Scalar]

_WORDS: dict[str, Scalar] = {
    spelling: value
    for value, words in ((True, "y yes true on"), (False, "n no false off"), (None, "~ null"))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
}
_WORDS[""] = None
_NOT_FINITE = re.compile(r"[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)")
_INTEGER = re.compile(r"[-+]?(?:0[xX][0-9a-fA-F]+|0[bB][01]+|0[oO][0-7]+|(0[0-7]*)|[1-9][0-9]{0,19})")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]++|[0-9]++(?:\.[0-9]*+)?)(?:[eE][-+]?[0-9]++)?")
_NUMBER_STARTS = frozenset("+-.0123456789")
# After a leading point, Go takes an underscore only between two digits.
_STRAY_UNDERSCORE = re.compile(r"(?<![0-9])_|_(?![0-9])")


def as_kubernetes_reads(text: str) -> Scalar:
    if text[:1] not in _NUMBER_STARTS:
        return _WORDS.get(text, text)
    if _NOT_FINITE.fullmatch(text):
        return math.inf
    if text[0] == "." and _STRAY_UNDERSCORE.search(text):
        return text
    digits = text.replace("_", "")
    if digits.startswith(("0b-", "0b+")):
        # Go takes a binary number's sign after the prefix too.
        digits = f"{digits[2]}0b{digits[3:]}"
    if match := _INTEGER.fullmatch(digits):
        integer = int(digits, 8 if match[1] else 0)
        if -(2**63) <= integer < 2**64:
            return json_number(integer)
    if _FLOAT.fullmatch(digits) and math.isfinite(number := float(digits)):
        return json_number(number)
    return text


def as_pyyaml_wrote(text: str) -> Scalar:
    """PyYAML writes the strings `y` and `1e-3` without quotes, since it reads them back as strings."""
    return text if _is_text_to_pyyaml(text) else as_kubernetes_reads(text)


def json_number(number: int | float) -> int | float:
    """As it comes out of Go's JSON: 1.0 is 1, and what does not fit 64 bits is a float."""
    if not -(2**63) <= number < 2**63:
        return float(number)
    return int(number) if number == int(number) else number


def key_text(key: Scalar) -> str:
    """JSON has only text for keys, so `on:` becomes "true" and `010:` becomes "8"."""
    return key if isinstance(key, str) else json.dumps(key)


def needs_quotes(text: str) -> bool:
    """Whether kubectl or PyYAML would take this string for something else."""
    return not (isinstance(as_kubernetes_reads(text), str) and _is_text_to_pyyaml(text))


def _is_text_to_pyyaml(text: str) -> bool:
    return not any(pattern.match(text) for _, pattern in Resolver.yaml_implicit_resolvers.get(text[:1], ()))
