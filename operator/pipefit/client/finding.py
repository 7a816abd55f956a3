"""Finds runs, sweeps, schedules and templates by NAME or KIND/NAME."""

from collections.abc import Iterable
from contextlib import suppress

from pipefit.api.problems import Problem, Refusal, listing, quote, suggest
from pipefit.api.reasons import Reason
from pipefit.client.cluster import Cluster
from pipefit.client.errors import ClusterError, NotFoundError, UnreachableError
from pipefit.kube.kinds import SIZED_TEMPLATE
from pipefit.results.stored.run import Run
from pipefit.results.stored.starters import Schedule, Starter, Stored, Sweep, Template

_STARTERS = (Sweep, Schedule, Template)
_OWN_KINDS = tuple(view.kind for view in (Run, *_STARTERS))
# As kubectl spells them, and in short.
_SPELLINGS = {
    "SizedRun": ("szr", "run"),
    "SizedRunSweep": ("szw", "sweep"),
    "SizedRunSchedule": ("szs", "schedule"),
    "SizedTemplate": ("szt", "template"),
    "WorkflowTemplate": ("wftmpl",),
    "ClusterWorkflowTemplate": ("cwftmpl", "cwft"),
    "CronWorkflow": ("cronwf", "cwf"),
}


def split_kind(text: str, kinds: Iterable[str] = _OWN_KINDS) -> tuple[str | None, str]:
    """`szw/grid` and `sizedrunsweep.pipefit.dev/grid` give SizedRunSweep and grid."""
    written, slash, name = text.partition("/")
    if not slash:
        return None, text
    known = {word: kind for kind in kinds for word in (kind.lower(), *_SPELLINGS[kind])}
    word = written.lower().partition(".")[0]
    if kind := known.get(word) or known.get(word.removesuffix("s")):
        return kind, name
    message = f"{quote(written)} is no kind that will do here; {suggest(written, known, most=20)}"
    raise Refusal(Problem(Reason.INVALID_SPEC, message))


def has_kind(text: str) -> bool:
    """A usage key may hold a slash too."""
    with suppress(Refusal):
        return bool(split_kind(text)[0])
    return False


def find(cluster: Cluster, text: str) -> Run | Starter:
    """A bare name is a run's, or else that of the one other object that has it."""
    views = {view.kind: view for view in _STARTERS}
    kind, name = split_kind(text)
    if kind in views:
        return read(cluster, views[kind], name)
    try:
        return read(cluster, Run, name)
    except NotFoundError:
        found: list[Starter] = []
        for view in views.values() if kind is None else ():
            try:
                found.append(read(cluster, view, name))
            except UnreachableError:
                raise
            except ClusterError:  # A login or a cluster from before these kinds has none.
                continue
        if not found:
            raise
    if len(found) > 1:
        choices = listing([f"{one.noun}/{name}" for one in found])
        raise ClusterError(f"{quote(name)} could be {choices}; write one of those")
    return found[0]


def read(cluster: Cluster, view: type[Stored], name: str, namespace: str | None = None) -> Stored:
    try:
        return view(cluster.get(cluster.path(view.kind, name, namespace)))
    except NotFoundError:
        hint = "pipefit list" if view is Run else f"kubectl get {_SPELLINGS[view.kind][0]}"
        message = f"there is no {view.noun} {quote(name)} in namespace {namespace or cluster.namespace}"
        raise NotFoundError(f"{message}; see `{hint}`", 404) from None


def templates(cluster: Cluster, selector: str | None, all_namespaces: bool) -> list[Template]:
    """Empty where the login or the cluster is from before there were any."""
    try:
        path = SIZED_TEMPLATE.path() if all_namespaces else cluster.path(Template.kind)
        return list(map(Template, cluster.items(path, selector)))
    except ClusterError as error:
        if error.status not in (403, 404):
            raise
        return []
