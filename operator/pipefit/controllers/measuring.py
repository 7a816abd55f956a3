"""From an attempt's tries and their samples to its usage, and in the end to its pipeline's history."""

import time
from collections.abc import Mapping
from dataclasses import dataclass

from pipefit.api.starting.template import TemplateStatus
from pipefit.api.status.run import SizedRunStatus
from pipefit.api.timestamps import seconds_of
from pipefit.controllers.histories import Histories
from pipefit.lifecycle.facts import Measured
from pipefit.lifecycle.run import StoredSizedRun
from pipefit.monitoring.sampler import Sampler
from pipefit.results.bounds import pods_with_room_for_usage
from pipefit.results.outcome import Outcome
from pipefit.results.usage.recording import Record, record_of
from pipefit.results.usage.totals import run_usage
from pipefit.results.usage.tries import Samples, used_by
from pipefit.runtime.cache import Key
from pipefit.runtime.compute import compute

_SECONDS_PER_TRY = 2e-5
_MOST_INLINE = 500


@dataclass(frozen=True)
class Measuring:
    _sampler: Sampler
    _histories: Histories
    _prices: Mapping[str, float]

    def forget(self, key: Key) -> None:
        self._sampler.forget(key)

    def follow(self, key: Key, run: StoredSizedRun, status: SizedRunStatus) -> None:
        def saved() -> dict[str, Samples]:
            steps = run.status.steps if run.status.attempt == status.attempt else ()
            return {one.pod_name: Samples.shown_in(one.usage) for one in steps if one.pod_name and one.usage}

        started = seconds_of(status.start_time) if status.start_time else time.time()
        self._sampler.follow(key, status.workflow_name or "", started, saved)

    def sample(self, key: Key, workflow: str, started: float) -> None:
        """As `follow`, for a Workflow that has no run."""
        self._sampler.follow(key, workflow, started, dict)

    async def measure(
        self,
        key: Key,
        status: SizedRunStatus | TemplateStatus,
        outcome: Outcome,
        ended: tuple[str, int] | None,
    ) -> Measured:
        """For what is followed. `ended` is the UID and the number of an attempt that is to be recorded."""
        tries = outcome.tries
        samples = await self._sampler.samples(key, tries, are_final=bool(ended))

        def work() -> tuple[Measured, Record | None]:
            used = used_by(tries, samples)
            shown = pods_with_room_for_usage(outcome.steps)
            by_pod = {one.of.pod: usage for one in used if one.of.pod in shown and (usage := one.usage())}
            measured = Measured(
                run_usage(used, status.sizes, self._prices, status.sizes_omitted) if used else None, by_pod
            )
            return measured, record_of(*ended, used) if ended else None

        measured, record = (
            work() if len(tries) <= _MOST_INLINE else await compute(len(tries) * _SECONDS_PER_TRY, work)
        )
        if record and record.steps and status.usage_key:
            await self._histories.add(key.namespace, status.usage_key, record)
        return measured
