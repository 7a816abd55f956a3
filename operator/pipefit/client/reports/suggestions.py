"""Sizes to commit: what a SizeHistory suggests, spelled so that it fits into a run's `spec.steps`.

Keys that reach one step with equal rank must agree. So a key that already sets a resource is edited rather
than contradicted, and where a key reaches several steps the hungriest decides for them all.
"""

import math
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from pipefit.api.checks.parsing import parse_spec
from pipefit.api.edits import edited, sets_resource
from pipefit.api.history import HistoryStatus, StepHistory, read_history
from pipefit.api.model import Json
from pipefit.api.names import API_VERSION, OWNER_LABELS, history_name
from pipefit.api.problems import Refusal, listing, quote
from pipefit.api.quantity import amount_of, parse_quantity
from pipefit.api.references import NotFound, References
from pipefit.api.status.run import SubmittedSize
from pipefit.client.cluster import Cluster
from pipefit.client.errors import ClusterError, NotFoundError
from pipefit.client.rendering import render_in
from pipefit.results.step_names import size_key
from pipefit.results.stored.cases import case_list, keys_reaching
from pipefit.results.stored.run import Run
from pipefit.results.stored.step import Step
from pipefit.sizing.learning.items import Group, group_items
from pipefit.sizing.learning.recommending import Suggestion, suggest_size
from pipefit.sizing.patterns import case_name, sized_name

RESOURCES = ("cpu", "memory")


class SuggestedSize(NamedTuple):
    # STEP[CASE] for the items of a case.
    step: str
    resource: str
    # What the step last started with.
    requested: str | None
    suggested: str
    measurements: int

    @property
    def saving(self) -> float | None:
        """The share of the request that it frees. It is negative where the step needs more."""
        requested = amount_of(self.requested)
        return float(1 - parse_quantity(self.suggested) / requested) if requested else None


@dataclass(frozen=True)
class Suggestions:
    key: str
    run: Run | None
    sizes: list[SuggestedSize] = field(default_factory=list)
    # Only the fields to set, by key of `spec.steps`.
    changes: dict[str, Json] = field(default_factory=dict)
    # Which steps were left out or tied to others, and why.
    remarks: list[str] = field(default_factory=list)

    @property
    def steps(self) -> dict[str, Json]:
        """All of `spec.steps`, with the changes made."""
        steps: dict[str, Json] = edited(self.run.spec if self.run else {}, {"steps": self.changes})["steps"]
        return steps

    def patch(self) -> Json:
        """For Kustomize. It holds unchanged values too, so that it can replace an earlier patch."""
        if self.run is None:
            raise ValueError(f"a patch is for one run, and {quote(self.key)} is a usage key; name a run")
        # A base seldom has a namespace, and Kustomize would then find nothing to patch.
        metadata = {"name": self.run.name}
        kind, spec = self.run.manifest.get("kind", Run.kind), Json(steps=self.changes)
        spec = {"template": {"spec": spec}} if kind in OWNER_LABELS else spec
        return {"apiVersion": API_VERSION, "kind": kind, "metadata": metadata, "spec": spec}


def suggestions_in(cluster: Cluster, run_or_key: Run | str) -> Suggestions:
    run = None if isinstance(run_or_key, str) else run_or_key
    key = usage_key(run) if run else str(run_or_key)
    name, namespace = history_name(key), (run and run.namespace) or cluster.namespace
    try:
        history, damage = read_history(name, cluster.get(cluster.path("SizeHistory", name, namespace)))
    except NotFoundError:
        absent = f"{'' if run else 'run and no '}history of {quote(key)} in namespace {namespace}"
        advice = "a measured run makes one, and `kubectl get szh` lists those there are"
        raise NotFoundError(f"there is no {absent}; {advice}", 404) from None
    if damage:
        raise ClusterError(damage)
    found = suggestions(key, history, run)
    if run and found.changes:
        # Only the pipeline knows every name by which a key may reach a step.
        try:
            with suppress(ClusterError, NotFound):
                spec = parse_spec(run.spec | {"steps": found.steps})
                render_in(cluster, namespace, spec, References({}, complete=False))
        except Refusal as refusal:
            found.remarks.append(f"with these sizes run {run.name} would be Rejected: {refusal}")
    return found


def usage_key(run: Run) -> str:
    """An attempt that has not started has none in status yet."""
    places = (run.status, run.spec, run.status.get("previousResults") or {})
    if key := next(filter(None, (place.get("usageKey") for place in places)), None):
        return str(key)
    raise NotFoundError(
        f"run {run.name} has no history: it has not started, has `measure: false`, or is from an older "
        "release; run it measured, or name a usage key that `kubectl get szh` lists"
    )


def suggestions(key: str, history: HistoryStatus, run: Run | None = None) -> Suggestions:
    found = Suggestions(key, run)
    known, cpu_limits = _steps_of(run) if run else ({}, {})
    # A key for a step that the pipeline does not have would get the run Rejected.
    usable = [s for s in history.steps if not s.name.startswith("...") and (s.name in known or not known)]
    if others := sorted({step.name for step in history.steps} - {step.name for step in usable}):
        found.remarks.append(f"no key of spec.steps reaches {_named(others)}, so there is no size for that")
    keys_of = {step.name: keys_reaching(Step({"name": step.name})) for step in usable} | known
    wanted = {step.name: _with_cases(found, step, keys_of, cpu_limits.get(step.name)) for step in usable}
    for resource in RESOURCES:
        _assign_to_keys(
            found, resource, {n: own[resource] for n, own in wanted.items() if resource in own}, keys_of
        )
    for change in (change for change in found.changes.values() if "byInput" in change):
        change["byInput"] = change.pop("byInput")  # People read a step's own size first.
    found.sizes.sort(key=lambda size: size.step)
    return found


