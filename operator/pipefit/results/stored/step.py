"""One step of a run, for Python: a view of its entry in status.steps with lookups that explain a miss."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any, Generic, TypeVar

from pipefit.api.model import Json
from pipefit.api.problems import quote, suggest
from pipefit.api.status.step import StepFallback, StepResources
from pipefit.api.status.usage import StepUsage
from pipefit.results.step_names import split_name, with_indexes_only, without_items
from pipefit.sizing.largest import cpu_memory_gpu
from pipefit.sizing.sized_step import Resources

ValueT = TypeVar("ValueT")

SECTIONS = ("outputs", "metrics", "inputs", "artifacts", "properties")


class UnknownName(KeyError):
    """A step or a key that the run does not have, or a name that fits several."""

    def __str__(self) -> str:
        # KeyError would print the message in quotes.
        return str(self.args[0])


class Values(dict[str, ValueT], Generic[ValueT]):
    """A dict that also knows KFP v1's `<step>-<output>` names, and lists its keys when one is missing."""

    def __init__(self, values: Mapping[str, ValueT], section: str, entry: Json) -> None:
        super().__init__(values)
        self._section = section
        # Not the Step: a cycle would leave every step of a large comparison to the garbage collector.
        self._entry = entry

    def stored_name(self, key: object) -> str | None:
        if super().__contains__(key) or not isinstance(key, str):
            return key if isinstance(key, str) else None
        if "-" not in key and "-" not in "".join(self):
            return None  # The usual miss, which need not take the step's name apart.
        names = (self._entry.get("template"), without_items(split_name(self._entry["name"])[-1]))
        prefixes = [f"{name}-" for name in names if name]
        spellings = (spelling for start in prefixes for spelling in (key.removeprefix(start), start + key))
        return next((spelling for spelling in spellings if dict.__contains__(self, spelling)), None)

    def __contains__(self, key: object) -> bool:
        return self.stored_name(key) is not None

    def get(self, key: str, default: Any = None) -> Any:
        return default if (name := self.stored_name(key)) is None else self[name]

    def __missing__(self, key: str) -> ValueT:
        if (name := self.stored_name(key)) is not None:
            return self[name]
        step = Step(self._entry)
        message = f"step {quote(step.name)} has no {quote(key)} in its {self._section}; {choices(key, self)}"
        if self._section in step.truncated:
            message += "; some were left out to bound the run's status"
        elif step.phase != "Succeeded":
            message += f"; the step is {step.phase}"
        elif self._section == "outputs" and key in step.artifacts:
            message += "; it is an artifact, so name it in spec.capture to get its value"
        raise UnknownName(message)


def _section(name: str) -> "cached_property[Values[str]]":
    return cached_property(lambda step: Values(step._entry.get(name, {}), name, step._entry))


class Step:
    """A comparison makes hundreds of thousands and reads little of each, so what is costly waits for use."""

    inputs = _section("inputs")
    outputs = _section("outputs")
    artifacts = _section("artifacts")
    properties = _section("properties")

    def __init__(self, entry: Json) -> None:
        self._entry = entry
        self.name: str = entry["name"]
        self.display_name: str | None = entry.get("displayName")
        self.template: str | None = entry.get("template")
        self.after: list[str] = [*entry.get("after", ())]
        self.phase: str = entry.get("phase") or "Pending"
        self.message: str = entry.get("message") or ""
        self.cached = bool(entry.get("cached"))
        self.kept_from: int | None = entry.get("keptFrom")
        self.start_time = parse_time(entry.get("startTime"))
        self.completion_time = parse_time(entry.get("completionTime"))
        self.pod_name: str | None = entry.get("podName")
        self.container: str = entry.get("container") or "main"
        self.tries: int = entry.get("tries") or 1
        self.oom_kills: list[str] = [*entry.get("oomKills", ())]
        self.growths: list[str] = [*entry.get("growths", ())]
        self.preemptions: list[str] = [*entry.get("preemptions", ())]
        # These three are for a part: its workload's kind, its number of pods, and whether it was killed.
        self.workload: str | None = entry.get("workload")
        self.replicas: int | None = entry.get("replicas")
        self.oom_killed = bool(entry.get("oomKilled"))
        self.truncated: list[str] = [*entry.get("truncated", ())]

    @cached_property
    def metrics(self) -> Values[float]:
        stored = self._entry.get("metrics", {}) | self._entry.get("nonFiniteMetrics", {})
        return Values({name: float(value) for name, value in stored.items()}, "metrics", self._entry)

    @cached_property
    def resources(self) -> StepResources:
        return StepResources.model_validate(self._entry.get("resources") or {})

    @cached_property
    def usage(self) -> StepUsage | None:
        """What its latest try used. None where it was not measured."""
        return StepUsage.model_validate(stored) if (stored := self._entry.get("usage")) else None

    @cached_property
    def fallback(self) -> StepFallback | None:
        """Which of its fallback sizes it has, and why. None where it has its own."""
        return StepFallback.model_validate(stored) if (stored := self._entry.get("fallback")) else None

    @cached_property
    def parts(self) -> list["Step"]:
        """Its other containers that the run sizes, or its workload's roles, each named `step/NAME`."""
        shared = {
            key: self._entry[key]
            for key in ("phase", "podName", "startTime", "tries", "keptFrom")
            if key in self._entry
        }
        return [
            Step(
                {"container": one["name"]}
                | shared
                | one
                | {"name": f"{self.name}/{one['name']}", "completionTime": self._entry.get("completionTime")}
            )
            for one in self._entry.get("parts", ())
        ]

    @property
    def short_name(self) -> str:
        """The last part of its path."""
        return split_name(self.name)[-1]

    @property
    def size(self) -> dict[str, str]:
        """Its `cpu`, `memory` and `gpu`, where it has them: the request, or else the limit."""
        return cpu_memory_gpu(Resources(self.resources.requests, self.resources.limits))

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
