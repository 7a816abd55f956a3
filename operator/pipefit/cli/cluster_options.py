"""What the commands that need a cluster share: kubectl's flags, the connection, and choosing runs."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated

import typer

from pipefit.api.problems import quote
from pipefit.cli.completion import complete_run
from pipefit.cli.terminal import Failure, warn
from pipefit.client.client import Client
from pipefit.client.errors import ClusterWarning
from pipefit.client.run import Run

Namespace = Annotated[
    str | None, typer.Option("-n", "--namespace", metavar="NAME", help="Default: that of the context.")
]
Context = Annotated[
    str | None, typer.Option("--context", metavar="NAME", help="The kubeconfig's context to use.")
]
Kubeconfig = Annotated[
    str | None, typer.Option("--kubeconfig", metavar="FILE", help="Default: $KUBECONFIG or ~/.kube/config.")
]
Selector = Annotated[
    str | None,
    typer.Option("-l", "--selector", metavar="SELECTOR", help="The runs with these labels, as in sweep=a."),
]
AllNamespaces = Annotated[bool, typer.Option("-A", "--all-namespaces", help="Look in every namespace.")]
Wait = Annotated[
    bool, typer.Option("-w", "--wait", help="Show progress until the run ends, and exit with its result.")
]
RunName = Annotated[str, typer.Argument(metavar="RUN", help="The run's name.", autocompletion=complete_run)]
RunNames = Annotated[
    list[str] | None, typer.Argument(metavar="RUN", help="The runs' names.", autocompletion=complete_run)
]

_KIND_PREFIX = re.compile(r"^(szr|sizedruns?)(\.[\w.]+)?/", re.IGNORECASE)
_DURATION = re.compile(r"(?:(\d+)h)?(?:(\d+)m)?(?:(\d+(?:\.\d+)?)s?)?", re.ASCII)


def _seconds(text: str) -> float:
    if not text or not (match := _DURATION.fullmatch(text)):
        raise typer.BadParameter(f"{quote(text)} is not a duration; write it like 90s, 5m or 1h30m")
    hours, minutes, seconds = (float(part or 0) for part in match.groups())
    return hours * 3600 + minutes * 60 + seconds


Timeout = Annotated[
    float | None,
    typer.Option(
        "--timeout", metavar="DURATION", parser=_seconds, help="As --wait, but give up after 90s or 1h30m."
    ),
]


@contextmanager
def connect(namespace: str | None, context: str | None, kubeconfig: str | None) -> Iterator[Client]:
    """While it is open, each different warning of the client or the API server is one line on stderr."""
    shown: set[str] = set()

    def show(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            warn(str(message))

    with warnings.catch_warnings():
        warnings.simplefilter("always", ClusterWarning)
        warnings.showwarning = show
        with Client(namespace, kubeconfig=kubeconfig, context=context) as client:
            yield client


def run_name(argument: str) -> str:
    """`kubectl get szr -o name` prints `sizedrun.pipefit.dev/taxi`."""
    return _KIND_PREFIX.sub("", argument)


def choose_runs(
    client: Client, names: Sequence[str] | None, selector: str | None, all_namespaces: bool = False
) -> list[Run]:
    """At least one. An empty selector is refused: an unset shell variable must not mean every run."""
    if names and (selector is not None or all_namespaces):
        raise Failure("give either the runs' names, or -l and -A to select them, not both")
    if names:
        return [client.get(name) for name in dict.fromkeys(map(run_name, names))]
    if not (selector or "").strip():
        raise Failure("name a run, or select runs by label with -l; `pipefit list` shows those there are")
    if runs := client.list(selector, all_namespaces=all_namespaces):
        return runs
    where = "any namespace" if all_namespaces else f"namespace {client.namespace}"
    raise Failure(f"no run in {where} matches -l {quote(selector)}")
