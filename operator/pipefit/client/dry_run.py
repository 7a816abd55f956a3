"""What the operator would make of a run, without creating anything.

It is the operator's own render and fit check, on what the user's login may read. What it may not read is
left unchecked, and the verdict says so. The operator publishes its --executor-resources nowhere, so the
verdicts agree only where the same value is passed here.
"""

from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import quote as escape

from pipefit.api.model import Json
from pipefit.api.references import Reference, References, Unfetched
from pipefit.api.spec import SizedRunSpec
from pipefit.client.cluster import Cluster
from pipefit.client.errors import ForbiddenError, NotFoundError
from pipefit.pipelines.render import render
from pipefit.pipelines.rendered import Rendered
from pipefit.sizing.fit.facts import ClusterFacts, needed_names, trim_node
from pipefit.sizing.fit.verdict import Verdict, check_fit, default_limits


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
    inside = _inside(cluster.namespace)
    limit_ranges = _readable(cluster, f"{inside}/limitranges")
    rendered = _render(cluster, cluster.namespace, spec, references, limit_ranges)
    claims, accounts = needed_names(rendered.steps)
    nodes = _readable(cluster, "/api/v1/nodes")
    facts = ClusterFacts(
        quotas=_readable(cluster, f"{inside}/resourcequotas"),
        limit_ranges=limit_ranges,
        nodes=None if nodes is None else [trim_node(node) for node in nodes],
        claims=_existing(cluster, f"{inside}/persistentvolumeclaims", claims),
        service_accounts=_existing(cluster, f"{inside}/serviceaccounts", accounts),
        executor_resources=executor_resources,
    )
    return Preview(rendered, check_fit(rendered.steps, facts))


def render_in(cluster: Cluster, namespace: str, spec: SizedRunSpec, references: References) -> Rendered:
    """The first half of `preview`: the run as the operator would render it in this namespace."""
    limit_ranges = _readable(cluster, f"{_inside(namespace)}/limitranges")
    return _render(cluster, namespace, spec, references, limit_ranges)


def _inside(namespace: str) -> str:
    return f"/api/v1/namespaces/{escape(namespace, safe='')}"


def _render(
    cluster: Cluster,
    namespace: str,
    spec: SizedRunSpec,
    references: References,
    limit_ranges: list[Json] | None,
) -> Rendered:
    limits = default_limits(limit_ranges)
    objects = dict(references.objects)
    if any(size and size.profile for size in (spec.resources, *spec.steps.values())):
        # The message for an unknown profile lists the others.
        for profile in _readable(cluster, cluster.path("SizeProfile")) or ():
            objects.setdefault(Reference("SizeProfile", profile["metadata"]["name"]), profile)
    while True:
        try:
            return render(spec, References(objects, complete=False), limits)
        except Unfetched as wanted:
            objects[wanted.reference] = cluster.read_reference(wanted.reference, namespace)


def _readable(cluster: Cluster, path: str) -> list[Json] | None:
    try:
        return cluster.list(path)
    except (ForbiddenError, NotFoundError):
        return None


def _existing(cluster: Cluster, collection: str, names: set[str]) -> set[str] | None:
    existing = set()
    try:
        for name in sorted(names):
            with suppress(NotFoundError):
                cluster.get(f"{collection}/{name}")
                existing.add(name)
    except ForbiddenError:
        return None
    return existing
