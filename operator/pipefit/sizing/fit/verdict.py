"""The fit check: every step's pod against the namespace's rules and the cluster's nodes.

A problem is something that the API server is certain to refuse, however idle the namespace. Whatever may
pass, may change by itself or rests on an assumption is a warning. This runs for every submission, so steps
of one shape are judged once, and the result is bounded whatever the size of the pipeline.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction

from pipefit.api.model import Json, mapping, mappings
from pipefit.api.problems import Problem, counted, listing
from pipefit.api.quantity import amount_of, format_quantity
from pipefit.sizing.compiled_step import SIDES
from pipefit.sizing.fit import limit_ranges, quotas
from pipefit.sizing.fit.facts import ClusterFacts, account_names, claim_names, needed_names
from pipefit.sizing.fit.findings import Finding, word
from pipefit.sizing.fit.nodes import NodeSearch
from pipefit.sizing.fit.pods import Pod, build_pod, own_container
from pipefit.sizing.sized_step import SizedStep, SizeId, with_cases

MOST_FINDINGS = 10
# Explaining a pod that fits nowhere reads every node, so only this many shapes are explained.
MOST_UNPLACEABLE = 20

_ROOM_ON_A_NODE = Fraction(5, 4)
_IF_NO_EXECUTOR = (
    "unless Argo's executor.resources prevent that, its pod will be refused; "
    "pass them as --executor-resources to have this checked"
)


@dataclass(frozen=True)
class Verdict:
    problems: list[Problem] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # The automatic sizes that are refused, or might find no node where the compiled one would.
    unfit_automatic: frozenset[SizeId] = frozenset()
    # Why sizes are refused whose step has another that could fit. The run must be rendered without them.
    left_out: dict[SizeId, str] = field(default_factory=dict)


def default_limits(ranges: Iterable[Json] | None) -> dict[str, str]:
    """The limit that a container without one gets. Of several, the smallest: any of them may apply."""
    return {
        resource: format_quantity(Fraction(min(offers.values()), 1000), resource)
        for resource, offers in limit_ranges.offered_defaults(ranges or (), "limits").items()
    }


def check_fit(steps: Sequence[SizedStep], facts: ClusterFacts) -> Verdict:
    judge = _Judge(facts)
    found: dict[Finding, list[SizedStep]] = {}
    unfit: set[SizeId] = set()
    left_out: dict[SizeId, str] = {}
    for step in with_cases(steps) if judge.has_rules or facts.nodes else ():
        sizes = [(size, judge.findings(size)) for size in (step, *step.following)]
        could_fit = any(not _refusal(findings) for _, findings in sizes)
        for size, findings in sizes:
            refusal = _refusal(findings)
            if any(size.auto.values()) and (refusal or judge.may_outgrow_nodes(size)):
                unfit.add((size.name, size.position))
            elif refusal and could_fit:
                left_out[size.name, size.position] = refusal.fact
            for finding in () if refusal and could_fit else findings:
                found.setdefault(
                    finding if size is sizes[-1][0] else _with_fallback_advice(finding, step), []
                ).append(size)
    for roles in _running_together(steps) if judge.has_rules or facts.nodes else ():
        for finding in judge.joint_findings(roles):
            found.setdefault(finding, []).append(replace(roles[0], name=roles[0].name.rpartition("/")[0]))
    claims, accounts = needed_names(steps)
    for finding, step in _missing_objects(steps, claims, accounts, facts):
        found.setdefault(finding, []).append(step)

    refusals = [(finding.reason, finding) for finding in found if finding.reason]
    problems = [
        Problem(reason, word(finding, found[finding])) for reason, finding in refusals[:MOST_FINDINGS]
    ]
    if more := refusals[MOST_FINDINGS:]:
        problems.append(Problem(more[0][0], f"{len(more)} more problems of fit are not shown"))
    cautions = [finding for finding in found if not finding.reason]
    warnings = [word(finding, found[finding]) for finding in cautions[:MOST_FINDINGS]]
    if len(cautions) > MOST_FINDINGS or judge.unplaceable >= MOST_UNPLACEABLE:
        warnings.append("there may be more warnings of fit than are shown")
    warnings += _unchecked(facts, bool(claims), bool(accounts))
    return Verdict(problems, warnings, frozenset(unfit), left_out)


def _running_together(steps: Sequence[SizedStep]) -> Iterable[list[SizedStep]]:
    groups: dict[str, list[SizedStep]] = {}
    for step in steps:
        if step.pods:
            groups.setdefault(step.pods.together, []).append(step)
    return groups.values()


def _refusal(findings: list[Finding]) -> Finding | None:
    return next((finding for finding in findings if finding.reason), None)


def _with_fallback_advice(finding: Finding, step: SizedStep) -> Finding:
    """For a size that another follows."""
    way_out = f"if it finds no room, it will fall back after {counted(step.fallback_after or 0, 'second')}"
    return replace(finding, way_out=way_out) if finding.waits else finding


class _Judge:
    def __init__(self, facts: ClusterFacts) -> None:
        self._executor = facts.executor_resources
        self._quotas = quotas.read_quotas(facts.quotas or ())
        self._bounds = limit_ranges.read_bounds_of(facts.limit_ranges or ())
        self._defaults = (
            None
            if facts.limit_ranges is None
            else limit_ranges.read_defaults(facts.limit_ranges, self._bounds)
        )
        self._nodes = NodeSearch.among(facts.nodes) if facts.nodes else None
        self._by_shape: dict[tuple[str, bool, str | None, str], list[Finding]] = {}
        self.has_rules = bool(self._quotas or self._bounds)
        self.unplaceable = 0

    def findings(self, step: SizedStep) -> list[Finding]:
        if step.replicas == 0:
            return []
        own, of_argo = own_container(step), step.pods is None
        shape = (
            own,
            of_argo,
            step.max_memory,
            repr([part for part in step.pod.items() if part[0] != "volumes"]),
        )
        if shape not in self._by_shape:
            self._by_shape[shape] = list(dict.fromkeys(self._judge(step.pod, own, step.max_memory, of_argo)))
        return self._by_shape[shape]

    def joint_findings(self, roles: list[SizedStep]) -> Iterator[Finding]:
        """Unless one pod is trouble enough. A role whose number of pods is unknown has at least one."""
        pod_sets = [
            (build_pod(role.pod, own_container(role), {}, self._defaults, of_argo=False), role.replicas or 1)
            for role in roles
            if role.replicas != 0
        ]
        alone = [finding for role in roles for finding in self.findings(role)]
        if _refusal(alone) or sum(count for _, count in pod_sets) < 2:
            return
        yield from quotas.joint_excesses(pod_sets, self._quotas)
        if self._nodes and not any(self._nodes.obstacle(pod) for pod, _ in pod_sets):
            yield from filter(None, [self._nodes.joint_obstacle(pod_sets)])

    def may_outgrow_nodes(self, step: SizedStep) -> bool:
        """A node is never empty, and a step that waits for ever is never measured again."""
        if not self._nodes:
            return False
        before, after = (one.limits | one.requests for one in (step.compiled, step.sized))
        raised = {
            name: format_quantity(amount * _ROOM_ON_A_NODE, name)
            for name, count in step.auto.items()
            if count and (amount := amount_of(after.get(name)) or 0) > (amount_of(before.get(name)) or 0)
        }
        own = own_container(step)
        pod = build_pod(_resized(step.pod, own, raised), own, self._executor, self._defaults)
        return bool(raised and self._nodes.obstacle(pod))

    def _judge(self, spec: Json, own: str, max_memory: str | None, of_argo: bool) -> Iterator[Finding]:
        pod = build_pod(spec, own, self._executor, self._defaults, of_argo=of_argo)
        if refusals := self._refusals(pod):
            yield from refusals
            return
        if of_argo and self._executor is None and self.has_rules:
            # As installed, Argo gives its containers nothing. That is likely, but it is a guess.
            guessed = self._refusals(build_pod(spec, own, {}, self._defaults))
            yield from (Finding(finding.fact, _IF_NO_EXECUTOR) for finding in guessed)
            if not any(finding.key for finding in guessed):
                yield from quotas.tight_fits(pod, self._quotas)
        yield from limit_ranges.uncertain_defaults(pod)
        yield from (replace(finding, waits=True) for finding in quotas.crowding(pod, self._quotas))
        if obstacle := self._obstacle(pod):
            yield replace(obstacle, waits=True)
        elif max_memory:
            yield from self._at_ceiling(spec, own, max_memory)

    def _refusals(self, pod: Pod) -> list[Finding]:
        if not self.has_rules:
            return []
        return [*limit_ranges.violations(pod, self._bounds), *quotas.excesses(pod, self._quotas)]

    def _obstacle(self, pod: Pod) -> Finding | None:
        if not self._nodes or self.unplaceable >= MOST_UNPLACEABLE:
            return None
        obstacle = self._nodes.obstacle(pod)
        self.unplaceable += obstacle is not None
        return obstacle

    def _at_ceiling(self, spec: Json, own: str, max_memory: str) -> Iterator[Finding]:
        """A retry that outgrows the namespace would wait or fail hours in, though the first try fits."""
        pod = build_pod(_resized(spec, own, {"memory": max_memory}), own, self._executor, self._defaults)
        if finding := next(iter(self._refusals(pod)), None) or self._obstacle(pod):
            way_out = "a retry that large could not run, so lower maxMemory"
            yield replace(
                finding, fact=f"at oomRetry's maxMemory {finding.fact}", way_out=way_out, reason=None
            )


def _resized(spec: Json, own: str, amounts: dict[str, str]) -> Json:
    def resized(container: Json) -> Json:
        resources = mapping(container.get("resources"))
        return container | {"resources": {side: mapping(resources.get(side)) | amounts for side in SIDES}}

    containers = mappings(spec.get("containers"))
    return spec | {"containers": [resized(one) if one.get("name") == own else one for one in containers]}


def _missing_objects(
    steps: Sequence[SizedStep], claims: set[str], accounts: set[str], facts: ClusterFacts
) -> Iterator[tuple[Finding, SizedStep]]:
    absent_claims = set() if facts.claims is None else claims.difference(facts.claims)
    absent_accounts = set() if facts.service_accounts is None else accounts.difference(facts.service_accounts)
    for step in steps if absent_claims else ():
        for name in sorted(absent_claims.intersection(claim_names(step.pod))):
            fact = f"mounts the PersistentVolumeClaim {name}, which does not exist"
            yield Finding(fact, "the step will wait until it is created"), step
    for step in steps if absent_accounts else ():
        for name in absent_accounts.intersection(account_names(step.pod)):
            fact = f"runs as the ServiceAccount {name}, which does not exist"
            yield Finding(fact, "the step will fail without it"), step


def _unchecked(facts: ClusterFacts, has_claims: bool, has_accounts: bool) -> Iterator[str]:
    unread = {
        "resourcequotas": facts.quotas is None,
        "limitranges": facts.limit_ranges is None,
        "nodes": facts.nodes is None,
        "persistentvolumeclaims": has_claims and facts.claims is None,
        "serviceaccounts": has_accounts and facts.service_accounts is None,
    }
    if kinds := [kind for kind, is_unread in unread.items() if is_unread]:
        yield f"the run was not checked against {listing(kinds, most=5)}, which could not be read"
    if facts.nodes is not None and not facts.nodes:
        yield "the cluster has no nodes; every step will wait until one joins"
