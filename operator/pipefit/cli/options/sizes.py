"""The pipeline, its sizes and its parameters, as arguments that several commands share.

They only spell out a part of a spec. Its values are checked where a manifest's are, in the same words.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import typer

from pipefit.api.model import Json
from pipefit.api.problems import quote, suggest
from pipefit.cli.options.flags import flag
from pipefit.cli.terminal import Failure
from pipefit.sizing.fit.facts import parse_executor_resources

PIPELINE_HELP = "A compiled pipeline, - for standard input, or FILE.py[:FUNCTION] to compile."
PipelineFile = Annotated[str, typer.Argument(metavar="PIPELINE", help=PIPELINE_HELP)]
Entrypoint = Annotated[str | None, flag("--entrypoint", "TEMPLATE", "The Argo template to start from.")]
Queue = Annotated[str | None, flag("--queue", "NAME", "A LocalQueue of Kueue for the steps' pods.")]
Account = Annotated[str | None, flag("--service-account", "NAME", "The service account of the steps' pods.")]

_STEP_HELP = "The size of one step, such as train:cpu=16,limits.memory=32G or train:memory=auto. Repeatable."
_COUNTS = ("cpu", "gpu", "replicas", "preemptionRetries", "fallbackAfterSeconds")
_FIELDS = (*_COUNTS, "memory", "gpuResource", "sharedMemory", "profile", "inheritPlacement")
_MAP_FIELDS = ("requests", "limits", "nodeSelector", "oomRetry")
# `.1`, or `[0]` as messages spell the same entry.
_POSITION = r"(?:\.(?P<from_one>[1-9][0-9]?)|\[(?P<from_zero>[0-9][0-9]?)\])"
_SPELLINGS = (
    *_FIELDS,
    *("requests.cpu", "limits.memory", "nodeSelector.LABEL"),
    *("oomRetry.maxMemory", "oomRetry.inPlace", "fallback.1.gpu"),
    *("byInput.1.memory", "byInput.1.match.INPUT"),
)


@dataclass(frozen=True)
class SizesAlone:
    cpu: Annotated[str | None, flag("--cpu", "CPU", "CPUs for every step: 16, 0.5, 500m or auto.")] = None
    memory: Annotated[
        str | None, flag("--memory", "MEMORY", "Memory for every step: 32G, 1.5Gi or auto.")
    ] = None
    gpu: Annotated[
        str | None, flag("--gpu", "COUNT", "GPUs for the steps that use one, or else for every step.")
    ] = None
    profile: Annotated[str | None, flag("--profile", "NAME", "A SizeProfile for every step.")] = None
    steps: Annotated[list[str] | None, flag("--step", "STEP:FIELD=VALUE,...", _STEP_HELP)] = None

    def spec(self, **others: object) -> Json:
        """Those of `resources`, `steps` and the other fields that were given."""
        run_wide = {"profile": self.profile, "cpu": self.cpu, "memory": self.memory, "gpu": self.gpu}
        spec = {
            "resources": {field: _value(field, text) for field, text in run_wide.items() if text is not None},
            "steps": step_sizes(self.steps or ()),
        }
        given = {field: value for field, value in others.items() if value is not None}
        return {field: value for field, value in spec.items() if value} | given


@dataclass(frozen=True)
class Sizes(SizesAlone):
    parameters: Annotated[
        list[str] | None, flag("-p --parameter", "NAME=VALUE", "A pipeline parameter. Repeatable.")
    ] = None

    def spec(self, **others: object) -> Json:
        # A value stays text, so 1.10 and 007 arrive as typed. A pipeline that declares types converts it.
        parameters = named_values(self.parameters or (), "-p", "epochs=10")
        return ({"parameters": parameters} if parameters else {}) | super().spec(**others)


def executor_from(option: str | None) -> Json | None:
    try:
        return parse_executor_resources(option)
    except ValueError as error:
        raise Failure(f"--executor-resources: {error}") from error


def named_values(options: Sequence[str], given_as: str, example: str) -> Json:
    values: Json = {}
    for option in options:
        name, equals, value = option.partition("=")
        if not name or not equals:
            raise Failure(f"{given_as} {quote(option)} is not NAME=VALUE; write it like {given_as} {example}")
        _set_once(values, name, value, given_as)
    return values


def step_sizes(options: Sequence[str], given_as: str = "--step") -> Json:
    steps: Json = {}
    for option in options:
        # A display name may hold a colon, and no field's name does.
        name = option.partition("=")[0].rpartition(":")[0]
        settings = [setting.partition("=") for setting in option[len(name) + 1 :].split(",")]
        if not name or not all(field.strip() and equals for field, equals, _ in settings):
            raise Failure(
                f"{given_as} {quote(option)} is not STEP:FIELD=VALUE,...; "
                f"write it like {given_as} train:cpu=16,gpu=1"
            )
        for field, _, text in settings:
            _set_field(steps.setdefault(name, {}), field.strip(), text.strip(), f"{given_as} {quote(name)}")
    return steps


def _set_field(size: Json, field: str, text: str, option: str) -> None:
    group, _, key = field.partition(".")
    if field in _FIELDS:
        _set_once(size, field, _value(field, text), option)
    elif group in _MAP_FIELDS and key:
        _set_once(size.setdefault(group, {}), key, _value(field, text), option)
    elif found := re.fullmatch(rf"fallback{_POSITION}\.(?P<field>.+)", field):
        entries, index = size.setdefault("fallback", []), _index(found)
        if index > (count := len(entries)):
            first = f"fallback.{count + 1}" if found["from_one"] else f"fallback[{count}]"
            raise Failure(f"{option}: {quote(field)} comes too early; give {first} first")
        entries += [{}] * (index + 1 - count)
        _set_field(entries[index], found["field"], text, option)
    elif found := re.fullmatch(rf"byInput{_POSITION}\.(?P<match>match\.)?(?P<field>.+)", field):
        # The cases before it may be the run's own, which an empty entry leaves as they are.
        cases, index = size.setdefault("byInput", []), _index(found)
        cases += [{} for _ in range(index + 1 - len(cases))]
        if found["match"]:
            _set_once(cases[index].setdefault("match", {}), found["field"], text, option)
        else:
            _set_field(cases[index], found["field"], text, option)
    else:
        raise Failure(f"{option}: {quote(field)} is not a field of a size; {suggest(field, _SPELLINGS)}")


def _index(found: re.Match[str]) -> int:
    return int(found["from_one"]) - 1 if found["from_one"] else int(found["from_zero"])


def _value(field: str, text: str) -> str | int | float:
    """A number or a truth value where the manifest would have one: the CRD takes no text for those."""
    if field in ("oomRetry.inPlace", "inheritPlacement"):
        return {"true": True, "false": False}.get(text.lower(), text)
    if field == "oomRetry.factor" and text.isascii() and text.replace(".", "", 1).isdigit():
        return float(text)
    is_count = field in _COUNTS and text.isascii() and text.isdigit() and len(text) < 10
    return int(text) if is_count else text


def _set_once(target: Json, key: str, value: object, option: str) -> None:
    if target.setdefault(key, value) != value:
        raise Failure(f"{option}: {quote(key)} is both {quote(target[key])} and {quote(value)}; keep one")
