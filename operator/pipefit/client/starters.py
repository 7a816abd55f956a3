"""Templates, schedules and sweeps for the client: their specs from arguments, and their runs."""

import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date
from operator import attrgetter

from pipefit.api.model import Json
from pipefit.api.problems import Problem, Refusal
from pipefit.api.reasons import Reason
from pipefit.api.starting.schedule import parse_schedule
from pipefit.api.starting.sweep import parse_sweep
from pipefit.api.timestamps import seconds_of, timestamp
from pipefit.client.edits import as_json
from pipefit.results.stored.ranking import ranked
from pipefit.results.stored.run import Run
from pipefit.results.stored.starters import Schedule, Starter, Stored, Sweep, Template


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
    return as_json({name: value for name, value in fields.items() if value is not None})


def _listed(values: object) -> object:
    """Text and mappings are left whole, for the check to refuse."""
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str | Mapping) else values


def require_support(verb: str, found: Stored) -> Stored:
    """Raises Refusal if this kind of object has no such verb."""
    if isinstance(found, Template) or (isinstance(found, Schedule) and verb not in ("suspend", "resume")):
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
    """For suggestions: its own name and sizes, with the steps of a sweep's best run or else the latest."""
    started = (run for run in (runs if isinstance(starter, Sweep) else reversed(runs)) if run.start_time)
    status = next((run.status for run in started), starter.manifest.get("status", {}))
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
