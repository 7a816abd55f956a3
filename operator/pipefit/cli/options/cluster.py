"""What the commands that need a cluster share: kubectl's flags, the connection, and choosing runs."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Annotated

import durationpy
import typer

from pipefit.api.problems import quote
from pipefit.cli.options.completion import complete_run
from pipefit.cli.options.flags import flag
from pipefit.cli.terminal import Failure, warn
from pipefit.client.client import Client
from pipefit.client.errors import ClusterWarning
from pipefit.client.finding import split_kind
from pipefit.results.stored.run import Run
from pipefit.results.stored.starters import Starter

Selector = Annotated[
    str | None, flag("-l --selector", "SELECTOR", "The runs with these labels, as in sweep=a.")
]
AllNamespaces = Annotated[bool, flag("-A --all-namespaces", None, "Look in every namespace.")]
Attempt = Annotated[
    int | None, flag("--attempt", "N", "That attempt, if it is left. Default: the latest.", min=1)
]
RunName = Annotated[str, typer.Argument(metavar="RUN", help="The run's name.", autocompletion=complete_run)]
RunNames = Annotated[
    list[str] | None, typer.Argument(metavar="RUN", help="The runs' names.", autocompletion=complete_run)
]

_NAME_HELP = "A run's name, or that of a sweep, a schedule or a template. KIND/NAME says which."
Name = Annotated[str, typer.Argument(metavar="NAME", help=_NAME_HELP, autocompletion=complete_run)]
Names = Annotated[
    list[str] | None, typer.Argument(metavar="NAME", help=_NAME_HELP, autocompletion=complete_run)
]


def _seconds(text: str) -> float:
    """As kubectl's, but a last number needs no unit: 90 and 1m30 are both 90s."""
    with suppress(ValueError):
        if not text.startswith("-"):
            return durationpy.from_str(f"{text}s" if text[-1:].isdigit() else text).total_seconds()
    raise typer.BadParameter(f"{quote(text)} is not a duration; write it like 90s, 5m or 1h30m")


Timeout = Annotated[
    float | None, flag("--timeout", "DURATION", "As --wait, but give up after 90s or 1h30m.", parser=_seconds)
]


def _start(text: str) -> datetime:
    with suppress(ValueError):
        if "-" in text:
            return datetime.fromisoformat(text).astimezone(UTC)
    # A bare number is refused: whoever writes 7 hardly means seconds.
    with suppress(typer.BadParameter, OverflowError):
        if text[-1:].isalpha():
            return datetime.now(UTC) - timedelta(seconds=_seconds(text))
    raise typer.BadParameter(
        f"{quote(text)} is not a duration or a date; write it like 12h, 7d or 2026-03-01"
    )


Since = Annotated[
    datetime | None,
    flag("--since", "WHEN", "Leave out attempts that ended before: 12h, 7d or 2026-03-01.", parser=_start),
]


@dataclass(frozen=True)
class Target:
    namespace: Annotated[str | None, flag("-n --namespace", "NAME", "Default: that of the context.")] = None
    context: Annotated[str | None, flag("--context", "NAME", "The kubeconfig's context to use.")] = None
    kubeconfig: Annotated[
        str | None, flag("--kubeconfig", "FILE", "Default: $KUBECONFIG or ~/.kube/config.")
    ] = None

    @contextmanager
    def connect(self) -> Iterator[Client]:
        """Meanwhile, each different warning of the client or the API server is one line on stderr."""
        warn_once = cache(warn)
        with warnings.catch_warnings(action="always", category=ClusterWarning):
            warnings.showwarning = lambda message, *_, **__: warn_once(str(message))
            with Client(**vars(self)) as client:
                yield client


def distinct_names(
    names: Sequence[str] | None, selector: str | None, all_namespaces: bool = False
) -> list[str]:
    """Each object once, however it is spelled. Names exclude a selection."""
    if names and (selector is not None or all_namespaces):
        raise Failure("give either the runs' names, or -l and -A to select them, not both")
    distinct: dict[tuple[str, str], str] = {}
    for text in names or ():
        kind, name = split_kind(text)
        distinct.setdefault((kind or Run.kind, name), text)
    return [*distinct.values()]


def choose(client: Client, names: Sequence[str] | None, selector: str | None) -> Sequence[Run | Starter]:
    """As `choose_runs`, but a name may be of any kind. All are looked up before anything is done to one."""
    named = distinct_names(names, selector)
    return [*map(client.find, named)] if named else choose_runs(client, None, selector)


def choose_runs(
    client: Client, names: Sequence[str] | None, selector: str | None, all_namespaces: bool = False
) -> list[Run]:
    """A sweep or a schedule stands for its runs.

    An empty selector is refused: an unset shell variable must not mean every run.
    """
    if named := distinct_names(names, selector, all_namespaces):
        return [run for name in named for run in client.runs_of(name)]
    if not (selector or "").strip():
        raise Failure("name a run, or select runs by label with -l; `pipefit list` shows those there are")
    if runs := client.list(selector, all_namespaces=all_namespaces):
        return runs
    where = "any namespace" if all_namespaces else f"namespace {client.namespace}"
    raise Failure(f"no run in {where} matches -l {quote(selector)}")
