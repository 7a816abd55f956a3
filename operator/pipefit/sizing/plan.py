"""The run's sizes as flat settings, with profiles looked up, and how settings of several ranks combine.

Flat keys make "weakest first, key by key" one loop: `cpu` and `requests.cpu` are the same key, and each
value remembers the field that it came from, for messages and for `render --diff`.
"""

import json
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import NamedTuple

from pipefit.api.checks.parsing import parse_profile
from pipefit.api.checks.resources import must_equal_limit
from pipefit.api.history import StepHistory, read_history
from pipefit.api.model import Json
from pipefit.api.names import history_name
from pipefit.api.problems import FieldPath, Problem, Refusal, quote, spell_path, suggest
from pipefit.api.quantity import parse_quantity, quantity_text
from pipefit.api.reasons import Reason
from pipefit.api.references import NotFound, Reference, References
from pipefit.api.size import AUTO, FallbackSize, InputCase, ProfileSize, ProfileSpec, Size
from pipefit.api.spec import MAX_KEY_LENGTH, SizedRunSpec
from pipefit.sizing.findings import Findings
from pipefit.sizing.patterns import Match
from pipefit.sizing.sized_step import SizeId

# What the fit check has ruled out. With None the size must do without `auto`, and starts as if it had no
# history. With a text, which says why, it is left out.
Unfit = Mapping[SizeId, str | None]


class Rank(IntEnum):
    RUN = 0
    GLOB = 1
    EXACT = 2
    # `step/NAME`, which is an exception to what `step` says of all roles.
    PART = 3


@dataclass(frozen=True)
class Setting:
    value: str
    field: FieldPath
    from_profile: bool = False
    rank: Rank = Rank.RUN
    in_fallback: bool = False
    # Only `fallback` and `byInput` have these. As one setting, the strongest list wins whole.
    entries: tuple["SizeSettings", ...] = ()

    @property
    def strength(self) -> tuple[bool, Rank, bool]:
        return self.in_fallback, self.rank, not self.from_profile

    @property
    def source(self) -> str:
        return spell_path(self.field)


class Toleration(NamedTuple):
    manifest: Json
    field: FieldPath
    from_profile: bool


@dataclass(frozen=True)
class SizeSettings:
    """One size, or all the sizes that reach one step."""

    # Keys: requests.NAME, limits.NAME, nodeSelector.LABEL, gpu, gpuResource, sharedMemory, maxMemory,
    # factor, inPlace, pricePerHour, preemptionRetries, fallback, fallbackAfterSeconds, inheritPlacement,
    # replicas and byInput.
    settings: dict[str, Setting] = field(default_factory=dict)
    tolerations: list[Toleration] = field(default_factory=list)
    # For a case of byInput.
    match: Match = field(default_factory=dict)

    @property
    def has_profile(self) -> bool:
        # A profile always leaves its price, which no field beside it can set.
        return "pricePerHour" in self.settings

    @property
    def entries(self) -> tuple["SizeSettings", ...]:
        return found.entries if (found := self.settings.get("fallback")) else ()

    @property
    def cases(self) -> tuple["SizeSettings", ...]:
        return found.entries if (found := self.settings.get("byInput")) else ()

    def without(self, keys: Container[str]) -> "SizeSettings":
        return replace(self, settings={key: one for key, one in self.settings.items() if key not in keys})

    @property
    def automatic(self) -> list[str]:
        requests = ((name, self.settings.get(f"requests.{name}")) for name in ("cpu", "memory"))
        return [name for name, setting in requests if setting and setting.value == AUTO]

    def under(self, prefix: str) -> dict[str, Setting]:
        start = f"{prefix}."
        return {
            key.removeprefix(start): found for key, found in self.settings.items() if key.startswith(start)
        }


