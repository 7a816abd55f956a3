"""Tables whose cells are text that was not written as Markdown."""

import re
from collections.abc import Iterable, Sequence


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (header, ["---"] * len(header), *rows)
    return "".join(f"| {' | '.join(cell.replace('|', '&#124;') for cell in line)} |\n" for line in lines)


def plain(text: str) -> str:
    """Outside of backticks, nothing in it is read as emphasis, a link or a tag."""
    parts = " ".join(text.split()).split("`")
    parts[::2] = (re.sub(r"[*_\[\]]", r"\\\g<0>", part).replace("<", "&lt;") for part in parts[::2])
    return "`".join(parts)
