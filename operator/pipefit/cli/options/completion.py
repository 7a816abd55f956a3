"""Completes the names of runs and steps from the cluster, for the shells and for kubectl.

A Tab must never hang or print an error, so the cluster gets two seconds and any failure completes nothing.
"""

import re
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from pipefit.client.client import Client

_PATIENCE_SECONDS = 2
# Shells evaluate what they are offered, and a step's name comes from the pipeline and its data.
_HARMLESS = re.compile(r"[\w./-]+", re.ASCII)


def complete_run(ctx: typer.Context, incomplete: str) -> list[str]:
    def runs(client: "Client") -> Iterable[str]:
        listed = client.cluster.items(client.cluster.path("SizedRun"), metadata_only=True)
        return (item["metadata"]["name"] for item in listed)

    return _ask(ctx, incomplete, runs)


def complete_step(ctx: typer.Context, incomplete: str) -> list[str]:
    from pipefit.results.step_names import without_items

    def steps(client: "Client") -> Iterable[str]:
        return (without_items(step.name) for step in client.get(ctx.params["name"]).steps)

    return _ask(ctx, incomplete, steps) if ctx.params.get("name") else []


def _ask(ctx: typer.Context, incomplete: str, names: Callable[["Client"], Iterable[str]]) -> list[str]:
    from pipefit.api.problems import Refusal
    from pipefit.client.client import Client
    from pipefit.client.errors import ClusterError

    login = {flag: ctx.params.get(flag) for flag in ("namespace", "kubeconfig", "context")}
    with (
        warnings.catch_warnings(action="ignore"),
        suppress(ClusterError, Refusal),
        Client(**login, request_timeout=_PATIENCE_SECONDS) as client,
    ):
        found = dict.fromkeys(names(client))
        return [name for name in found if name.startswith(incomplete) and _HARMLESS.fullmatch(name)]
    return []
