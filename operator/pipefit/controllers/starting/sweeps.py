"""One look at one SizedRunSweep."""

import time
from functools import partial

from cachetools import LRUCache

from pipefit.api.model import Json
from pipefit.api.problems import Refusal
from pipefit.api.starting.runs import samples_of
from pipefit.api.starting.sweep import Sweep, SweepStatus, parse_sweep
from pipefit.controllers.prepare import Preparer
from pipefit.controllers.starting.children import Children
from pipefit.controllers.starting.status import save_status
from pipefit.lifecycle.starting.children import Checked, Plan, cancellations, needs_polling
from pipefit.lifecycle.starting.sweeps import believed_active, decide_sweep
from pipefit.results.stored.ranking import value_of
from pipefit.results.stored.run import Run
from pipefit.results.stored.step import UnknownName
from pipefit.runtime.compute import compute
from pipefit.runtime.request import Request, Result

_REMEMBERED_COMBINATIONS = 20_000


class SweepReconciler:
    def __init__(self, children: Children, preparer: Preparer) -> None:
        self._children, self._preparer = children, preparer
        # By UID and generation. Expanding the matrix at each look would make every run pay for all.
        self._sweeps: LRUCache[tuple[str, int], Sweep] = LRUCache(
            _REMEMBERED_COMBINATIONS, lambda sweep: max(len(sweep.combinations), 200)
        )

    async def reconcile(self, request: Request) -> Result:
        key, children = request.key, self._children
        if request.is_deleted:
            self._preparer.forget(key)
            return Result()
        if not children.are_known(key.namespace):
            return Result(retry=True)
        before = SweepStatus.model_validate(request.body.get("status") or {})
        try:
            sweep = await self._parsed(request.body)
        except Refusal as refusal:
            for action in cancellations(children.of(request)) if request.body["spec"].get("cancel") else ():
                await children.perform(request, action)
            await save_status(request, before, before, refusal)
            return Result()
        await children.confirm(request, believed_active(key.name, before))
        is_over = (
            before.completion_time and before.observed_generation == request.body["metadata"]["generation"]
        )
        checked = Checked(None, before.warnings)
        if not is_over:
            checked = await self._preparer.check(request, partial(samples_of, sweep))
        scores: dict[str, float | str] = {}

        def score(name: str, body: Json | None) -> None:
            assert sweep.spec.objective
            try:
                scores[name] = (
                    value_of(Run(body), sweep.spec.objective.key) if body else f"run {name} is gone"
                )
            except UnknownName as unknown:
                scores[name] = str(unknown)

        def decide(checked: Checked) -> Plan[SweepStatus]:
            return decide_sweep(key.name, sweep, before, children.of(request), checked, scores, time.time())

        plan = await children.follow(request, decide, checked, score)
        await save_status(request, before, plan.status, plan.obstacle)
        if plan.status.completion_time:
            self._preparer.forget(key)
        return Result(retry=needs_polling(plan.obstacle))

    async def _parsed(self, body: Json) -> Sweep:
        version = (body["metadata"]["uid"], body["metadata"]["generation"])
        if not (sweep := self._sweeps.get(version)):
            sweep = self._sweeps[version] = await compute(0, partial(parse_sweep, body["spec"]))
        return sweep
