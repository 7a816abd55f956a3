"""Which steps a key of `spec.steps` reaches.

The steps' paths form a tree. A key is a run of names anywhere in that tree, and reaches all that lies below
its end. Names are indexed, so an exact key costs its matches and not the size of the pipeline.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fnmatch import translate

from pipefit.api.problems import quote, suggest
from pipefit.sizing.compiled_step import CompiledStep, LevelNames, Part
from pipefit.sizing.plan import Rank

# Suggestions compare the key with every name.
_MAX_NAMES_COMPARED = 2000


@dataclass(eq=False)
class _Node:
    names: LevelNames
    parent: "_Node | None"
    children: dict[LevelNames, "_Node"] = field(default_factory=dict)
    steps: list[int] = field(default_factory=list)
    is_member: bool = False
    part: Part | None = None


@dataclass(frozen=True)
class KeyMatch:
    rank: Rank
    steps: list[int]
    # Members that lie below the key but were not named by it.
    passed_over: list[int]


class StepIndex:
    def __init__(self, steps: Sequence[CompiledStep], root: LevelNames) -> None:
        self._steps = steps
        self._root = _Node(root, None)
        self._named: dict[str, list[_Node]] = {name: [self._root] for name in root}
        for index, step in enumerate(steps):
            node = self._root
            for place in step.path:
                node = node.children.get(place) or self._add(place, node)
            node.steps.append(index)
            node.is_member, node.part = step.is_member, step.part

    def _add(self, place: LevelNames, parent: _Node) -> _Node:
        node = parent.children[place] = _Node(place, parent)
        for name in set(place):
            self._named.setdefault(name, []).append(node)
        return node

    def match(self, key: str) -> KeyMatch:
        # A display name may hold a slash or a bracket, so the key is first taken literally.
        parts = [key] if key in self._named else key.split("/")
        is_glob = any(part not in self._named and re.search(r"[*?\[]", part) for part in parts)
        runs = [(node, node) for node in self._called(parts[0]) if not node.is_member]
        for part in parts[1:]:
            if not runs:
                break
            starts = {end: start for start, end in runs}
            runs = [(starts[node.parent], node) for node in self._called(part) if node.parent in starts]
        # A pipeline called `training` must not make `train*` mean every step.
        ends = [end for start, end in runs if start is not self._root] or [end for _, end in runs]
        if parts[-1] not in self._named:
            # Nobody who writes `train/*` means Argo's containers.
            ends = [end for end in ends if end.part is not Part.EXECUTOR]
        exact = Rank.PART if ends and all(end.part for end in ends) else Rank.EXACT
        return KeyMatch(Rank.GLOB if is_glob else exact, *self._below(ends))

    def _called(self, part: str) -> list[_Node]:
        if part in self._named or not re.search(r"[*?\[]", part):
            return self._named.get(part, [])
        fits = re.compile(translate(part)).match
        return [node for name, nodes in self._named.items() if fits(name) for node in nodes]

    def _below(self, ends: list[_Node]) -> tuple[list[int], list[int]]:
        reached: list[int] = []
        passed_over: list[int] = []
        named, seen, pending = set(ends), set(ends), list(set(ends))
        while pending:
            node = pending.pop()
            is_named = node in named or (node.part is Part.WORKER and node.parent in named)
            (passed_over if node.is_member and not is_named else reached).extend(node.steps)
            fresh = [child for child in node.children.values() if child not in seen]
            seen.update(fresh)
            pending.extend(fresh)
        return sorted(reached), sorted(passed_over)

    def advice(self, key: str, match: KeyMatch, others: Iterable[str] = ()) -> str:
        """For a key that reaches no step. `others` are further keys to suggest."""
        members = [self._steps[index] for index in match.passed_over]
        members += [self._steps[i] for node in self._named.get(key, []) for i in node.steps]
        if members:
            example = "/".join(place[0] for place in members[0].path[-2:])
            return f"a containerSet's containers are sized one by one; write {quote(example)}"
        return f"no step has this name; {suggest(key, [*self._candidates(key), *others])}"

    def member_called(self, name: str) -> CompiledStep | None:
        nodes = (node for node in self._named.get(name, []) if node.is_member)
        return next((self._steps[node.steps[0]] for node in nodes), None)

    def _candidates(self, key: str) -> Iterable[str]:
        if "/" in key:
            return [step.name for step in self._steps[:_MAX_NAMES_COMPARED]]
        return [name for name, nodes in self._named.items() if not nodes[0].is_member][:_MAX_NAMES_COMPARED]
