"""Which nodes of an ended Workflow stand when it is carried on.

A step is kept if it succeeded, is defined as it was, is not asked for again, and all before it are kept. Any
other loses its node, and the groups around it are set to work again. Whatever follows such a group loses its
node too. Argo looks no further back than a finished task, so the group would otherwise never end.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from graphlib import CycleError, TopologicalSorter

from pipefit.api.model import Json
from pipefit.api.problems import quote
from pipefit.pipelines.argo.read.sites import tasks_of
from pipefit.pipelines.json_paths import part
from pipefit.pipelines.typecheck import broken
from pipefit.results.argo.nodes import FAILED_PHASES, was_stopped
from pipefit.results.argo.tree import Place
from pipefit.revisions.calls import Call, Pipeline
from pipefit.revisions.definitions import Definitions
from pipefit.revisions.revision import ENDED, Revision, Tries

_TASK = re.compile(r"([^.(]*)(\([^()]*\))?(\..*)?", re.DOTALL)
_DEPENDENCY = re.compile(r"(?<![\w.-])[a-zA-Z0-9][\w-]*")
_CHANGED, REMOVED = "it or its inputs have changed", "it is no longer in the pipeline"


class Keeping:
    def __init__(self, revision: Revision, old: Pipeline, new: Pipeline, is_named: Callable[[Place], bool]):
        self._tasks, self._old, self._new, self._is_named = revision.tasks, old, new, is_named
        self._was, self._is = Definitions(old), Definitions(new)
        # By id: why each node goes, and the phase that each group gets.
        self.dropped: dict[str, str] = {}
        self.phases: dict[str, str] = {}
        own = self._tasks[""]
        is_whole = "" in own and self._stands(own[""], excused=False)
        for name, handler in own.items():
            if name and is_whole:
                self._stands(handler, excused=False)
            elif name:
                self._drop(handler, "it is a handler of the run's end")

    def _stands(self, tries: Tries, *, excused: bool, with_daemons: bool = True) -> bool:
        """Whether it stays as it is. With `excused`, the pipeline has gone on from any failure of it."""
        place = tries[-1]
        node, old, new = place.node, self._old.call(place), self._new.call(place)
        if new is None:
            return self._drop(tries, REMOVED)
        if old is None or self._was.trigger(old) != self._is.trigger(new):
            return self._drop(tries, _CHANGED)
        phase, is_same = node.get("phase"), self._was.work(old) == self._is.work(new)
        if node.get("type") in ("DAG", "Steps") and self._tasks[node["id"]]:
            # Tries have names of their own, so a group that gains or loses them shares no node with the old.
            if node["type"].lower() not in new.template or _is_retried(old) != _is_retried(new):
                return self._drop(tries, _CHANGED)
            excused = excused or phase == "Succeeded"
            if (
                self._group_stands(place, old, new, excused=excused)
                and is_same
                and excused
                and phase in ENDED
            ):
                return self._settle(tries[0].node, str(phase))
            if any(one.template.get("daemon") for one in new.callees.values() if one):
                self._group_stands(place, old, new, excused=excused, with_daemons=False)
            self.phases |= {one.node["id"]: "Running" for one in (tries[0], place)}
            return False
        if phase in ("Skipped", "Omitted"):
            return True
        # A stop is no failure that `continueOn` was meant to excuse.
        if phase != "Succeeded" and not (excused and phase in FAILED_PHASES and not was_stopped(node)):
            return self._drop(tries, "it failed" if phase in FAILED_PHASES else "it had not ended")
        if not is_same or _lacks_result(node, new):
            return self._drop(tries, _CHANGED)
        if self._is_named(place):
            return self._drop(tries, "retryFrom names it")
        if new.template.get("daemon") and not with_daemons:
            return self._drop(tries, "it is a daemon, and was stopped with its group")
        return self._settle(tries[0].node, str(phase))

    def _group_stands(
        self, group: Place, old: Call, new: Call, *, excused: bool, with_daemons: bool = True
    ) -> bool:
        members: dict[str, list[Tries]] = defaultdict(list)
        for name, tries in self._tasks[group.node["id"]].items():
            members[_parts(name)[0]].append(tries)
        before = dict(_dependencies(new.template))
        try:
            order = [name for name in TopologicalSorter(before).static_order() if name in before]
        except CycleError as error:
            raise broken(
                f"its tasks depend on each other ({' -> '.join(error.args[1])}); break the cycle"
            ) from None
        after: dict[str, list[str]] = defaultdict(list)
        # The tasks after which some step has succeeded.
        outlived: set[str] = set()
        for name in reversed(order):
            for earlier in before[name]:
                after[earlier].append(name)
            if name in outlived or any(map(self._has_succeeded, members[name])):
                outlived.update(before[name])
        # For each task that does not stand, the task that is the cause.
        causes: dict[str, str] = {}
        for name in order:
            cause = next((causes[earlier] for earlier in before[name] if earlier in causes), None)
            is_row = name.startswith("[")
            # A row of steps is there, and may go on, as long as the row before it stands.
            if cause and not (is_row and f"[{int(name[1:-1]) - 1}]" not in causes):
                for tries in members[name]:
                    self._drop(tries, f"it follows {quote(cause)}")
            elif is_row:
                phase = members[name][0][0].node.get("phase") if members[name] else None
                if cause or not (phase == "Succeeded" or (excused and phase in (None, *FAILED_PHASES))):
                    self.phases |= {tries[0].node["id"]: "Running" for tries in members[name]}
                    cause = cause or next(iter(before[name]), name)
            elif not members[name]:
                cause = None if excused and name in old.sites else name
            else:
                is_omitted = (
                    tries[0].node.get("phase") == "Omitted" for n in after[name] for tries in members[n]
                )
                goes_on = name in outlived and (new.sites[name].task.get("continueOn") or not any(is_omitted))
                is_followed = (
                    any(members[later] and later[0] != "[" for later in after[name]) or name in outlived
                )
                flags = {"excused": excused or bool(goes_on), "with_daemons": with_daemons}
                cause = None if self._task_stands(members[name], is_followed=is_followed, **flags) else name
            if cause:
                causes[name] = cause
        removed = [tries for name, some in members.items() if name not in before for tries in some]
        for tries in removed:
            self._drop(tries, REMOVED)
        return not causes and not removed

    def _task_stands(
        self, members: list[Tries], *, is_followed: bool, excused: bool, with_daemons: bool
    ) -> bool:
        """A task is one call or a loop's many, their handlers, and in a DAG a node for the loop."""
        loop = next((tries for tries in members if tries[0].node.get("type") == "TaskGroup"), None)
        handlers = [tries for tries in members if _parts(tries[0].task)[2]]
        stands = {
            tries[0].task: self._stands(tries, excused=excused, with_daemons=with_daemons)
            for tries in members
            if tries is not loop and not _parts(tries[0].task)[2]
        }
        is_whole = all(stands.values())
        for tries in handlers:
            if not stands.get("".join(_parts(tries[0].task)[:2]), is_whole):
                self._drop(tries, "it is a handler of a step that runs again")
            # Otherwise a mended notification would cost all the steps after it.
            elif not (excused or is_followed) or self._has_named(tries):
                is_whole &= self._stands(tries, excused=False)
        if loop is None:
            return is_whole
        node = loop[0].node
        if all(tries[0].node["id"] in self.dropped for tries in members if tries is not loop):
            return self._drop(loop, _CHANGED)
        # `argo retry` leaves a finished loop Running.
        if is_whole and (
            node.get("phase") == "Succeeded" or is_followed or (excused and node.get("phase") in ENDED)
        ):
            return self._settle(node, "Succeeded")
        self.phases[node["id"]] = "Running"
        return False

    def _has_succeeded(self, tries: Tries) -> bool:
        node = tries[-1].node
        if inner := self._tasks[node["id"]]:
            return any(map(self._has_succeeded, inner.values()))
        is_step = node.get("type") not in ("StepGroup", "TaskGroup") and not _parts(tries[-1].task)[2]
        return is_step and node.get("phase") == "Succeeded"

    def _has_named(self, tries: Tries) -> bool:
        inner = self._tasks[tries[-1].node["id"]].values()
        return self._is_named(tries[-1]) or any(map(self._has_named, inner))

    def _settle(self, node: Json, phase: str) -> bool:
        if node.get("phase") not in ENDED:
            self.phases[node["id"]] = phase
        return True

    def _drop(self, tries: Tries, why: str) -> bool:
        for place in tries:
            self.dropped.setdefault(place.node["id"], why)
            for inner in self._tasks[place.node["id"]].values():
                self._drop(inner, why)
        return False


