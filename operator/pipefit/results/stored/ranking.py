"""One number of a run, to rank it by: a metric, an output, a parameter, its duration or its cost."""

import copy
import math
from collections.abc import Iterable
from contextlib import suppress

from pipefit.api.problems import quote
from pipefit.api.reasons import RETRY_CAUSES
from pipefit.api.timestamps import seconds_of
from pipefit.results.step_names import is_loop_item, without_items
from pipefit.results.stored.cases import keys_reaching, reaches
from pipefit.results.stored.cells import find_cells, unknown_key
from pipefit.results.stored.run import Run
from pipefit.results.stored.step import UnknownName, choices

_NO_PRICE = "give the operator --prices, or each SizeProfile a pricePerHour"


def value_of(run: Run, key: str) -> float:
    """Raises UnknownName, which says why there is none. A duration is in seconds."""
    if (name := key.removeprefix("parameters.")) != key and name in (
        given := run.default_parameters | run.parameters
    ):
        return _number(run, key, given[name])
    step, _, figure = key.rpartition(".")
    cells = [] if key in ("duration", "cost") else find_cells(run, key)
    if not cells and figure in ("duration", "cost"):
        found = _duration(run, step) if figure == "duration" else _cost(run, step)
        if found is None:
            advice = _NO_PRICE if figure == "cost" else "it has not run"
            raise UnknownName(f"run {run.name} has no {quote(key)}; {advice}")
        return found
    if not cells:
        raise unknown_key([run], key)
    if len(cells) > 1:
        columns = choices("", (cell.column for cell in cells))
        raise UnknownName(f"{quote(key)} fits several values of run {run.name}, so name one; {columns}")
    return _number(run, key, cells[0].value)


def _number(run: Run, key: str, value: object) -> float:
    with suppress(ValueError):
        if math.isfinite(number := float(str(value))):
            return number
    raise UnknownName(f"{quote(key)} of run {run.name} is {quote(value)}, which is no finite number")


def _attempts(run: Run) -> list[dict[str, str]]:
    """The latest, and those whose work it carried on. Without them a retried run would seem the best."""
    attempts = [run.status, *run.status.get("history", ())]
    first = next((n for n, one in enumerate(attempts) if one.get("cause") not in RETRY_CAUSES), len(attempts))
    return [one for one in attempts[: first + 1] if one.get("startTime")]


def _duration(run: Run, name: str) -> float | None:
    if not name:
        ended = [one for one in _attempts(run) if one.get("completionTime")]
        spans = [seconds_of(one["completionTime"]) - seconds_of(one["startTime"]) for one in ended]
        return sum(spans) if run.completion_time and spans else None
    steps = run.find_steps(name)
    if run.status.get("stepsOmitted") and any(is_loop_item(step.name) for step in steps):
        raise UnknownName(f"run {run.name} has too many steps to list all of {quote(name)}; rank by duration")
    # A step's own clock leaves out its wait for a node, which says nothing about the hardware's speed.
    seconds = [
        (step.usage and step.usage.seconds) or step.duration.total_seconds()
        for step in steps
        if step.completion_time and step.duration is not None and not step.cached
    ]
    return sum(seconds) if seconds else None


def _cost(run: Run, name: str) -> float | None:
    # Status keeps the usage of two attempts.
    usages = [results.get("usage") or {} for results in (run.status, run.status.get("previousResults") or {})]
    if (count := len(_attempts(run))) > len(usages):
        raise UnknownName(f"run {run.name} was carried on more than once, so its whole cost is not known")
    steps = [step for usage in usages[:count] for step in usage.get("steps", ())]
    if name:
        chosen = {without_items(step.name) for step in run.find_steps(name)}
        counted = needed = [one for one in steps if one["name"] in chosen]
    else:
        # A size without a price must not win for that reason. The steps around it may well have none.
        keys = run.spec.get("steps", {})
        reaching = ((step.name, keys_reaching(step)) for step in (run.steps if keys else ()))
        sized = {without_items(path) for path, names in reaching if any(reaches(key, names) for key in keys)}
        needed = [one for one in steps if one["name"] in sized or "gpu" in one.get("requests", ())]
        counted = usages[:count]
    costs = [one["cost"] for one in counted if "cost" in one]
    return sum(costs) if costs and all("cost" in one for one in needed) else None


def ranked(runs: Iterable[Run], key: str, *, descending: bool) -> list[tuple[Run, float | None]]:
    """Each with its value. Those that have none, or have not succeeded, come last."""
    values: list[tuple[Run, float | None]] = []
    for run in runs:
        try:
            # A run keeps the steps that it has built. A copy's go with it.
            values.append((run, value_of(copy.copy(run), key) if not run.superseded else None))
        except UnknownName:
            values.append((run, None))

    def rank(run: Run, value: float | None) -> tuple[bool, bool, float, str]:
        return value is None, not run.succeeded, (value or 0) * (-1 if descending else 1), run.name

    return sorted(values, key=lambda pair: rank(*pair))
