"""LimitRanges: the defaults that they give a container, and the bounds that they hold it and its pod to.

The objects come from the API server, which has already derived `default` from `max` and `defaultRequest`
from `default` or `min`.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from pipefit.api.checks.resources import must_equal_limit
from pipefit.api.model import Json
from pipefit.api.problems import listing
from pipefit.api.reasons import Reason
from pipefit.sizing.compiled_step import SIDES, Side
from pipefit.sizing.fit.amounts import Amount, read_bounds, spell, spell_with_name
from pipefit.sizing.fit.findings import SETTING, Finding
from pipefit.sizing.fit.pods import AmountsBySide, Container, Defaults, Pod

_DEFAULT_FIELDS: dict[Side, str] = {"requests": "defaultRequest", "limits": "default"}


@dataclass(frozen=True)
class Bounds:
    """One item of a LimitRange."""

    name: str
    per: str
    least: dict[str, int]
    most: dict[str, int]
    ratio: dict[str, int]


def read_bounds_of(limit_ranges: Iterable[Json]) -> list[Bounds]:
    return [
        Bounds(
            name, kind.lower(), *(read_bounds(item.get(f)) for f in ("min", "max", "maxLimitRequestRatio"))
        )
        for kind in ("Container", "Pod")
        for name, item in _items(limit_ranges, kind)
    ]


def offered_defaults(limit_ranges: Iterable[Json], side: Side) -> dict[str, dict[str, int]]:
    """For each resource, the default of each LimitRange that has one."""
    offers: dict[str, dict[str, int]] = {}
    for name, item in _items(limit_ranges, "Container"):
        for resource, amount in read_bounds(item.get(_DEFAULT_FIELDS[side])).items():
            offers.setdefault(resource, {})[name] = amount
    return offers


def read_defaults(limit_ranges: Iterable[Json], bounds: Iterable[Bounds]) -> Defaults:
    """Where LimitRanges disagree the API server takes any one of them, so only the smallest is certain."""
    amounts: AmountsBySide = {
        side: {
            resource: Amount(min(offers.values()), exact=len(set(offers.values())) == 1)
            for resource, offers in offered_defaults(limit_ranges, side).items()
        }
        for side in SIDES
    }
    floors: dict[str, int] = {}
    for bound in bounds:
        if bound.per == "container":
            floors |= {
                resource: max(least, floors.get(resource, 0)) for resource, least in bound.least.items()
            }
    return Defaults(amounts, floors)


def _items(limit_ranges: Iterable[Json], kind: str) -> Iterator[tuple[str, Json]]:
    for limit_range in sorted(limit_ranges, key=lambda found: str(found["metadata"]["name"])):
        for item in (limit_range.get("spec") or {}).get("limits") or []:
            if item.get("type") == kind:
                yield limit_range["metadata"]["name"], item


def violations(pod: Pod, bounds: Iterable[Bounds]) -> Iterator[Finding]:
    judged = [container for container in pod.containers if container.role != "peer"]
    for bound in bounds:
        if bound.per == "pod":
            yield from _out_of_bounds(bound, pod.total, None, pod.share_of_others)
        else:
            for container in judged:
                yield from _out_of_bounds(bound, container.amount, container, lambda side, resource: "")
    for container in judged:
        yield from _clashes_with_defaults(container)


def uncertain_defaults(pod: Pod) -> Iterator[Finding]:
    resources = {
        resource
        for container in pod.containers
        for side, resource in container.defaulted
        if not container.amounts[side][resource].exact
    }
    if resources:
        fact = f"relies on a default for {listing(sorted(resources))}, on which the LimitRanges disagree"
        yield Finding(fact, "Kubernetes takes any one of them, so it was checked with the smallest")


def _out_of_bounds(
    bound: Bounds,
    amount: Callable[[Side, str], Amount | None],
    container: Container | None,
    share_of_others: Callable[[Side, str], str],
) -> Iterator[Finding]:
    source, per = f"LimitRange {bound.name}", f"per {bound.per}"

    def missing(side: Side, resource: str) -> Finding:
        fact = f"sets no {resource} {side[:-1]}{_where(container)}, {source} requires one {per}"
        return _finding(fact, "set", side, resource, container)

    for resource, most in bound.most.items():
        for side in SIDES:
            if (found := amount(side, resource)) and found.least > most:
                fact = (
                    f"{_has(side, found.least, resource, most)}{_where(container)}, {source} allows "
                    f"{spell(most, resource, found.least)} {per}{share_of_others(side, resource)}"
                )
                yield _finding(fact, "lower", side, resource, container)
                break
        else:
            if amount("limits", resource) is None:
                yield missing("limits", resource)

    for resource, least in bound.least.items():
        if amount("requests", resource) is None:
            yield missing("requests", resource)
            continue
        for side in SIDES:
            if (found := amount(side, resource)) and found.exact and found.least < least:
                fact = (
                    f"{_has(side, found.least, resource, least)}{_where(container)}, "
                    f"{source} requires at least {spell(least, resource, found.least)} {per}"
                )
                yield _finding(fact, "raise", side, resource, container)
                break

    for resource, ratio in bound.ratio.items():
        request, limit = amount("requests", resource), amount("limits", resource)
        if request in (None, Amount(0)):
            yield missing("requests", resource)
        elif limit in (None, Amount(0)):
            yield missing("limits", resource)
        # In floating point, as the API server does it, so that the two agree at the very edge.
        elif request and limit and request.exact and float(limit.least) / float(request.least) * 1000 > ratio:
            fact = (
                f"{_has('limits', limit.least, resource, request.least)} on a request of "
                f"{spell(request.least, resource)}{_where(container)}, "
                f"{source} allows {ratio / 1000:g} times the request {per}"
            )
            yield _finding(fact, "lower", "limits", resource, container)


def _clashes_with_defaults(container: Container) -> Iterator[Finding]:
    """A default that makes the container invalid. What is invalid without one is sizing's to report."""
    for resource in sorted({resource for _, resource in container.defaulted}):
        request, limit = container.amount("requests", resource), container.amount("limits", resource)
        if not request or (limit and not limit.exact):
            continue
        needs = f"{_has('requests', request.least, resource, None)}{_where(container)}"
        if limit is None:
            if must_equal_limit(resource):
                fact = f"{needs} by a LimitRange's default, with no limit to match"
                yield _finding(fact, "set", "limits", resource, container)
        elif request.least > limit.least or (
            must_equal_limit(resource) and request.exact and request != limit
        ):
            fact = f"{needs}, and a LimitRange's default limits it to {spell(limit.least, resource)}"
            yield _finding(fact, "set", "limits", resource, container)


def _has(side: Side, thousandths: int, resource: str, beside: int | None) -> str:
    verb = "needs" if side == "requests" else "has a limit of"
    return f"{verb} {spell_with_name(thousandths, resource, beside)}"


def _where(container: Container | None) -> str:
    return f" for {container.title}" if container and container.role != "own" else ""


def _finding(fact: str, verb: str, side: Side, resource: str, container: Container | None) -> Finding:
    role = container.role if container else "own"
    place = {"own": SETTING, "argo": "it in Argo's executor.resources", "other": "it in the pipeline"}[role]
    way_out = f"{verb} {place}, or change the LimitRange"
    return Finding(fact, way_out, f"{side}.{resource}", Reason.VIOLATES_LIMIT_RANGE)
