"""Rich's console, set up for a terminal or a pipe."""

from typing import TextIO

from rich.console import Console, RenderableType

_UNWRAPPED = 100_000


def console_on(stream: TextIO) -> Console:
    """A pipe gets no colour even under FORCE_COLOR, which CI systems set for every program."""
    is_terminal = stream.isatty()
    width = None if is_terminal else _UNWRAPPED
    return Console(file=stream, force_terminal=is_terminal, width=width, markup=False, highlight=False)


def print_trimmed(console: Console, content: RenderableType) -> None:
    """Rich pads every line of a table to its full width."""
    with console.capture() as captured:
        console.print(content)
    print(*(line.rstrip() for line in captured.get().splitlines()), sep="\n", file=console.file)
