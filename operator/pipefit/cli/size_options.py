"""`--cpu`, `--memory`, `--gpu`, `--step` and `-p`, which `new`, `submit` and `rerun` share.

They only spell out a part of a spec. Its values are checked where a manifest's are, in the same words.
"""

from collections.abc import Sequence
from typing import Annotated

import typer

from pipefit.api.model import Json
from pipefit.api.problems import quote, suggest
from pipefit.cli.terminal import Failure

Cpu = Annotated[
    str | None, typer.Option("--cpu", metavar="CPU", help="CPUs for every step: 16, 0.5 or 500m.")
]
Memory = Annotated[
    str | None, typer.Option("--memory", metavar="MEMORY", help="Memory for every step: 32G or 1.5Gi.")
]
Gpu = Annotated[
    str | None,
    typer.Option("--gpu", metavar="COUNT", help="GPUs for the steps that use one, or else for every step."),
]
Profile = Annotated[
    str | None, typer.Option("--profile", metavar="NAME", help="A SizeProfile for every step.")
]
Steps = Annotated[
    list[str] | None,
    typer.Option(
        "--step",
        metavar="STEP:FIELD=VALUE,...",
        help="The size of one step, such as train:cpu=16,gpu=1,limits.memory=32G. Repeatable.",
    ),
]
Parameters = Annotated[
    list[str] | None,
    typer.Option("-p", "--parameter", metavar="NAME=VALUE", help="A pipeline parameter. Repeatable."),
]

_FIELDS = ("cpu", "memory", "gpu", "gpuResource", "sharedMemory", "profile")
_MAP_FIELDS = ("requests", "limits", "nodeSelector", "oomRetry")
_SPELLINGS = (*_FIELDS, "requests.cpu", "limits.memory", "nodeSelector.LABEL", "oomRetry.maxMemory")


def spec_from_options(
    *,
    cpu: str | None = None,
    memory: str | None = None,
    gpu: str | None = None,
    profile: str | None = None,
    steps: Sequence[str] | None = None,
    parameters: Sequence[str] | None = None,
) -> Json:
    """Those of `parameters`, `resources` and `steps` that were given, as in a manifest."""
    run_wide = {"profile": profile, "cpu": cpu, "memory": memory, "gpu": gpu}
    spec = {
        # A value stays text, so 1.10 and 007 arrive as typed. A pipeline that declares types converts it.
        "parameters": named_values(parameters or (), "-p", "epochs=10"),
        "resources": {field: _value(field, text) for field, text in run_wide.items() if text is not None},
        "steps": _steps(steps or ()),
    }
    return {field: value for field, value in spec.items() if value}


def named_values(options: Sequence[str], flag: str, example: str) -> Json:
    values: Json = {}
    for option in options:
        name, equals, value = option.partition("=")
        if not name or not equals:
            raise Failure(f"{flag} {quote(option)} is not NAME=VALUE; write it like {flag} {example}")
        _set_once(values, name, value, flag)
    return values


def _steps(options: Sequence[str]) -> Json:
    steps: Json = {}
    for option in options:
        # A display name may hold a colon, and no field's name does.
        name = option.partition("=")[0].rpartition(":")[0]
        settings = [setting.partition("=") for setting in option[len(name) + 1 :].split(",")]
        if not name or not all(field.strip() and equals for field, equals, _ in settings):
            raise Failure(
                f"--step {quote(option)} is not STEP:FIELD=VALUE,...; write it like --step train:cpu=16,gpu=1"
            )
        for field, _, text in settings:
            _set_field(steps.setdefault(name, {}), field.strip(), text.strip(), f"--step {quote(name)}")
    return steps


def _set_field(size: Json, field: str, text: str, option: str) -> None:
    group, _, key = field.partition(".")
    if field in _FIELDS:
        _set_once(size, field, _value(field, text), option)
    elif group in _MAP_FIELDS and key:
        _set_once(size.setdefault(group, {}), key, _value(field, text), option)
    else:
        raise Failure(f"{option}: {quote(field)} is not a field of a size; {suggest(field, _SPELLINGS)}")


def _value(field: str, text: str) -> str | int | float:
    """A number where the manifest would have one: the CRD takes no text for a factor."""
    if field == "oomRetry.factor" and text.isascii() and text.replace(".", "", 1).isdigit():
        return float(text)
    is_count = field in ("cpu", "gpu") and text.isascii() and text.isdigit() and len(text) < 10
    return int(text) if is_count else text


def _set_once(target: Json, key: str, value: object, option: str) -> None:
    if target.setdefault(key, value) != value:
        raise Failure(f"{option}: {quote(key)} is both {quote(target[key])} and {quote(value)}; keep one")
