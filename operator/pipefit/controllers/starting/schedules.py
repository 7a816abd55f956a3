"""One look at one SizedRunSchedule."""

import time
from dataclasses import dataclass

from pipefit.api.problems import Refusal
from pipefit.api.starting.runs import sample_of
from pipefit.api.starting.schedule import ScheduleStatus, parse_schedule
from pipefit.api.timestamps import seconds_of
from pipefit.controllers.prepare import Preparer
from pipefit.controllers.starting.children import Children
from pipefit.controllers.starting.status import save_status
from pipefit.lifecycle.starting.children import Checked, Plan, needs_polling
from pipefit.lifecycle.starting.schedules import decide_schedule, missed_event
from pipefit.runtime.request import Request, Result


@dataclass(frozen=True)
class ScheduleReconciler:
    children: Children
    preparer: Preparer

    async def reconcile(self, request: Request) -> Result:
        key, children = request.key, self.children
        if request.is_deleted:
            self.preparer.forget(key)
            return Result()
        if not children.are_known(key.namespace):
            return Result(retry=True)
        before = ScheduleStatus.model_validate(request.body.get("status") or {})
        created = seconds_of(request.body["metadata"]["creationTimestamp"])
        try:
            schedule = parse_schedule(request.body["spec"], created)
        except Refusal as refusal:
            await save_status(request, before, before, refusal)
            return Result()
        await children.confirm(request, before.active)
        checked = await self.preparer.check(request, lambda: [sample_of(schedule, created)])
        now = time.time()

        def decide(checked: Checked) -> Plan[ScheduleStatus]:
            return decide_schedule(key.name, schedule, before, children.of(request), checked, now)

        plan = await children.follow(request, decide, checked)
        await save_status(
            request, before, plan.status, plan.obstacle, missed_event(before, plan.status, key.name)
        )
        for name in plan.expired:
            await children.delete(request, name)
        return Result(now + plan.requeue_in - time.time(), retry=needs_polling(plan.obstacle))
