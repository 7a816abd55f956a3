"""When a new measurement is worth another WorkflowTemplate, and what a template keeps of its Workflows."""

from collections.abc import Sequence

import orjson

from pipefit.api.quantity import amount_of
from pipefit.api.starting.template import MeasuredWorkflow, TemplateStatus
from pipefit.api.status.run import SubmittedSize
from pipefit.documents.limits import stored_size

# A change matters if it is beyond both this share and this amount.
_SHARE, _AMOUNTS = 0.1, {"cpu": 0.05, "memory": 16 * 2**20}
# Too little memory costs a try, so a rise matters sooner. The suggestion has a margin of 5%.
_MEMORY_RISE = 0.02
_MOST_WORKFLOWS = 200
_STEPS_BUDGET = 128 * 1024


def is_minor_change(before: Sequence[SubmittedSize], after: Sequence[SubmittedSize]) -> bool:
    """Whether the sizes differ, but only by amounts that are not worth an update."""
    old, new = _amounts(before), _amounts(after)
    if old == new or old.keys() != new.keys():
        return False
    for (step, side, resource), was in old.items():
        change = new[step, side, resource] - was
        is_rise = resource == "memory" and change > was * _MEMORY_RISE
        if is_rise or abs(change) > max(was * _SHARE, _AMOUNTS.get(resource, 0)):
            return False
    return True


def _amounts(sizes: Sequence[SubmittedSize]) -> dict[tuple[str, str, str], float]:
    return {
        (step, side, resource): float(amount_of(text) or 0)
        for size in sizes
        for side, amounts in (size.resources.manifest() if size.resources else {}).items()
        for resource, text in amounts.items()
        for step in size.steps
    }


def with_workflows(status: TemplateStatus, ended: Sequence[MeasuredWorkflow]) -> TemplateStatus:
    """One that is seen again, after a crash or `argo retry`, replaces its entry."""
    if not ended:
        return status
    known = {one.name: one for one in status.workflows}
    entries = known | {one.name: one for one in ended}
    newest_first = sorted(entries.values(), key=lambda one: one.completion_time or "", reverse=True)
    room, kept = _STEPS_BUDGET, []
    for one in newest_first[:_MOST_WORKFLOWS]:
        if (usage := one.usage) and (room := room - stored_size(orjson.dumps(usage.manifest()))) < 0:
            one = one.replace(usage=usage.without_steps())
        kept.append(one)
    return status.replace(workflows=kept, measured=status.measured + len(entries) - len(known))
