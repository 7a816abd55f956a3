"""What a case of byInput matches: for each input a text, or a glob with `*`, `?` and `[...]`.

Argo matches while the run works, and pipefit when it reads the result. So a pattern becomes one regular
expression, in the part of the syntax on which Go and Python agree. The user's text appears in it only as
letters, digits and `\\xNN`, which mean nothing to a placeholder, an expression, JSON or YAML.
"""

import hashlib
import re
from collections.abc import Mapping
from functools import lru_cache

Match = Mapping[str, str]

_TOKEN = re.compile(r"\[!?+\]?+[^\]]*\]|.", re.DOTALL)
_ANYTHING = ".*"
# No pattern is expected to hold it.
_STAND_IN = "\U0010ffff"
_LONGEST_NAME = 60


def regex_of(pattern: str) -> str:
    """A value such as `[1, 2]` is matched by its own text too."""
    glob = _glob(pattern)
    return f"(?s)^(?:{glob}|{''.join(map(_character, pattern))})$" if "[" in pattern else f"(?s)^{glob}$"


def matches(match: Match, inputs: Mapping[str, str]) -> bool:
    return all(name in inputs and fits(pattern, inputs[name]) for name, pattern in match.items())


def fits(pattern: str, value: str) -> bool:
    return value == pattern or _compiled(pattern).fullmatch(value) is not None


def covers(wider: Match, narrower: Match) -> bool:
    """Whether `wider` is sure to match all that `narrower` does."""
    return all(name in narrower and _covers(pattern, narrower[name]) for name, pattern in wider.items())


def exactly(inputs: Mapping[str, str]) -> dict[str, str]:
    """The match for these values, whatever characters they hold."""
    return {name: re.sub(r"[*?\[]", r"[\g<0>]", value) for name, value in inputs.items()}


def case_name(match: Match) -> str:
    """`shard=us-*`: short, printable, and another for another match."""
    pairs = sorted(match.items())
    name = ",".join(f"{name}={pattern}" for name, pattern in pairs)
    if len(name) <= _LONGEST_NAME and name.isprintable() and name.count("=") == len(pairs):
        return name
    shown = "".join(c if c.isprintable() else " " for c in name[: _LONGEST_NAME - 11])
    return f"{shown}...{hashlib.sha256(ascii(pairs).encode()).hexdigest()[:8]}"


def sized_name(step: str, case: str | None) -> str:
    """What the size of a step, or of one of its cases, is listed under."""
    return f"{step}[{case}]" if case else step


def _covers(wider: str, narrower: str) -> bool:
    if wider == narrower or not re.search(r"[*?\[]", narrower):
        return fits(wider, narrower)
    # Only a star takes whatever a wildcard of the other stands for.
    sample = "".join(_STAND_IN if one in "*?" or one[1:] else one for one in _TOKEN.findall(narrower))
    return not re.search(r"[?\[]", wider) and fits(wider, sample) and fits(wider, narrower)


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> re.Pattern[str]:
    """Python would try every way to spread a value over the stars. The first is as good as any."""
    first, *others = _glob(pattern).split(_ANYTHING)
    middle = "".join(f"(?>.*?{piece})" for piece in others[:-1])
    return re.compile(first + middle + (_ANYTHING + others[-1] if others else ""), re.DOTALL)


def _glob(pattern: str) -> str:
    wildcards = {"*": _ANYTHING, "?": "."}
    tokens = _TOKEN.findall(pattern)
    return "".join(_class(one[1:-1]) if one[1:] else wildcards.get(one) or _character(one) for one in tokens)


def _class(body: str) -> str:
    members = []
    for first, last in re.findall(r"(.)(?:-(.))?", body.removeprefix("!"), re.DOTALL):
        ends = [_character(end, plain="") for end in first + last]
        members.append(("-" if first < last else "").join(ends))
    return f"[{'^' * body.startswith('!')}{''.join(members)}]"


def _character(character: str, plain: str = "_/-") -> str:
    is_plain = ord(character) > 0xFF or character in plain or (character.isascii() and character.isalnum())
    return character if is_plain else f"\\x{ord(character):02x}"