@dataclass(frozen=True)
class Plan:
    run_wide: SizeSettings
    by_key: dict[str, SizeSettings]
    # The default limits of the namespace's LimitRanges.
    default_limits: Mapping[str, str]
    usage_key: str = ""
    # Each step's measurements, once the pipeline's name is known and if anything is `auto`.
    history: Mapping[str, StepHistory] = field(default_factory=dict)
    unfit: Unfit = field(default_factory=dict)
    ignores_auto: bool = False
    # For a SizedTemplate: whoever submits it may set any parameter, and no operator looks after the Workflow.
    is_template: bool = False

    @property
    def is_automatic(self) -> bool:
        sizes = (self.run_wide, *self.by_key.values())
        return any(one.automatic for asked in sizes for one in (asked, *asked.entries, *asked.cases))

    @property
    def sets_anything(self) -> bool:
        return bool(self.by_key) or self.run_wide != SizeSettings()


def make_plan(
    spec: SizedRunSpec, references: References, default_limits: Mapping[str, str] | None = None
) -> Plan:
    return Plan(
        _settings(spec.resources or Size(), ("spec", "resources"), references),
        {key: _settings(size, ("spec", "steps", key), references) for key, size in spec.steps.items()},
        default_limits or {},
        spec.usage_key or "",
    )


def with_history(plan: Plan, pipeline_name: str, references: References, findings: Findings) -> Plan:
    key, history = plan.usage_key or pipeline_name[:MAX_KEY_LENGTH] or "pipeline", {}
    if plan.is_automatic:
        record, warning = read_history(
            name := history_name(key), references.get(Reference("SizeHistory", name))
        )
        history = {step.name: step for step in record.steps}
        if warning:
            findings.warn(warning)
    return replace(plan, usage_key=key, history=history)


def combine(sizes: Iterable[tuple[Rank, SizeSettings]], step: str, findings: Findings) -> SizeSettings:
    """The strongest setting of each key. Equals that disagree are a problem unless a stronger one decides."""
    combined = SizeSettings()
    rivals: dict[str, Setting] = {}
    for rank, asked in sorted(sizes, key=lambda ranked: ranked[0]):
        for key, setting in asked.settings.items():
            held = combined.settings.get(key)
            if held is None or held.rank < rank:
                combined.settings[key] = replace(setting, rank=rank)
                rivals.pop(key, None)
            elif not _agree(key, held, setting):
                rivals[key] = setting
        for toleration in asked.tolerations:
            if all(toleration.manifest != other.manifest for other in combined.tolerations):
                combined.tolerations.append(toleration)
    for key, rival in rivals.items():
        findings.refuse(disagreement(combined.settings[key], rival, step))
    return combined


def disagreement(held: Setting, rival: Setting, step: str) -> Problem:
    way_out = (
        "name the step exactly"
        if held.rank is Rank.GLOB
        else "write the wider key as a glob, which ranks lower: GROUP/* or TEMPLATE*"
    )
    message = (
        f"{quote(rival.value)} disagrees with {quote(held.value)} in {held.source}, and both reach step "
        f"{quote(step)} with equal rank; make them agree, or {way_out}"
    )
    return Problem(Reason.INVALID_RESOURCES, message, rival.field)


def _agree(key: str, one: Setting, other: Setting) -> bool:
    if key == "pricePerHour":
        return True  # A price changes no pod, so it is never worth a refusal.
    if key in ("fallback", "byInput"):
        return len(one.entries) == len(other.entries) and all(map(_sizes_agree, one.entries, other.entries))
    if (
        key in ("gpuResource", "inPlace", "inheritPlacement")
        or key.startswith("nodeSelector.")
        or AUTO in (one.value, other.value)
    ):
        return one.value == other.value
    return parse_quantity(one.value) == parse_quantity(other.value)


def _sizes_agree(one: SizeSettings, other: SizeSettings) -> bool:
    return (
        one.settings.keys() == other.settings.keys()
        and one.match == other.match
        and all(_agree(key, held, other.settings[key]) for key, held in one.settings.items())
        and [each.manifest for each in one.tolerations] == [each.manifest for each in other.tolerations]
    )


