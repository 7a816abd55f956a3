"""`--wait`: a run's progress on standard error, and its result as the exit status.

A terminal gets the tree of `pipefit get`, redrawn in place. Anything else gets a line for each change.
"""

import sys
import warnings
from collections.abc import Iterable

import typer
from rich.console import Console, RenderableType
from rich.live import Live

from pipefit.api.reasons import Phase, Reason
from pipefit.cli.output.console import console_on
from pipefit.cli.output.run_view import growth_advice, print_run, step_remarks, view
from pipefit.cli.terminal import Failure, note, warn
from pipefit.client.client import Client
from pipefit.client.errors import ClusterWarning
from pipefit.client.watching import once_observed
from pipefit.results.stored.run import Run
from pipefit.results.stored.starters import Starter

_VERDICT_SECONDS = 3
_ON_ITS_WAY = (Reason.SUBMITTING, Reason.SUSPENDED)


def wait_for_result(client: Client, run: Run, timeout: float | None) -> None:
    """Returns only if the run succeeds."""
    console = console_on(sys.stderr)
    states = client.watch(run, timeout)
    try:
        run = _redraw(run, states, console) if console.is_interactive else _narrate(run, states)
    except KeyboardInterrupt:
        note(f"run {run.name} goes on; `pipefit cancel {run.name} -n {run.namespace}` stops it")
        raise typer.Exit(130) from None
    if not run.succeeded:
        raise Failure(f"run {run.name}: {run.state}")


def tell_verdict(client: Client, run: Run) -> None:
    """What the operator makes of a new or edited run, if it says so at once."""
    if seen := once_observed(client.cluster, run, _VERDICT_SECONDS):
        for caution in seen.cautions():
            warnings.warn(caution, ClusterWarning, stacklevel=1)
        if seen.phase == Phase.REJECTED or (seen.phase == Phase.PENDING and seen.reason not in _ON_ITS_WAY):
            warn(f"run {seen.name} has not started: {seen.state}")


def follow_starter(client: Client, starter: Starter, wait: bool, timeout: float | None) -> None:
    """For a sweep or a backfill. With `wait` it returns only if that succeeds."""
    if not wait:
        seen = once_observed(client.cluster, starter, _VERDICT_SECONDS)
        if seen and seen.reason not in (Reason.RUNNING, Reason.SCHEDULED, Reason.COMPLETED):
            warn(f"{seen.noun} {seen.name}: {seen.state}")
        return
    told = ""
    try:
        for starter in client.watch(starter, timeout):  # noqa: B020
            if starter.state != told and starter.observed and (starter.succeeded or not starter.finished):
                note(f"{starter.noun} {starter.name}: {(told := starter.state)}")
    except KeyboardInterrupt:
        stop = f"pipefit suspend {starter.noun}/{starter.name} -n {starter.namespace}"
        note(f"{starter.noun} {starter.name} goes on; `{stop}` holds it")
        raise typer.Exit(130) from None
    if not starter.succeeded:
        raise Failure(f"{starter.noun} {starter.name}: {starter.state}")


def _redraw(run: Run, states: Iterable[Run], console: Console) -> Run:
    def screen() -> RenderableType:
        steps = run.steps if run.current else []
        if len(steps) > console.height // 2:
            steps = [step for step in steps if step.phase not in ("Succeeded", "Skipped")][: console.height]
        return view(run, steps, console)

    with Live(console=console, get_renderable=screen, refresh_per_second=2, transient=True):
        for state in states:
            run = state
    print_run(run, sys.stderr)
    return run


def _narrate(run: Run, states: Iterable[Run]) -> Run:
    told: dict[str, str] = {}
    for run in states:
        for caution in run.cautions():
            warnings.warn(caution, ClusterWarning, stacklevel=1)
        if not run.current:
            continue  # Its steps are still those of the attempt before.
        news = {
            f"step {step.name}": ": ".join(filter(None, (step.phase, step_remarks(step))))
            for step in run.steps
        }
        # The steps tell of ordinary progress, and the caller of a failure.
        if run.reason != "Running" and (run.succeeded or not run.finished):
            news[f"run {run.name}"] = run.state
        for subject, state in news.items():
            if told.get(subject) != state:
                note(f"{subject}: {state}")
        told |= news
    for line in growth_advice(run):
        note(line)
    return run
