"""A manifest that is edited as text, because its placeholders are filled as text.

Whether a placeholder stands bare, in quotes or in a block decides what its value will mean. So an edit
replaces only the characters of the field that it is about. Placeholders come masked as plain words.
"""

import json
import re
from collections.abc import Callable
from typing import Any

import yaml

from pipefit.api.problems import FieldPath, quote, spell_path
from pipefit.api.quantity import quantity_text
from pipefit.documents.limits import Unreadable
from pipefit.documents.scalars import as_kubernetes_reads
from pipefit.documents.yaml_text import load_yaml
from pipefit.pipelines.workloads.positions import aliased_nodes, anchors_and_aliases, child, end_of, start_of
from pipefit.sizing.compiled_step import is_deferred

MAX_LENGTH = 2**18
_MOST_WORK = 2**23
_MERGED_LIST = re.compile(r"(?m)^([ -]*)<<: *\[((?:\s*\*[\w-]+\s*,?)+)\]")

# Puts placeholders' values into masked text, or the placeholders back. A result that holds the value of one
# of the run's parameters names it in its attribute `parameter`.
Fill = Callable[[str], str]


class BadValue(Unreadable):
    def __init__(self, path: FieldPath, value: str, fault: str) -> None:
        super().__init__(f"{spell_path(path)}: {fault}")
        self.parameter: str | None = getattr(value, "parameter", None)