def _settings(size: FallbackSize, path: FieldPath, references: References) -> SizeSettings:
    asked = SizeSettings()
    layers: list[ProfileSize] = [size]
    if size.profile is not None:
        layers.insert(0, _profile(size.profile, (*path, "profile"), references))
    for layer in layers:
        own = layer is size
        for key, value, inner in _flatten(layer):
            if value is not None:
                where = path + (inner if own else ("profile",))
                asked.settings[key] = Setting(value, where, not own, in_fallback=not isinstance(size, Size))
        source = (*path, "tolerations" if own else "profile")
        asked.tolerations.extend(Toleration(each.manifest(), source, not own) for each in layer.tolerations)
    if isinstance(size, Size) and size.by_input:
        asked.settings["byInput"] = _cases(size.by_input, (*path, "byInput"), references)
    if isinstance(size, Size) and size.fallback:
        path = (*path, "fallback")
        entries = (_settings(entry, (*path, index), references) for index, entry in enumerate(size.fallback))
        written = json.dumps([entry.manifest() for entry in size.fallback]).replace('"', "")
        asked.settings["fallback"] = Setting(written, path, entries=tuple(entries))
    return asked


def _cases(cases: list[InputCase], path: FieldPath, references: References) -> Setting:
    entries = (
        replace(_settings(case.size, (*path, index), references), match=case.match)
        for index, case in enumerate(cases)
    )
    written = json.dumps([case.manifest() for case in cases]).replace('"', "")
    return Setting(written, path, entries=tuple(entries))


def _flatten(size: ProfileSize) -> Iterator[tuple[str, str | None, FieldPath]]:
    yield "requests.cpu", size.cpu, ("cpu",)
    yield "requests.memory", size.memory, ("memory",)
    yield "gpu", size.gpu, ("gpu",)
    yield "gpuResource", size.gpu_resource, ("gpuResource",)
    yield "sharedMemory", size.shared_memory, ("sharedMemory",)
    for resource, value in size.requests.items():
        yield f"requests.{resource}", value, ("requests", resource)
        if must_equal_limit(resource):
            yield f"limits.{resource}", value, ("requests", resource)
    for resource, value in size.limits.items():
        yield f"limits.{resource}", value, ("limits", resource)
    for label, value in size.node_selector.items():
        yield f"nodeSelector.{label}", value, ("nodeSelector", label)
    if isinstance(size, ProfileSpec):
        # Empty for none, so that a step does not keep the price of a profile that this one outranks.
        yield "pricePerHour", "" if size.price_per_hour is None else repr(size.price_per_hour), ()
    if retry := size.oom_retry:
        yield "maxMemory", retry.max_memory, ("oomRetry", "maxMemory")
        yield "factor", quantity_text(retry.factor) if retry.factor else None, ("oomRetry", "factor")
        yield "inPlace", _text(retry.in_place), ("oomRetry", "inPlace")
    yield "preemptionRetries", _text(size.preemption_retries), ("preemptionRetries",)
    yield "inheritPlacement", _text(size.inherit_placement), ("inheritPlacement",)
    if isinstance(size, Size):
        yield "replicas", _text(size.replicas), ("replicas",)
        yield "fallbackAfterSeconds", _text(size.fallback_after_seconds), ("fallbackAfterSeconds",)


def _text(value: int | None) -> str | None:
    return None if value is None else str(value).lower()


def _profile(name: str, path: FieldPath, references: References) -> ProfileSpec:
    found = references.get(reference := Reference("SizeProfile", name))
    if found is None:
        known = references.names(reference)
        listing = suggest("", known, most=20)
        nearest = suggest(name, known, most=20)
        advice = listing if nearest == listing else f"{nearest} Otherwise {listing}"
        message = f"there is no SizeProfile {quote(name)}; {advice}"
        raise NotFound(Problem(Reason.PROFILE_NOT_FOUND, message, path))
    try:
        return parse_profile(found.get("spec") or {})
    except Refusal as refusal:
        message = f"the SizeProfile {quote(name)} needs correcting: {refusal}"
        raise Refusal(Problem(Reason.INVALID_RESOURCES, message, path)) from None
