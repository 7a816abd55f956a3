"""A run's steps as the rows of a tree, in which groups and loops are the branches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pipefit.results.step_names import split_name, without_items
from pipefit.results.stored.step import Step

UNICODE_GUIDES = ("├─ ", "└─ ", "│  ")
ASCII_GUIDES = ("|- ", "`- ", "|  ")

# A group is in the first of these phases that one of its steps is in.
_TELLING_FIRST = ("Running", "Pending", "Failed", "Succeeded", "Skipped")


class Row(NamedTuple):
    label: str
    phase: str
    # None for a group, which has no entry in status.
    step: Step | None


@dataclass
class _Branch:
    step: Step | None = None
    phases: set[str] = field(default_factory=set)
    members: dict[str, "_Branch"] = field(default_factory=dict)


def tree_rows(steps: Sequence[Step], guides: tuple[str, str, str]) -> Iterator[Row]:
    root = _Branch()
    for step in steps:
        branch = root
        for part in split_name(step.name):
            for label in dict.fromkeys((without_items(part) or part, part)):
                branch = branch.members.setdefault(label, _Branch())
                branch.phases.add(step.phase)
        branch.step = step
    for label, branch in root.members.items():
        yield from _rows(label, branch, "", guides)


def _rows(label: str, branch: _Branch, indent: str, guides: tuple[str, str, str]) -> Iterator[Row]:
    summary = next((phase for phase in _TELLING_FIRST if phase in branch.phases), "")
    yield Row(label, branch.step.phase if branch.step else summary, branch.step)
    fork, corner, trunk = guides
    for number, (name, member) in enumerate(branch.members.items(), 1):
        last = number == len(branch.members)
        below = indent + ("   " if last else trunk)
        yield from _rows(f"{indent}{corner if last else fork}{name}", member, below, guides)
