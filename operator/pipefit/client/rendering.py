"""What the operator would make of a run, without creating anything.

It is the operator's own render and fit check, on what the user's login may read. What it may not read is
left unchecked, and the verdict says so. The operator publishes its --executor-resources nowhere, so the
verdicts agree only where the same value is passed here.
"""

from contextlib import suppress
from dataclasses import dataclass

from pipefit.api.history import UNREADABLE
from pipefit.api.model import Json
from pipefit.api.references import Reference, References
from pipefit.api.spec import SizedRunSpec
from pipefit.client.cluster import Cluster
from pipefit.client.errors import ForbiddenError, NotFoundError
from pipefit.kube import kinds
from pipefit.kube.kind import Kind
from pipefit.pipelines.rendered import Rendered
from pipefit.sizing.fit.facts import ClusterFacts, needed_names, trim_node
from pipefit.sizing.fit.verdict import Verdict, check_fit, default_limits
from pipefit.sources.resolver import Resolver


@dataclass(frozen=True)
class Preview:
    rendered: Rendered
    verdict: Verdict


def preview(
    cluster: Cluster, spec: SizedRunSpec, references: References, executor_resources: Json | None = None
) -> Preview:
    """`references` holds what is not in the cluster yet, such as the run's own ConfigMap.

    Raises Refusal where the run cannot be rendered, and ClusterError where its pipeline cannot be read.
    """
    resolver = Resolver(spec, references.objects)
    rendered = _render(cluster, cluster.namespace, resolver)
    claims, accounts = needed_names(rendered.steps)
    nodes = _readable(cluster, cluster.path("Node"))
    facts = ClusterFacts(
        quotas=_readable(cluster, cluster.path("ResourceQuota")),
        limit_ranges=_readable(cluster, cluster.path("LimitRange")),
        nodes=None if nodes is None else [trim_node(node) for node in nodes],
        claims=_existing(cluster, kinds.CLAIM, claims),
        service_accounts=_existing(cluster, kinds.SERVICE_ACCOUNT, accounts),
        executor_resources=executor_resources,
    )
    while resolver.drop_unfit(verdict := check_fit(rendered.steps, facts)):
        rendered = _render(cluster, cluster.namespace, resolver)
    return Preview(rendered, verdict)


def render_in(
    cluster: Cluster, namespace: str, spec: SizedRunSpec, references: References
) -> tuple[Rendered, str]:
    """The first half of `preview`: the run as the operator would render it, and its pipeline's digest."""
    resolver = Resolver(spec, references.objects)
    return _render(cluster, namespace, resolver), resolver.digest()


def _render(cluster: Cluster, namespace: str, resolver: Resolver) -> Rendered:
    limits = default_limits(_readable(cluster, cluster.path("LimitRange", namespace=namespace)))
    rendered = None
    # The message for an unknown profile lists the others.
    for profile in (resolver.profiles and _readable(cluster, cluster.path("SizeProfile"))) or ():
        resolver.objects.setdefault(Reference("SizeProfile", profile["metadata"]["name"]), profile)
    while rendered is None:
        for reference in resolver.wanted:
            resolver.objects[reference] = _read(cluster, reference, namespace)
        rendered = resolver.render(limits)
    return rendered


def _read(cluster: Cluster, reference: Reference, namespace: str) -> Json | None:
    try:
        return cluster.read_reference(reference, namespace)
    except ForbiddenError:
        if reference.kind != "SizeHistory":
            raise
        return {UNREADABLE: "you may not read SizeHistories, though the operator may"}


def _readable(cluster: Cluster, path: str) -> list[Json] | None:
    try:
        return list(cluster.items(path))
    except (ForbiddenError, NotFoundError):
        return None


def _existing(cluster: Cluster, kind: Kind, names: set[str]) -> set[str] | None:
    existing = set()
    try:
        for name in sorted(names):
            with suppress(NotFoundError):
                cluster.get(kind.path(cluster.namespace, name))
                existing.add(name)
    except ForbiddenError:
        return None
    return existing
