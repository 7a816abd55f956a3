"""Measuring the Workflows that others submit from a SizedTemplate.

The template has Argo label them. One is watched until it has been measured, and then loses that label. It
gets no finalizer, since it is not pipefit's to hold back.
"""

import time
from collections import defaultdict
from functools import partial
from typing import NamedTuple

from pipefit.api.model import Json
from pipefit.api.names import RUN_UID_LABEL, TEMPLATE_LABEL, UNMEASURED_LABEL
from pipefit.api.reasons import ENDED_PHASES
from pipefit.api.starting.template import MeasuredWorkflow, TemplateStatus
from pipefit.api.timestamps import seconds_of
from pipefit.backends.amendments import amend
from pipefit.backends.reading import WorkflowReader
from pipefit.backends.workflows import has_ended
from pipefit.controllers.measuring import Measuring
from pipefit.kube.errors import ApiError
from pipefit.kube.kinds import WORKFLOW
from pipefit.kube.transport import Kube
from pipefit.results.argo.steps import PodLookup
from pipefit.results.argo.workflow import read_workflow
from pipefit.results.outcome import Outcome
from pipefit.runtime.cache import Key, ObjectCache

_COALESCING_SECONDS = 2


class Measurement(NamedTuple):
    has_ended: bool
    wants_measuring: bool


def workflow_cache() -> ObjectCache[Measurement]:
    def summarize(workflow: Json) -> Measurement:
        return Measurement(
            has_ended(workflow), workflow["metadata"]["labels"].get(UNMEASURED_LABEL) == "true"
        )

    return ObjectCache(
        WORKFLOW,
        summarize,
        owner_of=lambda workflow: workflow["metadata"]["labels"].get(TEMPLATE_LABEL),
        # A SizedRun that refers to the template measures its own.
        selector=f"{UNMEASURED_LABEL},!{RUN_UID_LABEL}",
    )


def coalescing_seconds(before: Measurement, after: Measurement) -> float:
    return 0 if after.has_ended else _COALESCING_SECONDS


class TemplateWorkflows:
    def __init__(self, kube: Kube, cache: ObjectCache[Measurement], measuring: Measuring) -> None:
        self._kube, self._cache, self._measuring, self._reader = kube, cache, measuring, WorkflowReader(kube)
        # By template and Workflow: the version that was last read.
        self._seen: dict[Key, dict[Key, int]] = defaultdict(dict)

    def may_be_working(self, template: Key) -> bool:
        is_known = self._cache.is_synced(template.namespace)
        return not is_known or self.ended(template) != self._cache.owned_by(template)

    def ended(self, template: Key) -> list[Key]:
        entries = ((key, self._cache.entry(key)) for key in self._cache.owned_by(template))
        return [key for key, entry in entries if entry and entry.summary.has_ended]

    async def measure(
        self, template: Key, status: TemplateStatus, *, may_amend: bool
    ) -> list[MeasuredWorkflow]:
        """Samples those that work, and adds those that have ended to the SizeHistory."""
        seen, found = self._seen[template], list[MeasuredWorkflow]()
        for key in self._cache.owned_by(template):
            entry = self._cache.entry(key)
            if not (entry and entry.summary.wants_measuring):
                continue
            if not entry.summary.has_ended and seen.get(key) == entry.version:
                continue
            if not (workflow := self._cache.get(key) or await self._kube.get(WORKFLOW.path(*key))):
                continue
            seen.setdefault(key, 0)
            found += filter(None, [await self._measure(key, workflow, status)])
            if may_amend:
                await amend(self._kube, workflow, stored=True)
            seen[key] = entry.version
        return found

    async def release(self, template: Key, ended: list[Key]) -> None:
        """Call it once their figures are saved."""
        for key in ended:
            try:
                await self._kube.merge(
                    WORKFLOW.path(*key), {"metadata": {"labels": {UNMEASURED_LABEL: None}}}
                )
            except ApiError as error:
                if error.status != 404:
                    raise
            self._cache.forget(key)
        seen = self._seen[template]
        for key in seen.keys() - self._cache.owned_by(template):
            self._measuring.forget(key)
            del seen[key]
        if not seen:
            del self._seen[template]

    async def _measure(self, key: Key, workflow: Json, status: TemplateStatus) -> MeasuredWorkflow | None:
        def read(pods: PodLookup) -> Outcome:
            return read_workflow(workflow, pods=pods)

        outcome = await self._reader.read(workflow, read)
        start_time = (workflow.get("status") or {}).get("startedAt")
        self._measuring.sample(key, key.name, seconds_of(start_time) if start_time else time.time())
        # Whatever `argo retry` does, a Workflow is one attempt, so that its kept steps count once.
        attempt = (workflow["metadata"]["uid"], 1) if outcome.phase in ENDED_PHASES else None
        measured = await self._measuring.measure(key, status, outcome, attempt)
        entry = partial(MeasuredWorkflow, name=key.name, phase=outcome.phase, usage_key=status.usage_key)
        times = {"start_time": start_time, "completion_time": outcome.completion_time}
        return entry(**times, usage=measured.usage) if attempt else None
