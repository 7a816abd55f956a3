"""What is wrong with a run, in a form that status, Events and `pipefit validate` can all show."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pipefit.api.reasons import Reason

FieldPath = tuple[str | int, ...]

_SHOWN_LENGTH = 60
_PLAIN_NAME = re.compile(r"[\w./=:-]{1,130}", re.ASCII)
_PLAIN_KEY = re.compile(r"[\w-]{1,63}")


@dataclass(frozen=True)
class Problem:
    """`message` names the value and the fix; `field` is where in the SizedRun to apply it."""

    reason: Reason
    message: str
    field: FieldPath = ()
    # The template or executor at fault, when the problem lies in the compiled pipeline.
    template: str | None = None

    def __str__(self) -> str:
        return f"{spell_path(self.field)}: {self.message}" if self.field else self.message


class Refusal(Exception):
    """The run cannot go ahead as written. Holds every problem found, not only the first."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = tuple(dict.fromkeys(problems))

    @property
    def reason(self) -> Reason:
        return self.problems[0].reason

    def __str__(self) -> str:
        return "; ".join(map(str, self.problems))


def spell_path(field: FieldPath) -> str:
    """`spec.steps["Big training"].cpu`: keys that would be ambiguous are bracketed."""
    return "".join(map(_spell_key, field)).removeprefix(".")


def _spell_key(key: str | int) -> str:
    if isinstance(key, int):
        return f"[{key}]"
    return f".{key}" if _PLAIN_KEY.fullmatch(key) else f"[{quote(key)}]"


def quote(value: object) -> str:
    """A user's value inside a message: on one line, short, and free of control characters."""
    text = str(value)
    if not (shown := text[:_SHOWN_LENGTH]).isprintable():
        shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in shown)
    return f'"{shown}..."' if len(text) > _SHOWN_LENGTH else f'"{shown}"'


def plain(name: object) -> str:
    """A name from a pipeline: bare where it reads as one word, else quoted and cut short."""
    return name if isinstance(name, str) and _PLAIN_NAME.fullmatch(name) else quote(name)


def suggest(name: str, known: Iterable[str], most: int = 10) -> str:
    """The way out for an unknown name: the nearest known one, or else those that exist."""
    from difflib import get_close_matches

    by_folded = {candidate.casefold(): candidate for candidate in sorted(known)}
    if nearest := get_close_matches(name[:200].casefold(), by_folded, n=1):
        return f"did you mean {quote(by_folded[nearest[0]])}?"
    if not by_folded:
        return "there are none"
    shown = ", ".join(quote(candidate) for candidate in list(by_folded.values())[:most])
    return f"choose from {shown}" + (f" and {len(by_folded) - most} more" if len(by_folded) > most else "")


def listing(names: Sequence[str], most: int = 4) -> str:
    """a, b and c."""
    shown = [*names[:most], f"{len(names) - most} more"] if len(names) > most else list(names)
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