def _steps_of(run: Run) -> tuple[dict[str, set[str]], dict[str, str]]:
    """The keys that reach each step of the run, and the steps' CPU limits."""
    sizes = [SubmittedSize.model_validate(size) for size in run.status.get("sizes", ())]
    # The others are cases, which no key reaches.
    names = (name for size in sizes for name in size.steps if "[" not in name)
    keys_of = {name: keys_reaching(Step({"name": name})) for name in names}
    for step in run.steps:
        name = size_key(step.name, step.template)
        if name in keys_of or not sizes or run.status.get("sizesOmitted"):
            keys_of.setdefault(name, set()).update(keys_reaching(step))
    limits = ((size.steps, size.resources and size.resources.limits.get("cpu")) for size in sizes)
    return keys_of, {name: limit for names, limit in limits if limit for name in names}


def _with_cases(
    found: Suggestions, step: StepHistory, keys_of: dict[str, set[str]], cpu_limit: str | None
) -> dict[str, SuggestedSize]:
    """Adds the cases of its items to `found`, and returns the size for the others."""
    whole = _sizes(step.name, step.requests, suggest_size(step.measurements), cpu_limit)
    spec = found.run.spec if found.run else {}
    if not (step.items or any("byInput" in size for size in (spec.get("steps") or {}).values())):
        return whole
    cases = case_list(spec, step.name, keys_of)
    rest, groups = group_items(step.items, cases.matches)
    if not (measured := any(group.items for group in groups)) or cases.obstacle:
        if groups:
            why = cases.obstacle if measured else "none of the items on record matches a case"
            found.remarks.append(f"{quote(step.name)} gets no sizes by input, as {why}")
        return whole
    written = []
    for group in groups:
        name, change = sized_name(step.name, case_name(group.match)), dict[str, object]()
        own_limit = cases.case(group.written, group.match, {}).get("limits", {}).get("cpu")
        for resource, size in _of_group(name, group, str(own_limit) if own_limit else cpu_limit).items():
            found.sizes.append(size)
            change |= {resource: size.suggested}
            change |= {"limits": {"memory": size.suggested}} if resource == "memory" else {}
        written.append(cases.case(group.written, group.match, change))
    for key in cases.keys:
        found.changes.setdefault(key, {})["byInput"] = written
    return whole | _of_group(step.name, rest, cpu_limit)


def _of_group(name: str, group: Group, cpu_limit: str | None) -> dict[str, SuggestedSize]:
    return _sizes(name, group.items[0].requests if group.items else {}, group.suggested(), cpu_limit)


def _sizes(
    name: str, requests: dict[str, str], suggested: dict[str, Suggestion], cpu_limit: str | None
) -> dict[str, SuggestedSize]:
    sizes = {
        resource: SuggestedSize(name, resource, requests.get(resource), *suggestion)
        for resource, suggestion in suggested.items()
    }
    # A step that runs at its limit would be given a request above it.
    if cpu_limit and "cpu" in sizes and (amount_of(cpu_limit) or math.inf) < _amount(sizes["cpu"]):
        sizes["cpu"] = sizes["cpu"]._replace(suggested=cpu_limit)
    return sizes


def _assign_to_keys(
    found: Suggestions, resource: str, sizes: dict[str, SuggestedSize], keys_of: dict[str, set[str]]
) -> None:
    present: dict[str, Json] = (found.run.spec.get("steps") or {}) if found.run else {}
    deciding = {key for key, size in present.items() if sets_resource(size, resource)}
    keys = deciding | {name for name in sizes if not keys_of[name] & deciding}
    for group_keys, names in _tied({name: reaching & keys for name, reaching in keys_of.items()}):
        if not (measured := [sizes[name] for name in names if name in sizes]):
            continue
        shared = f"{_named(names)} get their {resource} from {_named(group_keys)} in spec.steps"
        if unmeasured := [name for name in names if name not in sizes]:
            found.remarks.append(f"{shared}, which is left alone, as {_named(unmeasured)} was not measured")
            continue
        amount = max(measured, key=_amount).suggested
        if any(size.suggested != amount for size in measured):
            found.remarks.append(f"{shared}, so the hungriest decides")
        found.sizes.extend(size._replace(suggested=amount) for size in measured)
        for key in group_keys:
            change = found.changes.setdefault(key, {})
            # Having both `memory` and `requests.memory` is an error, so the run's own spelling is kept.
            is_spelled_out = resource in (present.get(key, {}).get("requests") or ())
            (change.setdefault("requests", {}) if is_spelled_out else change)[resource] = amount
            if resource == "memory":
                change["limits"] = {"memory": amount}


def _tied(keys_of: dict[str, set[str]]) -> list[tuple[list[str], list[str]]]:
    """The groups of keys that have to agree, each with the steps that it reaches."""
    reached: dict[str, set[str]] = defaultdict(set)
    for name, keys in keys_of.items():
        for key in keys:
            reached[key].add(name)
    groups = []
    while reached:
        pending, keys, names = {min(reached)}, set(), set[str]()
        while pending:
            keys.add(key := pending.pop())
            fresh = reached.pop(key) - names
            names |= fresh
            pending |= {other for name in fresh for other in keys_of[name]} - keys
        groups.append((sorted(keys), sorted(names)))
    return groups


def _amount(size: SuggestedSize) -> Fraction:
    return parse_quantity(size.suggested)


def _named(names: list[str]) -> str:
    return listing([quote(name) for name in names])
