"""One look at one SizedTemplate: measure its Workflows, and bring its WorkflowTemplate up to date."""

import asyncio
import time
from dataclasses import dataclass

from pipefit.api.definition import short_digest
from pipefit.api.model import Json
from pipefit.api.names import GROUP, INSTANCE_LABEL, TEMPLATE_LABEL
from pipefit.api.problems import Problem, Refusal
from pipefit.api.reasons import Reason
from pipefit.api.starting.template import TemplateStatus, check_sources, parse_template
from pipefit.api.timestamps import timestamp
from pipefit.controllers.prepare import Preparer
from pipefit.controllers.starting.status import obstacle_in, save_status
from pipefit.controllers.starting.template_workflows import TemplateWorkflows
from pipefit.kube.errors import ApiError
from pipefit.kube.kinds import SIZED_TEMPLATE, WORKFLOW_TEMPLATE
from pipefit.kube.transport import Kube
from pipefit.lifecycle.facts import Obstacle, Waiting
from pipefit.lifecycle.starting.children import needs_polling
from pipefit.lifecycle.starting.templates import is_minor_change, with_workflows
from pipefit.runtime.dependencies import Dependencies
from pipefit.runtime.request import Request, Result

# Digests of all that the WorkflowTemplate was made from but the history, and of its spec.
_INPUTS, _SPEC = f"{GROUP}/inputs-digest", f"{GROUP}/spec-digest"
_SHOWN = ("largest_step", "sizes", "sizes_omitted", "pipeline_digest", "usage_key", "warnings")


@dataclass(frozen=True)
class TemplateReconciler:
    kube: Kube
    preparer: Preparer
    dependencies: Dependencies
    workflows: TemplateWorkflows
    instance_id: str | None
    # The watches that only templates need begin with the first one.
    is_needed: asyncio.Event

    async def reconcile(self, request: Request) -> Result:
        key, ended = request.key, self.workflows.ended(request.key)
        if request.is_deleted:
            self.dependencies.clear(key)
            await self.workflows.release(key, ended)
            return Result()
        self.is_needed.set()
        metadata, before = (
            request.body["metadata"],
            TemplateStatus.model_validate(request.body.get("status") or {}),
        )
        when_idle = request.body["spec"].get("updatePolicy") == "WhenIdle"
        status = with_workflows(before, await self.workflows.measure(key, before, may_amend=not when_idle))
        # The memo lasts until something changes that the template was made from.
        version, memo = (metadata["uid"], metadata["generation"]), self.dependencies.memo(key)
        obstacle: Obstacle | None = None
        if ended or version not in memo:
            self.dependencies.clear(key)
            memo = self.dependencies.memo(key)
            try:
                status = await self._update(request, status, when_idle=when_idle)
            except (Refusal, Waiting) as found:
                obstacle = _with_last_update(found, status)
            await save_status(request, before, status, obstacle)
            if not needs_polling(obstacle) and status.reason != Reason.WAITING_FOR_IDLE:
                memo[version] = True
        elif status is not before:
            # One has ended since this look began, and the next is already asked for.
            return Result()
        await self.workflows.release(key, ended)
        return Result(retry=needs_polling(obstacle))

    async def _update(self, request: Request, status: TemplateStatus, *, when_idle: bool) -> TemplateStatus:
        key, spec = request.key, parse_template(request.body["spec"])
        submission, resolver = await self.preparer.size(key, spec, time.monotonic(), is_template=True)
        check_sources(key.name, resolver.objects)
        wanted = submission.rendered.workflow_template(key.name, is_measured=spec.measure is not False)
        digests = {_INPUTS: resolver.inputs_digest(), _SPEC: short_digest(wanted["spec"])}
        sized = status.replace(
            **{name: getattr(submission.resolved, name) for name in _SHOWN},
            reason=Reason.SIZED,
            message=f"the WorkflowTemplate {key.name} is up to date",
        )
        self.dependencies.add(key, WORKFLOW_TEMPLATE, key.name)
        try:
            if live := await self.kube.get(WORKFLOW_TEMPLATE.path(*key)):
                _check_owner(live, key.name)
                noted = live["metadata"].get("annotations", {})
                is_untouched = live["metadata"]["generation"] == status.template_generation
                if is_untouched and noted.get(_SPEC) == digests[_SPEC]:
                    return sized
                is_same_work = is_untouched and noted.get(_INPUTS) == digests[_INPUTS]
                if is_same_work and not sized.sizes_omitted and is_minor_change(status.sizes, sized.sizes):
                    return status.replace(reason=sized.reason, message=sized.message)
                if when_idle and self.workflows.may_be_working(key):
                    message = "the WorkflowTemplate is updated once none of its Workflows works"
                    if not is_same_work:
                        raise Waiting(Reason.WAITING_FOR_IDLE, message)
                    return status.replace(reason=Reason.WAITING_FOR_IDLE, message=message)
            generation = await self._write(request, wanted, live, digests)
        except ApiError as error:
            raise obstacle_in(error, WORKFLOW_TEMPLATE, "get, create and update") from error
        if live and generation != live["metadata"]["generation"]:
            request.emit("Updated", f"updated the WorkflowTemplate {key.name}", warning=False)
        return sized.replace(template_generation=generation, last_update_time=timestamp(time.time()))

    async def _write(self, request: Request, wanted: Json, live: Json | None, digests: dict[str, str]) -> int:
        """It names the version that was read, so it replaces nothing that has not been checked."""
        key, metadata = request.key, live["metadata"] if live else wanted["metadata"]
        labels = {TEMPLATE_LABEL: key.name} | ({INSTANCE_LABEL: self.instance_id} if self.instance_id else {})
        metadata = metadata | {
            "labels": metadata.get("labels", {}) | labels,
            "annotations": metadata.get("annotations", {}) | digests,
            "ownerReferences": [SIZED_TEMPLATE.owner_reference(request.body["metadata"])],
        }
        if live:
            written = await self.kube.replace(WORKFLOW_TEMPLATE.path(*key), wanted | {"metadata": metadata})
        else:
            written = await self.kube.create(
                WORKFLOW_TEMPLATE.path(key.namespace), wanted | {"metadata": metadata}
            )
        return int(written["generation"])


def _check_owner(template: Json, name: str) -> None:
    """That of a namesake which was deleted a moment ago is taken over, before it is collected as garbage."""
    owners = template["metadata"].get("ownerReferences", ())
    if not any((one["kind"], one["name"]) == (SIZED_TEMPLATE.name, name) for one in owners):
        message = (
            f"the WorkflowTemplate {name} exists and is not its own; use another name, or delete that one"
        )
        raise Refusal(Problem(Reason.NAME_TAKEN, message, ("metadata", "name")))


def _with_last_update(obstacle: Obstacle, status: TemplateStatus) -> Obstacle:
    if not status.last_update_time or isinstance(obstacle, Waiting) or obstacle.reason == Reason.NAME_TAKEN:
        return obstacle
    stays = Problem(obstacle.reason, f"meanwhile the WorkflowTemplate stays as of {status.last_update_time}")
    return type(obstacle)(*obstacle.problems, stays)
