"""What the commands print, and how they fail.

Messages hold users' text, so they are written as plain lines and never pass through Rich's markup.
"""

import io
import json
import re
import sys
from collections.abc import Iterable, Sequence

from pipefit.api.model import Json


class Failure(Exception):
    """The command cannot go on. Each argument is one line for the user, naming the cause and the fix."""


def note(message: str) -> None:
    """One line on standard error."""
    print(printable(message), file=sys.stderr)


def warn(message: str) -> None:
    note(f"warning: {message}")


def printable(text: str) -> str:
    """On one line, and unable to move the cursor or set a colour."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else " " if c.isspace() else repr(c)[1:-1] for c in text)


def print_documents(documents: Sequence[Json], output: str = "yaml") -> None:
    """JSON has room for one document, so several go into a List, as kubectl does it."""
    if output == "json":
        listed = {"apiVersion": "v1", "kind": "List", "items": documents}
        whole = documents[0] if len(documents) == 1 else listed
        # `dumps` would first list every token, in many times the memory of the text.
        json.dump(whole, written := io.StringIO(), indent=2, ensure_ascii=False)
        text = written.getvalue() + "\n"
        # `json` escapes only the controls below the space. Others, such as U+009B, steer a terminal too.
        text = re.sub(r"[^\0-~]", lambda m: m[0] if m[0].isprintable() else json.dumps(m[0])[1:-1], text)
    else:
        from pipefit.documents.yaml_text import dump_yaml

        text = dump_yaml(documents)
    # A manifest is UTF-8 whatever the terminal's code page.
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode(errors="replace"))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Columns as kubectl prints them: never wrapped or cut, so that `grep` and `awk` work."""
    from rich.cells import cell_len

    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        print("   ".join(cells).rstrip())