def _parts(task: str) -> tuple[str, str, str]:
    """The name, the loop item and the handler in `train(0:a).onExit`."""
    found = _TASK.fullmatch(task)
    return (found[1], found[2] or "", found[3] or "") if found else (task, "", "")


def _dependencies(template: Json) -> Iterator[tuple[str, list[str]]]:
    """Among steps, each row is a task of its own, which follows the row's steps, and is named as its node."""
    for index, row in enumerate(template.get("steps") or ()):
        yield from ((step["name"], [f"[{index - 1}]"] if index else []) for step in row)
        yield f"[{index}]", [step["name"] for step in row] or [f"[{index - 1}]"] * bool(index)
    for task, address in tasks_of(template):
        if address[0] == "dag":
            yield (
                task["name"],
                [*(task.get("dependencies") or ()), *_DEPENDENCY.findall(task.get("depends") or "")],
            )


def _is_retried(call: Call) -> bool:
    return call.template.get("retryStrategy") is not None


def _lacks_result(node: Json, call: Call) -> bool:
    """Argo saves what a step prints only if the pipeline read it then, and would wait for it for ever."""
    if node.get("type") != "Pod" or part(node, "outputs").get("result") is not None:
        return False
    assert call.site and call.caller
    return node["phase"] == "Succeeded" and call.site.label in call.caller.results_read
