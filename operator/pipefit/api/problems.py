"""What is wrong with a run, in a form that status, Events and `pipefit validate` can all show."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from pipefit.api.reasons import Reason

FieldPath = tuple[str | int, ...]

_SHOWN_LENGTH = 60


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
    parts = (
        f"[{part}]"
        if isinstance(part, int)
        else f".{part}"
        if re.fullmatch(r"[\w-]{1,63}", part)
        else f"[{quote(part)}]"
        for part in field
    )
    return "".join(parts).removeprefix(".")


def quote(value: object) -> str:
    """A user's value inside a message: on one line, short, and free of control characters."""
    text = str(value)
    shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text[:_SHOWN_LENGTH])
    return f'"{shown}..."' if len(text) > _SHOWN_LENGTH else f'"{shown}"'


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
