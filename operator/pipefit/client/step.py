"""One step of a run, for Python: a view of its entry in status.steps with lookups that explain a miss."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any, Generic, TypeVar

from pipefit.api.model import Json
from pipefit.api.problems import quote, suggest
from pipefit.api.step_status import StepResources, StepStatus
from pipefit.client.errors import UnknownName
from pipefit.results.step_names import split_name, with_indexes_only, without_items
from pipefit.sizing.largest import headline
from pipefit.sizing.sized_step import Resources

ValueT = TypeVar("ValueT")

SECTIONS = ("outputs", "metrics", "inputs", "artifacts", "properties")


class Values(dict[str, ValueT], Generic[ValueT]):
    """A dict that also knows KFP v1's `<step>-<output>` names, and lists its keys when one is missing."""

    def __init__(self, values: Mapping[str, ValueT], section: str, step: "Step") -> None:
        super().__init__(values)
        self._section = section
        self._step = step

    def stored_name(self, key: object) -> str | None:
        if super().__contains__(key) or not isinstance(key, str):
            return key if isinstance(key, str) else None
        prefixes = [
            f"{name}-" for name in (self._step.template, without_items(self._step.short_name)) if name
        ]
        spellings = (spelling for start in prefixes for spelling in (key.removeprefix(start), start + key))
        return next((spelling for spelling in spellings if dict.__contains__(self, spelling)), None)

    def __contains__(self, key: object) -> bool:
        return self.stored_name(key) is not None

    def get(self, key: str, default: Any = None) -> Any:
        return default if (name := self.stored_name(key)) is None else self[name]

    def __missing__(self, key: str) -> ValueT:
        if (name := self.stored_name(key)) is not None:
            return self[name]
        step = self._step
        message = f"step {quote(step.name)} has no {quote(key)} in its {self._section}; {choices(key, self)}"
        if self._section in step.truncated:
            message += "; some were left out to bound the run's status"
        elif step.phase != "Succeeded":
            message += f"; the step is {step.phase}"
        elif self._section == "outputs" and key in step.artifacts:
            message += "; it is an artifact, so name it in spec.capture to get its value"
        raise UnknownName(message)


class Step:
    def __init__(self, entry: Json) -> None:
        status = StepStatus.model_validate(entry)
        self._entry = entry
        self.name = status.name
        self.display_name = status.display_name
        self.template = status.template
        self.after = status.after
        self.phase = status.phase or "Pending"
        self.message = status.message or ""
        self.cached = bool(status.cached)
        self.start_time = parse_time(status.start_time)
        self.completion_time = parse_time(status.completion_time)
        self.pod_name = status.pod_name
        self.container = status.container or "main"
        self.resources = status.resources or StepResources()
        self.tries = status.tries or 1
        self.oom_kills = status.oom_kills
        self.truncated = status.truncated
        self.inputs = Values(status.inputs, "inputs", self)
        self.outputs = Values(status.outputs, "outputs", self)
        self.artifacts = Values(status.artifacts, "artifacts", self)
        self.properties = Values(status.properties, "properties", self)
        non_finite = {name: float(text) for name, text in status.non_finite_metrics.items()}
        self.metrics = Values(status.metrics | non_finite, "metrics", self)

    @property
    def short_name(self) -> str:
        """The last part of its path."""
        return split_name(self.name)[-1]

    @property
    def size(self) -> dict[str, str]:
        """Its `cpu`, `memory` and `gpu`, where it has them: the request, or else the limit."""
        return headline(Resources(self.resources.requests, self.resources.limits))

    @property
    def duration(self) -> timedelta | None:
        """From its first try's creation to its end, or to now. It includes waiting."""
        return None if self.phase == "Skipped" else elapsed(self.start_time, self.completion_time)

    def spellings(self) -> set[str]:
        """Every end of its path, with or without loop items, and its display and template names."""
        paths = (
            split_name(form) for form in (self.name, with_indexes_only(self.name), without_items(self.name))
        )
        ends = {"/".join(parts[start:]) for parts in paths for start in range(len(parts))}
        return ends | {name for name in (self.display_name, self.template) if name}

    def as_dict(self) -> Json:
        """Plain data under the field names of status.steps. The five maps are always there."""
        entry = {key: value for key, value in self._entry.items() if key != "nonFiniteMetrics"}
        return entry | {section: dict(getattr(self, section)) for section in SECTIONS}

    def __repr__(self) -> str:
        return f"<Step {self.name} {self.phase}>"


def choices(name: object, known: Iterable[str], most: int = 20) -> str:
    """Those that exist, after the nearest one if there is any."""
    names = list(dict.fromkeys(known))
    if not names:
        return "there are none"
    listed = ", ".join(map(quote, names[:most])) + (f" and {len(names) - most} more" if names[most:] else "")
    hint = suggest(str(name), names)
    return f"{hint} There are {listed}" if hint.endswith("?") else f"there are {listed}"


def parse_time(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None


def elapsed(start: datetime | None, end: datetime | None) -> timedelta | None:
    return None if start is None else max((end or datetime.now(UTC)) - start, timedelta())
