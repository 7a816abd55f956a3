"""ResourceQuotas: which of them count a pod, and whether it is more than they could ever allow.

The bound is `spec.hard`, not its copy in the status, so that a raised quota counts at once.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from pipefit.api.checks.resources import is_extended
from pipefit.api.model import Json, mapping, mappings
from pipefit.api.problems import listing
from pipefit.api.reasons import Reason
from pipefit.sizing.compiled_step import SIDES, Side
from pipefit.sizing.fit.amounts import Amount, read_bounds, spell, spell_with_name
from pipefit.sizing.fit.findings import SETTING, Finding
from pipefit.sizing.fit.placement import meets_requirement
from pipefit.sizing.fit.pods import Pod

_COMPUTE = ("cpu", "memory", "ephemeral-storage")
# A quota on one of these makes every container state it.
_MUST_BE_STATED = ("cpu", "memory")
_ONE_POD = Amount(1000)


@dataclass(frozen=True)
class Cap:
    side: Side
    resource: str
    hard: int
    used: int


@dataclass(frozen=True)
class Quota:
    name: str
    # All must hold, for the quota to count a pod.
    scopes: list[Json]
    caps: list[Cap]


def read_quotas(objects: Iterable[Json]) -> list[Quota]:
    """Those that bound pods at all."""
    quotas = []
    for found in sorted(objects, key=lambda found: str(found["metadata"]["name"])):
        spec = found.get("spec") or {}
        used = read_bounds((found.get("status") or {}).get("used"))
        caps = [
            Cap(*counted, hard, used.get(key, 0))
            for key, hard in read_bounds(spec.get("hard")).items()
            if (counted := _counted_by(key))
        ]
        scopes = [{"scopeName": name, "operator": "Exists"} for name in spec.get("scopes") or []]
        scopes += (spec.get("scopeSelector") or {}).get("matchExpressions") or []
        if caps:
            quotas.append(Quota(found["metadata"]["name"], scopes, caps))
    return quotas


def _counted_by(key: str) -> tuple[Side, str] | None:
    """A quota counts devices and huge pages by request only: `limits.nvidia.com/gpu` bounds nothing."""
    if key in ("pods", "count/pods"):
        return "requests", "pods"
    if key.startswith("limits."):
        return ("limits", resource) if (resource := key.removeprefix("limits.")) in _COMPUTE else None
    resource = key.removeprefix("requests.")
    is_device = resource != key and is_extended(resource) and "kubernetes.io/" not in resource
    is_counted = is_device or resource in _COMPUTE or resource.startswith("hugepages-")
    return ("requests", resource) if is_counted else None


def excesses(pod: Pod, quotas: Iterable[Quota]) -> Iterator[Finding]:
    """Why the pod would be refused even with nothing else running."""
    for quota, cap, need in _needs(pod, quotas):
        key = f"{cap.side}.{cap.resource}"
        if need > cap.hard:
            fact = f"{_needing(cap, need)}, quota {quota.name} allows {spell(cap.hard, cap.resource, need)}"
            if cap.resource == "pods":
                yield Finding(fact, "raise the quota", key, Reason.EXCEEDS_QUOTA)
            else:
                fact += pod.share_of_others(cap.side, cap.resource)
                yield Finding(fact, f"lower {SETTING}, or raise the quota", key, Reason.EXCEEDS_QUOTA)
    yield from _unstated(pod, quotas)


def joint_excesses(pod_sets: Sequence[tuple[Pod, int]], quotas: Iterable[Quota]) -> Iterator[Finding]:
    """Why these pods, each with its number, could never all exist at once, or not just now."""
    needs: dict[tuple[str, Cap], int] = {}
    for pod, count in pod_sets:
        for quota, cap, need in _needs(pod, quotas):
            needs[quota.name, cap] = needs.get((quota.name, cap), 0) + count * need
    together = f"for its {sum(count for _, count in pod_sets)} pods together"
    for (name, cap), need in needs.items():
        fact = f"{_needing(cap, need)} {together}, quota {name}"
        if need > cap.hard:
            fact += f" allows {spell(cap.hard, cap.resource, need)}"
            way_out = "lower the replicas or the size of its roles in spec.steps, or raise the quota"
            yield Finding(fact, way_out, reason=Reason.EXCEEDS_QUOTA)
        elif need and need + cap.used > cap.hard:
            fact += f" had {spell(max(cap.hard - cap.used, 0), cap.resource, need)} free"
            yield Finding(fact, "some will wait if that is still so when its turn comes")


def crowding(pod: Pod, quotas: Iterable[Quota]) -> Iterator[Finding]:
    """Why the pod would have to wait if it were created now."""
    for quota, cap, need in _needs(pod, quotas):
        if 0 < need <= cap.hard < need + cap.used:
            free = spell(max(cap.hard - cap.used, 0), cap.resource, need)
            hard = spell(cap.hard, cap.resource)
            fact = f"{_needing(cap, need)}, quota {quota.name} had {free} of {hard} free"
            yield Finding(fact, "it will wait if that is still so when its turn comes")


def tight_fits(pod: Pod, quotas: Iterable[Quota]) -> Iterator[Finding]:
    """The pod takes a whole quota before Argo's containers, which that quota makes ask for some too."""
    for quota, cap, need in _needs(pod, quotas):
        if 0 < need == cap.hard and cap.resource in _MUST_BE_STATED:
            fact = f"{_needing(cap, need)}, all that quota {quota.name} allows"
            way_out = f"that leaves none for Argo's wait container, so lower {SETTING}, or raise the quota"
            yield Finding(fact, way_out, f"{cap.side}.{cap.resource}")