class Manifest:
    """Paths start at the top of the object. Every method may raise Unreadable."""

    def __init__(self, text: str, fill: Fill, word: re.Pattern[str]) -> None:
        if len(text) > MAX_LENGTH:
            raise Unreadable(f"it is longer than {MAX_LENGTH // 1024} KiB")
        self.text, self._fill, self._word = text, fill, word
        # The characters that have been read again, since that follows each edit.
        self.work = 0
        self._tree = load_yaml(text)
        if not isinstance(self._tree, dict):
            raise Unreadable("it is not a mapping")

    def get(self, *path: str | int) -> Any:
        """As written, with its placeholders masked. None if it is absent."""
        if self._tree is None:
            self._tree = load_yaml(self.text)
        node: Any = self._tree
        for depth, key in enumerate(path):
            if node is None:
                return None
            if not isinstance(node, list if isinstance(key, int) else dict):
                raise _not_written_out(path[:depth])
            node = node.get(key) if isinstance(node, dict) else next(iter(node[int(key) :]), None)
        return node

    def keys(self, *path: str | int) -> list[str]:
        self.get(*path, "")
        return list(self.get(*path) or ())

    def items(self, *path: str | int) -> list[FieldPath]:
        """The paths of a list's items."""
        self.get(*path, 0)
        return [(*path, index) for index in range(len(self.get(*path) or ()))]

    def value(self, *path: str | int) -> str | None:
        """A scalar, with what is known of its placeholders filled in."""
        if isinstance(found := self.get(*path), dict | list):
            raise Unreadable(f"{spell_path(path)} is not text or a number")
        return None if found is None else self._fill(quantity_text(found))

    def number(self, *path: str | int, default: int | None = None) -> int | None:
        """None if it is known only at run time."""
        if (text := self.value(*path)) is None:
            return default
        if is_deferred(text):
            return None
        # A bare placeholder leaves it to YAML what its value is.
        if (count := as_kubernetes_reads(text.strip())) is None:
            return default
        if type(count) is not int or not 0 <= count < 2**31:
            raise BadValue(path, text, f"{quote(text)} is not a count; write a whole number")
        return count

    def filled(self, node: Any) -> Any:
        if isinstance(node, dict):
            return {self._fill(key): self.filled(value) for key, value in node.items()}
        if isinstance(node, list):
            return [self.filled(item) for item in node]
        return self._fill(node) if isinstance(node, str) else node

    def set(self, path: FieldPath, value: object) -> None:
        """The index after a list's last item appends to it."""
        if self.get(*path) != value:
            self._write(path, value)
            if self.get(*path) != value:
                raise Unreadable(f"{spell_path(path)} is set in two places; keep one")

    def _write(self, path: FieldPath, value: object) -> None:
        trail = self._trail(path)
        *_, parent, node = None, *trail
        missing = path[len(trail) - 1 :]
        for key in reversed(missing):
            value = [value] if isinstance(key, int) else {key: value}
        if missing and isinstance(node, yaml.CollectionNode) and node.value:
            self._extend(node, json.dumps(value)[1:-1])
        elif isinstance(parent, yaml.MappingNode):
            # From the colon on: a list may be written at the indentation of its key.
            start = end_of(next(key for key, held in parent.value if held is node), self.text)
            self._splice(
                start, max(end_of(node, self.text), self.text.index(":", start) + 1), f": {json.dumps(value)}"
            )
        else:
            self._splice(start_of(node), end_of(node, self.text), json.dumps(value))

    def append(self, path: FieldPath, value: object) -> None:
        self.set((*path, len(self.items(*path))), value)

    def remove(self, path: FieldPath) -> None:
        if self.get(*path) is None:
            return
        *_, parent, node = self._trail(path)
        entries = [entry if isinstance(entry, tuple) else (entry, entry) for entry in parent.value]
        index = next(index for index, entry in enumerate(entries) if entry[1] is node)
        if len(self.get(*path[:-1])) == 1:
            self.set(path[:-1], [] if isinstance(path[-1], int) else {})
        elif len(entries) == 1:  # A merge key brings it in.
            self._splice(start_of(parent), end_of(parent, self.text), "{}")
        elif index + 1 < len(entries):
            self._splice(start_of(entries[index][0]), start_of(entries[index + 1][0]), "")
        else:
            end = end_of(node, self.text)
            end = end if parent.flow_style else self._line_end(end)
            self._splice(end_of(entries[index - 1][1], self.text), end, "")
        if isinstance(path[-1], str):
            self.remove(path)  # It may have hidden a merged one.

    def _line_end(self, position: int) -> int:
        return (self.text + "\n").index("\n", position)

    def _splice(self, start: int, end: int, text: str) -> None:
        self.text, self._tree = self.text[:start] + text + self.text[end:], None
        self.work += len(self.text)
        if self.work > _MOST_WORK:
            raise Unreadable("it is too long for so many edits; move its scripts into an image")

    def _extend(self, node: yaml.CollectionNode, entry: str) -> None:
        end = end_of(node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1], self.text)
        if node.flow_style:
            self._splice(end, end, f", {entry}")
            return
        if isinstance(node, yaml.MappingNode):
            lead = " " * node.value[0][0].start_mark.column
        else:
            dash = self.text.rindex("-", 0, start_of(node.value[0]))
            lead = " " * (dash - self.text.rfind("\n", 0, dash) - 1) + "- "
        line_end = self._line_end(end)
        self._splice(line_end, line_end, f"\n{lead}{entry}")

    def _trail(self, path: FieldPath) -> list[Any]:
        """The nodes from the root along the path, as far as they exist."""
        trail = [self._root()]
        if "*" in self.text and next(aliased_nodes(trail[0], set()), None):
            self._write_out_aliases()
            trail = [self._root()]
        for key in path:
            if (found := child(trail[-1], key)) is None:
                break
            trail[-1:] = found
        return trail

    def _root(self) -> Any:
        """Empty documents may stand around it."""
        try:
            documents = yaml.compose_all(self.text, Loader=yaml.CSafeLoader)
            return next(node for node in documents if isinstance(node, yaml.MappingNode))
        except yaml.YAMLError:
            raise Unreadable("it is JSON that is not also YAML") from None

    def _write_out_aliases(self) -> None:
        """Or a size that is meant for one role would reach another."""
        aliases = [one for one in anchors_and_aliases(self.text) if isinstance(one.token, yaml.AliasToken)]
        meaning, starts = self.get(), {start_of(alias.token) for alias in aliases}
        # A block can be copied only into a block.
        for found in reversed(list(_MERGED_LIST.finditer(self.text))):
            if self.text.index("*", found.start()) in starts:
                items = (f"\n{' ' * len(found[1])}- {name}" for name in re.findall(r"[^\s,]+", found[2]))
                self._splice(found.end(1), found.end(), "<<:" + "".join(items))
        for token in (alias.token for alias in aliases):
            self.work += 2 * len(self.text)  # It is scanned and compared too.
            try:
                self._write_out_first_alias()
                if self.get() != meaning:
                    raise Unreadable("a copy would mean something else; write the alias out")
            except Unreadable as error:
                raise Unreadable(f"at the alias *{token.value}, {error}", token.start_mark.line + 1) from None

    def _write_out_first_alias(self) -> None:
        """As a copy of its anchor's own lines, in which each placeholder means what it meant."""
        spots, target = list(anchors_and_aliases(self.text)), next(aliased_nodes(self._root(), set()))
        alias = next(one for one in spots if isinstance(one.token, yaml.AliasToken))
        start, end = start_of(target), end_of(target, self.text)
        anchors = [one for one in spots if start <= start_of(one.token) < end]
        is_flow = getattr(target, "flow_style", None)
        if alias.in_flow != anchors[0].in_flow and not is_flow:
            self._splice(start_of(alias.token), alias.token.end_mark.index, self._on_one_line(target))
            return
        copy = self.text[start:end]
        for token in (one.token for one in reversed(anchors)):
            copy = copy[: start_of(token) - start] + copy[token.end_mark.index - start :].lstrip(" ")
        # A list may stand at the indentation of its key, but not at that of a dash.
        shift = alias.indent - anchors[0].indent + 2 * (alias.after_dash and isinstance(target.value, list))
        if shift and any("\n" in self._fill(word) for word in self._word.findall(copy)):
            raise Unreadable("a value of several lines would be indented anew; write the alias out")
        copy = re.sub(rf"\n {{0,{max(-shift, 0)}}}(?=[^\r\n])", "\n" + " " * shift, copy)
        end = alias.token.end_mark.index
        if "\n" in copy and not is_flow and not alias.in_flow:
            # What follows on its line would become part of a script.
            comment = self.text[end : self._line_end(end)].strip()
            copy += f"\n{' ' * alias.indent}{comment}\n" if comment else "\n"
            end = self._line_end(end) + 1
        self._splice(start_of(alias.token), end, copy)

    def _on_one_line(self, node: yaml.Node) -> str:
        if isinstance(node, yaml.MappingNode):
            return "{" + ", ".join(": ".join(map(self._on_one_line, pair)) for pair in node.value) + "}"
        if isinstance(node, yaml.SequenceNode):
            return "[" + ", ".join(map(self._on_one_line, node.value)) + "]"
        text: str = node.value
        style, has_placeholder = getattr(node, "style", None), self._word.search(text)
        if not style and text == "<<":
            return text
        if has_placeholder and style == "'" and "\n" not in text:
            return "'" + text.replace("'", "''") + "'"
        if has_placeholder and style != '"':
            raise Unreadable("a placeholder would move into or out of [] or {}; put it in quotes")
        return json.dumps(text if style else as_kubernetes_reads(text), ensure_ascii=False)


def _not_written_out(path: FieldPath) -> Unreadable:
    return Unreadable(f"{spell_path(path)} is a placeholder or of the wrong type, and must be written out")
