"""Declaring flags, alone and in groups."""

from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from inspect import Signature, signature
from typing import Annotated, Any

import typer

_FILES_HELP = "Files or folders with runs, profiles and pipelines, or - for standard input."
Files = Annotated[list[str], typer.Argument(metavar="FILE", help=_FILES_HELP)]


def flag(names: str, metavar: str | None, text: str, **options: Any) -> Any:
    return typer.Option(*names.split(), metavar=metavar, help=text, **options)


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Typer has no groups of flags. Here a parameter whose type is a dataclass stands for all its fields."""
    own = signature(command).parameters.values()
    groups = {p.name: signature(p.annotation).parameters for p in own if bool(is_dataclass(p.annotation))}

    @wraps(command)
    def call(**given: object) -> None:
        for group in (p for p in own if p.name in groups):
            given[group.name] = group.annotation(*map(given.pop, groups[group.name]))
        command(**given)

    flat = (each for p in own for each in groups.get(p.name, {p.name: p}).values())
    vars(call)["__signature__"] = Signature([p.replace(kind=p.KEYWORD_ONLY) for p in flat])
    return call
