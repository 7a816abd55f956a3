"""Whether real Pods got what the run asked for. Pods are read one by one, never watched."""

from pipefit.api.reasons import Phase
from pipefit.api.status.run import SizedRunStatus
from pipefit.kube.errors import ApiError
from pipefit.kube.kinds import POD
from pipefit.kube.transport import Kube
from pipefit.results.pod_check import asked_for, bypassed_queue, difference, is_in_flux
from pipefit.results.step_names import without_items
from pipefit.results.usage.tries import Try
from pipefit.runtime.cache import Key
from pipefit.sizing.patterns import sized_name

_MOST_AT_ONCE = 20


class PodChecks:
    def __init__(self, kube: Kube) -> None:
        self._kube = kube
        self._checked: dict[Key, set[int]] = {}

    def forget(self, key: Key) -> None:
        self._checked.pop(key, None)

    async def check(
        self, key: Key, status: SizedRunStatus, tries: list[Try], *, is_revised: bool, is_queued: bool
    ) -> str | None:
        """How a pod differs, "" if none does, or None if there was none to look at."""
        checked, verdict = self._checked.setdefault(key, set()), None
        # One item of a loop stands for all those of its size.
        due = {
            hash(
                (
                    status.attempt,
                    without_items(step.name),
                    repr(step.resources and vars(step.resources)),
                    repr(step.parts),
                )
            ): step
            for step in status.steps
            if step.pod_name and not step.kept_from
        }
        # These got their size before it was changed, or have grown since.
        pinned = {one.pod for one in tries if one.size}
        submitted = {name: size for size in status.sizes for name in size.steps}
        for shape in [shape for shape in due if shape not in checked][:_MOST_AT_ONCE]:
            try:
                pod = await self._kube.get(POD.path(key.namespace, due[shape].pod_name))
            except ApiError as error:
                if error.status != 403:
                    raise
                break
            case = due[shape].case
            size = submitted.get(sized_name(without_items(due[shape].name), case.name if case else None))
            step = asked_for(due[shape].manifest(), None if due[shape].pod_name in pinned else size)
            if pod and is_in_flux(step, pod, may_be_outdated=is_revised):
                continue
            if pod and (verdict := difference(step, pod) or (is_queued and bypassed_queue(step, pod)) or ""):
                break  # Not marked as checked: the write that reports it may still fail.
            # A step that waits for quota has no pod yet.
            if pod or due[shape].phase != Phase.PENDING:
                checked.add(shape)
        return verdict
