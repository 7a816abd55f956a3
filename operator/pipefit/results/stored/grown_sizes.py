"""The entries of `spec.steps` that would start each step at the memory that oomRetry grew it to."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction

from pipefit.api.edits import edited, sets_resource
from pipefit.api.model import Json
from pipefit.api.quantity import amount_of
from pipefit.api.size import MAX_CASES
from pipefit.results.step_names import size_key, without_items
from pipefit.results.stored.cases import CaseList, case_list, keys_reaching
from pipefit.results.stored.step import Step
from pipefit.sizing.learning.items import OWN_CASE_FACTOR, telling_inputs
from pipefit.sizing.patterns import exactly, matches


def grown_sizes(spec: Json, steps: Sequence[Step]) -> dict[str, Json]:
    """Each entry is whole, so that it can replace the one in the manifest."""
    present: dict[str, Json] = spec.get("steps") or {}
    # Of those that share a size, the hungriest comes last and decides.
    if not (grown := sorted(filter(_has_grown, steps), key=_limit)):
        return {}
    calls: dict[str, list[Step]] = defaultdict(list)
    for step in steps:
        calls[size_key(step.name, step.template)].append(step)
    keys_of = {name: keys_reaching(some[0]) for name, some in calls.items()}
    lists = {name: case_list(spec, name, keys_of) for name in {size_key(s.name, s.template) for s in grown}}
    apart = {name: _apart(calls[name], cases) for name, cases in lists.items()}
    changes: Json = defaultdict(dict)
    added: dict[str, dict[str, Json]] = defaultdict(dict)
    for step in grown:
        cases = lists[name := size_key(step.name, step.template)]
        index = _written_case(step, cases)
        if match := apart[name].get(step.name):
            added[name][repr(match)] = cases.case(index, match, _memory(step, {}))
        elif index is not None:
            for key in cases.keys:
                written = changes[key].setdefault("byInput", list(cases.written))
                written[index] = cases.case(index, cases.written[index]["match"], _memory(step, {}))
        else:
            for key in _keys_to_edit(present, step):
                changes[key] |= _memory(step, present.get(key, {}))
    for name, new in added.items():
        for key in lists[name].keys:
            changes[key]["byInput"] = [*new.values(), *changes[key].get("byInput", lists[name].written)]
    sizes = edited({"steps": present}, {"steps": changes})["steps"]
    # The lines that change come first.
    return {key: change | sizes[key] for key, change in changes.items()}


def _apart(calls: list[Step], cases: CaseList) -> dict[str, dict[str, str]]:
    """A match for each item that grew to twice what was enough for another of the same size."""
    if cases.obstacle or any("inputs" in cut for one in calls for cut in one.truncated):
        return {}
    names = telling_inputs([one.inputs for one in calls])
    enough: dict[int | None, Fraction] = {}
    for one in sorted(calls, key=_limit):
        if one.phase == "Succeeded" and _limit(one):
            enough.setdefault(_written_case(one, cases), _limit(one))
    grown = sorted(filter(_has_grown, calls), key=_limit, reverse=True)
    hungry = [
        one
        for one in grown
        if _limit(one) >= OWN_CASE_FACTOR * enough.get(_written_case(one, cases), _limit(one))
    ]
    room = MAX_CASES - len(cases.written) if names else 0
    return {one.name: exactly({name: one.inputs[name] for name in names}) for one in hungry[:room]}


def _written_case(step: Step, cases: CaseList) -> int | None:
    """Not the one in its status: the spec may have been edited since."""
    return next((index for index, match in enumerate(cases.matches) if matches(match, step.inputs)), None)


def _memory(step: Step, size: Json) -> Json:
    """In the spelling of `size`."""
    limit = step.resources.limits["memory"]
    request = {"memory": step.resources.requests.get("memory", limit)}
    return ({"requests": request} if "requests" in size else request) | {"limits": {"memory": limit}}


def _limit(step: Step) -> Fraction:
    return amount_of(step.resources.limits.get("memory")) or Fraction(0)


def _has_grown(step: Step) -> bool:
    limit = step.resources.limits.get("memory")
    is_raised = bool(step.growths) or (bool(step.oom_kills) and limit != step.oom_kills[0])
    return step.phase == "Succeeded" and bool(limit) and is_raised


def _keys_to_edit(present: dict[str, Json], step: Step) -> list[str]:
    """Exact keys that disagree are an error, so all that already set the step's memory have to change."""
    own = [key for key in present if key in step.spellings()]
    groups = [key for key in present if f"/{key}/" in f"/{without_items(step.name)}"]
    deciding = [key for key in (*own, *groups) if sets_resource(present[key], "memory")]
    return deciding or own[:1] or [size_key(step.name, step.template)]
