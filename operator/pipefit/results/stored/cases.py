"""Where in a run's `spec.steps` the cases of one step are, for the advice that edits them."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from typing import NamedTuple

from pipefit.api.edits import edited
from pipefit.api.model import Json
from pipefit.api.quantity import quantity_text
from pipefit.results.step_names import size_key, split_name
from pipefit.results.stored.step import Step
from pipefit.sizing.patterns import Match


class CaseList(NamedTuple):
    # Keys of equal rank must agree, so all of these get the same list.
    keys: list[str]
    written: list[Json]
    # Why a further case would not do.
    obstacle: str | None

    @property
    def matches(self) -> list[Match]:
        """Spelled as the operator reads them."""
        written = (case.get("match") or {} for case in self.written)
        return [{name: quantity_text(text) for name, text in match.items()} for match in written]

    def case(self, index: int | None, match: Match, change: Json) -> Json:
        """The written case at `index`, if any, with these changes."""
        before = {} if index is None else self.written[index]
        size: Json = edited({"resources": before}, {"resources": change})["resources"]
        return {"match": dict(match)} | {name: value for name, value in size.items() if name != "match"}


def case_list(spec: Json, step: str, keys_of: Mapping[str, set[str]]) -> CaseList:
    """`keys_of` has the keys that reach each of the run's steps."""
    present: dict[str, Json] = spec.get("steps") or {}
    reaching = [key for key in present if reaches(key, keys_of[step])]
    holders = [key for key in reaching if present[key].get("byInput")]
    keys = [key for key in holders if key in keys_of[step]] or holders or [step]
    obstacle = None
    if any(
        size.get("fallback") for size in (spec.get("resources") or {}, *map(present.__getitem__, reaching))
    ):
        obstacle = "byInput does not combine with fallback"
    elif any(reaches(key, others) for name, others in keys_of.items() if name != step for key in keys):
        obstacle = "its key in spec.steps reaches other steps too"
    return CaseList(keys, present[keys[0]]["byInput"] if holders else [], obstacle)


def keys_reaching(step: Step) -> set[str]:
    parts = split_name(size_key(step.name, step.template))
    runs = {"/".join(parts[start:end]) for end in range(len(parts) + 1) for start in range(end)}
    return runs | step.spellings()


def reaches(key: str, names: Iterable[str]) -> bool:
    return any(name == key or fnmatchcase(name, key) for name in names)