def _needs(pod: Pod, quotas: Iterable[Quota]) -> Iterator[tuple[Quota, Cap, int]]:
    for quota in quotas:
        if all(_in_scope(pod, scope) for scope in quota.scopes):
            for cap in quota.caps:
                total = _ONE_POD if cap.resource == "pods" else pod.total(cap.side, cap.resource)
                yield quota, cap, total.least if total else 0


def _needing(cap: Cap, need: int) -> str:
    verb = "needs" if cap.side == "requests" else "has limits of"
    return f"{verb} {spell_with_name(need, cap.resource, cap.hard)}"


def _unstated(pod: Pod, quotas: Iterable[Quota]) -> Iterator[Finding]:
    """One finding for each quota and kind of container, however many values are missing."""
    if any(map(pod.pod_level, SIDES)):
        return  # Kubernetes then asks nothing of the containers.
    missing: dict[tuple[str, str], tuple[dict[str, None], dict[str, None]]] = {}
    for quota, cap, _ in _needs(pod, quotas):
        for container in pod.containers if cap.resource in _MUST_BE_STATED else ():
            if container.role != "peer" and container.amount(cap.side, cap.resource) is None:
                keys, titles = missing.setdefault((quota.name, container.role), ({}, {}))
                keys[f"{cap.side}.{cap.resource}"] = titles[container.title] = None
    places = {"own": "spec.resources", "argo": "Argo's executor.resources", "other": "the pipeline"}
    is_part = any(one.role == "own" and one.name != "main" for one in pod.containers)
    for (name, role), (keys, titles) in missing.items():
        where = "" if role == "own" else f" for {listing(list(titles))}"
        fact = f"does not set {listing(sorted(keys))}{where}, which quota {name} requires"
        place = "spec.steps" if role == "own" and is_part else places[role]
        way_out = f"set that in {place}, or add a LimitRange with defaults"
        yield Finding(fact, way_out, reason=Reason.EXCEEDS_QUOTA)


def _in_scope(pod: Pod, scope: Json) -> bool:
    """False also where only the running workflow can tell."""
    match scope.get("scopeName"):
        case "Terminating":
            return pod.spec.get("activeDeadlineSeconds") is not None
        case "NotTerminating":
            return pod.spec.get("activeDeadlineSeconds") is None
        case "BestEffort":
            return pod.is_best_effort() is True
        case "NotBestEffort":
            return pod.is_best_effort() is False
        case "PriorityClass":
            name = str(pod.spec.get("priorityClassName") or "")
            return "{{" not in name and meets_requirement(scope, name or None)
        case "CrossNamespacePodAffinity":
            return any(
                term.get("namespaces") or term.get("namespaceSelector") is not None
                for term in _pod_affinity_terms(mapping(pod.spec.get("affinity")))
            )
    return False


def _pod_affinity_terms(affinity: Json) -> Iterator[Json]:
    for kind in ("podAffinity", "podAntiAffinity"):
        rules = mapping(affinity.get(kind))
        yield from mappings(rules.get("requiredDuringSchedulingIgnoredDuringExecution"))
        for weighted in mappings(rules.get("preferredDuringSchedulingIgnoredDuringExecution")):
            yield mapping(weighted.get("podAffinityTerm"))
