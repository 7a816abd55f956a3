"""The one reader and writer of YAML, of which JSON is taken to be a spelling.

What is read means what it means to kubectl. What is written means the same to kubectl and to PyYAML.
"""

import re
import unicodedata
from collections.abc import Sequence

import yaml

from pipefit.api.model import Json
from pipefit.documents.json_tree import parse_json
from pipefit.documents.limits import MAX_BYTES, TOO_LARGE, Budget, Unreadable
from pipefit.documents.scalars import Dialect, as_kubernetes_reads, needs_quotes
from pipefit.documents.yaml_tree import Document, parse_yaml

# Files joined with `cat` keep their byte order marks, and DOS tools end a file with Ctrl-Z.
_MARKS = re.compile(r"^\ufeff+|\x1a\Z", re.MULTILINE)
# Controls, formats such as U+202E, which turns text round, and what YAML takes for a line break.
_ESCAPED_CATEGORIES = ("Cc", "Cf", "Zl", "Zp")
_NO_FOLDING = 2**30


def load_yaml(text: str) -> object:
    """One document, or None if there is none. Raises Unreadable, a ValueError."""
    documents = load_documents(text)
    if len(documents) > 1:
        raise Unreadable("a second document starts here; keep one", documents[1].line)
    return documents[0].value if documents else None


def load_documents(
    text: str,
    *,
    budget: Budget | None = None,
    dialect: Dialect = as_kubernetes_reads,
    with_places: bool = False,
) -> list[Document]:
    """Every document that is not empty."""
    if len(text) > MAX_BYTES:
        raise Unreadable(TOO_LARGE)
    if "\ufeff" in text or text.endswith("\x1a"):
        text = _MARKS.sub("", text)
    budget = budget or Budget()
    documents = parse_json(text, budget, with_places=with_places)
    return documents or parse_yaml(text, budget, dialect, with_places=with_places)


def dump_yaml(documents: Sequence[Json]) -> str:
    """Keys stay in their order, and text of several lines is a `|` block."""
    text = yaml.dump_all(documents, Dumper=_Dumper, sort_keys=False, width=_NO_FOLDING, allow_unicode=True)
    # libyaml leaves most of them as they are. They stand in double quotes, where an escape means the same.
    return text.translate({ord(c): ascii(c)[1:-1] for c in _unprintable(text)})


def _unprintable(text: str) -> set[str]:
    beyond_ascii = () if text.isascii() else (c for c in set(text) if not c.isascii())
    return {c for c in beyond_ascii if unicodedata.category(c) in _ESCAPED_CATEGORIES}


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", str(text), _style(text))


_Dumper.add_representer(str, _Dumper.represent_text)
# For subclasses, such as a StrEnum.
_Dumper.add_multi_representer(str, _Dumper.represent_text)


def _style(text: str) -> str | None:
    if _unprintable(text):
        return '"'
    if "\n" in text:
        # libyaml writes a block that starts with a tab, but cannot read it back.
        return '"' if text.lstrip("\n").startswith("\t") else "|"
    return '"' if needs_quotes(text) else None
