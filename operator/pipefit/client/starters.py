"""Templates, schedules and sweeps for the client: finding them, and their specs from arguments."""

import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date
from operator import attrgetter

from pipefit.api.model import Json
from pipefit.api.problems import Problem, Refusal, listing, quote, suggest
from pipefit.api.reasons import Reason
from pipefit.api.starting.schedule import parse_schedule
from pipefit.api.starting.sweep import parse_sweep
from pipefit.api.timestamps import seconds_of, timestamp
from pipefit.client.cluster import Cluster
from pipefit.client.cron_workflows import workflow_of
from pipefit.client.errors import ClusterError, NotFoundError, UnreachableError
from pipefit.kube.kinds import SIZED_TEMPLATE
from pipefit.results.stored.ranking import ranked
from pipefit.results.stored.run import Run
from pipefit.results.stored.starters import Schedule, Starter, Stored, Sweep, Template

_STARTERS = (Sweep, Schedule, Template)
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


def split_kind(text: str, kinds: Iterable[str]) -> tuple[str | None, str]:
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
        return bool(split_kind(text, (Run.kind, *(view.kind for view in _STARTERS)))[0])
    return False


def find(cluster: Cluster, text: str) -> Run | Starter:
    """A bare name is a run's, or else that of the one other object that has it."""
    views = {view.kind: view for view in _STARTERS}
    kind, name = split_kind(text, (Run.kind, *views))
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
    """None where the login or the cluster is from before there were any."""
    try:
        path = SIZED_TEMPLATE.path() if all_namespaces else cluster.path(Template.kind)
        return list(map(Template, cluster.items(path, selector)))
    except ClusterError as error:
        if error.status not in (403, 404):
            raise
        return []


def source_of(cluster: Cluster, text: str) -> tuple[Json, Json]:
    """For `--from`: the pipeline, as `submit` takes it, and the further fields of the run."""
    sources = ("WorkflowTemplate", "ClusterWorkflowTemplate", "CronWorkflow", Template.kind, Schedule.kind)
    kind, name = split_kind(text, sources)
    if kind is None:
        raise Refusal(
            Problem(Reason.INVALID_SPEC, f"{quote(text)} has no kind; write workflowtemplate/{name}")
        )
    if kind.endswith("WorkflowTemplate"):
        return {
            "workflowTemplateRef": {"name": name} | ({"clusterScope": True} if kind[0] == "C" else {})
        }, {}
    if kind == "CronWorkflow":
        return workflow_of(cluster.get(cluster.path(kind, name))), {}
    found: Starter = read(cluster, Template, name) if kind == Template.kind else read(cluster, Schedule, name)
    spec = parse_schedule(found.spec).run_spec(time.time()) if kind == Schedule.kind else found.run_spec
    return spec["pipeline"], {field: value for field, value in spec.items() if field != "pipeline"}


def sweep_fields(
    matrix: Mapping[str, Iterable[object]] | None,
    sizes: Mapping[str, Iterable[Mapping[str, object]]] | None,
    maximize: str | None,
    minimize: str | None,
    **others: object,
) -> Json:
    if maximize and minimize:
        raise Refusal(Problem(Reason.INVALID_SPEC, "a sweep has one objective; give maximize or minimize"))
    axes = {
        part: {name: _listed(values) for name, values in given.items()}
        for part, given in (("parameters", matrix), ("steps", sizes))
        if given
    }
    objective = (maximize or minimize) and {
        "key": maximize or minimize,
        "goal": "Maximize" if maximize else "Minimize",
    }
    fields = {"matrix": axes, **others, "objective": objective or None}
    return {name: value for name, value in fields.items() if value is not None}


def _listed(values: object) -> object:
    """Text and mappings are left whole, for the check to refuse."""
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str | Mapping) else values


def having(verb: str, found: Stored) -> Stored:
    """Raises Refusal for a kind of which that cannot be asked."""
    if isinstance(found, Template) or (isinstance(found, Schedule) and verb != "suspend"):
        other_way = (
            "use Argo on its Workflows"
            if isinstance(found, Template)
            else "suspend it, or name one of its runs"
        )
        raise Refusal(Problem(Reason.UNSUPPORTED, f"{found.noun} {found.name} has no {verb}; {other_way}"))
    return found


def in_order(owner: Starter, runs: list[Run]) -> list[Run]:
    """Of a sweep's runs, only those of its matrix as it is now."""
    if not isinstance(owner, Sweep):
        return sorted(runs, key=attrgetter("name"))
    with suppress(Refusal):
        by_name = {run.name: run for run in runs}
        names = (f"{owner.name}-{key}" for key in parse_sweep(owner.spec).combinations)
        runs = [by_name[name] for name in names if name in by_name]
    if objective := owner.spec.get("objective"):
        return [run for run, _ in ranked(runs, objective["key"], descending=objective["goal"] == "Maximize")]
    return runs


def as_run(starter: Starter, runs: list[Run]) -> Run:
    """For suggestions: its own name and sizes, with the steps of its latest run."""
    started = [run for run in runs if run.start_time]
    status = started[-1].status if started else starter.manifest.get("status", {})
    return Run(starter.manifest | {"kind": starter.kind, "spec": starter.run_spec, "status": status})


def backfilled(
    schedule: Schedule, start: date | str, end: date | str | None, parallelism: int | None
) -> Json:
    """The spec with this backfill. Raises Refusal."""
    ends = (
        when.isoformat() if isinstance(when, date) else when
        for when in (start, end or timestamp(time.time()))
    )
    backfill = dict(zip(("from", "to"), ends, strict=True)) | (
        {} if parallelism is None else {"parallelism": parallelism}
    )
    spec, earlier = schedule.spec | {"backfill": backfill}, schedule.status.backfill
    parse_schedule(spec, seconds_of(schedule.manifest["metadata"]["creationTimestamp"])).backfill_times(
        time.time()
    )
    ends_before = [schedule.spec.get("backfill", {}).get(end) for end in ("from", "to")]
    if ends_before == [backfill["from"], backfill["to"]] and earlier and not earlier.next_time:
        message = "that range has had its runs; retry those that failed, or give just the times to run again"
        raise Refusal(Problem(Reason.INVALID_SPEC, message, ("spec", "backfill")))
    is_other = schedule.spec.get("backfill", backfill)["from"] != backfill["from"]
    if is_other and earlier and earlier.next_time and not schedule.stalled:
        message = (
            f"the one from {earlier.first} has not started all of its runs; wait for it, or remove the field"
        )
        raise Refusal(Problem(Reason.INVALID_SPEC, message, ("spec", "backfill")))
    return spec
