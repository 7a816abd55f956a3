"""The entry point, and the one place where an exception becomes a message and an exit status.

Only the subcommand that was asked for is imported: `render` runs in editors and hooks, and must not
wait for Kopf or the Kubernetes client to load.
"""

import atexit
import gc
import importlib
import os
import shlex
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from pipefit.api.problems import Refusal
from pipefit.cli.options.flags import with_groups
from pipefit.cli.terminal import Failure, note

COMMANDS = {
    "new": "Print a run, a template, a schedule or a sweep for a pipeline.",
    "render": "Print what the operator would submit.",
    "validate": "Report every problem in manifests, with file and line.",
    "submit": "Run a pipeline on the cluster.",
    "sweep": "Run a pipeline for each combination of parameters and sizes.",
    "backfill": "Run a schedule's past times.",
    "list": "List runs.",
    "get": "Show a run and its steps, or a sweep, a schedule or a template.",
    "outputs": "Print a run's outputs and metrics.",
    "usage": "Show what runs asked for, used and wasted.",
    "suggest": "Suggest sizes to commit, from what steps have used.",
    "logs": "Print the logs of a run's steps.",
    "suspend": "Start no further steps of a run, or runs of a schedule or a sweep.",
    "resume": "Let a suspended run, schedule or sweep go on.",
    "cancel": "Stop a run or a sweep.",
    "delete": "Delete runs, schedules, sweeps or templates.",
    "retry": "Carry a failed run on, keeping its finished steps.",
    "resize": "Change a run's sizes, keeping its finished steps.",
    "rerun": "Run again from the beginning, with other sizes or parameters if given.",
    "doctor": "Check what works on a cluster, and say what to do about the rest.",
    "operator": "Run the controller.",
    "sandbox": "Start a throwaway local control plane with the operator on it.",
}
_LEADING_OPTIONS = ("-n", "--namespace", "--context", "--kubeconfig")


def load_command(name: str) -> Any:
    single = typer.Typer(add_completion=False, rich_markup_mode=None)
    single.command(name)(with_groups(importlib.import_module(f"pipefit.cli.commands.{name}").command))
    return typer.main.get_command(single)


class _LazyGroup(TyperGroup):
    """Lists the subcommands from the table above, and loads one when it is named."""

    def __init__(self, **settings: Any) -> None:
        listed = {name: TyperCommand(name, help=text, short_help=text) for name, text in COMMANDS.items()}
        settings["commands"] = listed
        super().__init__(**settings)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if (name := args[0]) in COMMANDS:
            self.add_command(load_command(name))
        return super().resolve_command(ctx, args)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"pipefit {version('pipefit')}")
        raise typer.Exit


app = typer.Typer(
    cls=_LazyGroup,
    no_args_is_help=True,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Run a compiled Argo or Kubeflow pipeline with the CPU, memory and GPUs that this run needs."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Always ends in SystemExit: 0 for success, 2 with a usage message, 1 for any other failure."""
    # Parsed JSON has no cycles, and at Python's default the collector takes a third of a long listing.
    gc.set_threshold(100_000)
    # Or Python would collect every class and model once more as it exits.
    atexit.register(gc.freeze)
    as_plugin = Path(sys.argv[0]).stem == "kubectl-pipefit"
    try:
        try:
            typer.main.get_command(app).main(
                _command_first(list(sys.argv[1:] if arguments is None else arguments)),
                prog_name="kubectl pipefit" if as_plugin else "pipefit",
                complete_var="_PIPEFIT_COMPLETE",
            )
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain when it flushes again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        if os.environ.get("PIPEFIT_TRACEBACK"):
            raise
        for line in _explain(error):
            note(f"error: {line}")
    sys.exit(1)


def complete_for_kubectl() -> None:
    """`kubectl_complete-pipefit`: kubectl passes the words typed, and reads candidates and a directive."""
    words = ["pipefit", *(sys.argv[1:] or [""])]
    os.environ.update(
        _PIPEFIT_COMPLETE="complete_bash", COMP_WORDS=shlex.join(words), COMP_CWORD=str(len(words) - 1)
    )
    with suppress(SystemExit):
        main([])
    print(":0")  # Where there are no candidates, the shell offers files.


def _command_first(arguments: list[str]) -> list[str]:
    """kubectl's users type `-n team list` as readily as `list -n team`."""
    end = 0
    while end < len(arguments) and arguments[end].startswith(_LEADING_OPTIONS):
        end += 2 if arguments[end] in _LEADING_OPTIONS else 1
    return [*arguments[end : end + 1], *arguments[:end], *arguments[end + 1 :]]


def _explain(error: Exception) -> list[str]:
    if isinstance(error, Refusal):
        return [str(problem) for problem in error.problems]
    if isinstance(error, Failure):
        return [str(line) for line in error.args]
    if isinstance(error, OSError) and error.strerror:
        return [f"{error.filename}: {error.strerror}" if error.filename else error.strerror]
    # The package's own exceptions are worded for users. Naming their classes here would import them all.
    if isinstance(error, OSError) or type(error).__module__.startswith("pipefit."):
        return [str(error)]
    return [
        f"unexpected {type(error).__name__}: {error}; "
        "please report this, with what it prints when PIPEFIT_TRACEBACK=1 is set"
    ]
