"""Problems and warnings, gathered so that one mistake in a thousand steps is reported once."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from pipefit.api.problems import Problem, Refusal, listing, quote

MAX_PROBLEMS = 100
_NAMES_SHOWN = 5


class Findings:
    def __init__(self) -> None:
        self._problems: dict[object, Problem] = {}
        self._warnings: dict[str, dict[str, None]] = {}
        # Repeats count too.
        self.count = 0
        self._note = ""

    @contextmanager
    def about(self, entry: str) -> Iterator[None]:
        """What is found meanwhile, and was not before, says which fallback entry or case it comes from."""
        self._note = f" (with {entry})" if entry else ""
        try:
            yield
        finally:
            self._note = ""

    def refuse(self, *problems: Problem) -> None:
        """Of the problems with one field of the run, the first is kept: its fix is likely to cure all."""
        self.count += len(problems)
        for problem in problems:
            if len(self._problems) < MAX_PROBLEMS:
                noted = replace(problem, message=problem.message + self._note)
                self._problems.setdefault(problem.field or problem, noted)

    def warn(self, text: str, step: str | None = None) -> None:
        """The steps that share a text are listed before it."""
        self.count += 1
        if step not in self._warnings.get(text, ()):
            text += self._note
        steps = self._warnings.setdefault(text, {})
        if step is not None:
            steps[step] = None

    def raise_problems(self) -> None:
        if self._problems:
            raise Refusal(*self._problems.values())

    @property
    def warnings(self) -> list[str]:
        return [_subject(list(steps)) + text for text, steps in self._warnings.items()]


def _subject(steps: list[str]) -> str:
    return f"step{'s' * (len(steps) > 1)} {listing(list(map(quote, steps)), _NAMES_SHOWN)}: " if steps else ""
