"""A step's sidecars, init containers and workload: which keys reach them, and what a size may say there.

Only a key that reaches no step goes on to these. So `*`, or the name of a group, never sizes them.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from pipefit.api.problems import Problem, quote
from pipefit.api.reasons import Reason
from pipefit.sizing.compiled_step import CompiledStep, LevelNames, Part
from pipefit.sizing.findings import Findings
from pipefit.sizing.plan import Rank, Setting, SizeSettings
from pipefit.sizing.rules.gpus import gpu_keys
from pipefit.sizing.rules.step_keys import StepIndex
from pipefit.sizing.rules.unsuited import report_unsuited

Keys = list[tuple[Rank, str]]

# The settings that need a step's own retryStrategy, with their names and the values that turn them off.
_RETRYING = {
    "maxMemory": ("oomRetry", None),
    "preemptionRetries": ("preemptionRetries", "0"),
    "fallback": ("fallback", None),
    "fallbackAfterSeconds": ("fallbackAfterSeconds", None),
}
_OF_THE_POD = ("nodeSelector", "inheritPlacement", "sharedMemory")
_MOST_SUGGESTED = 50


class PartKeys:
    def __init__(self, find: Callable[[], Sequence[CompiledStep]], root: LevelNames) -> None:
        """Few runs name a part, so `find` is called only on demand."""
        self._find, self._root = find, root
        self._keys: dict[int, Keys] = {}

    @cached_property
    def _parts(self) -> Sequence[CompiledStep]:
        return self._find()

    @cached_property
    def _index(self) -> StepIndex:
        return StepIndex(self._parts, self._root)

    def take(self, key: str) -> bool:
        match = self._index.match(key)
        for position in match.steps:
            self._keys.setdefault(position, []).append((match.rank, key))
        return bool(match.steps)

    def reached(self) -> list[tuple[CompiledStep, Keys]]:
        """With every role of a workload, if a key reaches one: they run together."""
        if not self._keys:
            return []
        workloads = {_workload_of(self._parts[position]) for position in self._keys} - {None}
        return [
            (part, self._keys.get(position, []))
            for position, part in enumerate(self._parts)
            if position in self._keys or _workload_of(part) in workloads
        ]

    def passed_over(self, key: str) -> list[str]:
        """The steps that lie under a wide key, and whose workloads no key reaches."""
        match, sized = (
            self._index.match(key),
            {_workload_of(self._parts[position]) for position in self._keys},
        )
        found = (_workload_of(self._parts[position]) for position in (*match.steps, *match.passed_over))
        return [name for name in dict.fromkeys(found) if name and name not in sized]

    def advice(self, key: str) -> str | None:
        """For a key that reaches nothing, where it is plain which part was meant."""
        if "/" not in key and (part := self._index.member_called(key)):
            return f"this name needs its step before it; write {quote(part.name)}"
        below = (self._parts[position] for position in self._index.match(key).passed_over)
        if role := next(filter(_workload_of, below), None):
            return f"it reaches no container or working role; to size a workload, write {quote(role.name)}"
        return None

    def near(self, key: str) -> list[str]:
        """The keys of the parts of the step that `key` begins with, or of the steps that create workloads."""
        if "/" not in key:
            return list(dict.fromkeys(filter(None, map(_workload_of, self._parts))))[:_MOST_SUGGESTED]
        match = self._index.match(key.rpartition("/")[0])
        return [
            self._parts[position].name for position in (*match.steps, *match.passed_over)[:_MOST_SUGGESTED]
        ]


def _workload_of(part: CompiledStep) -> str | None:
    return part.name.rpartition("/")[0] if part.part and part.part.is_role else None


def suited(step: CompiledStep, asked: SizeSettings, findings: Findings) -> SizeSettings:
    """Without the settings that mean nothing for this step or part. Each of those is reported."""
    is_role = bool(step.part and step.part.is_role)
    if (replicas := asked.settings.get("replicas")) and not is_role:
        why = "replicas counts the pods of a workload that a resource step creates; remove it"
        report_unsuited(replicas, step, why, Reason.UNSUPPORTED, findings)
        asked = asked.without(["replicas"])
    if step.part is None:
        return asked
    refused = []
    for key, setting, name, way_out in _unsuited(step, step.part, asked):
        way_out = f"use a profile without it, or {way_out}" if setting.from_profile else way_out
        message = f"{name} does not work for {quote(step.name)}, which is {step.part.value}; {way_out}"
        findings.refuse(Problem(Reason.UNSUPPORTED, message, setting.field))
        refused.append(key)
    return asked.without(refused)


def _unsuited(step: CompiledStep, part: Part, asked: SizeSettings) -> Iterator[tuple[str, Setting, str, str]]:
    on_step = f"set it for the whole pod, under {quote(step.name.rpartition('/')[0])}"
    for resource in asked.automatic:
        key = f"requests.{resource}"
        yield key, asked.settings[key], f"{resource}: auto", "write an amount, since its use is not measured"
    for key, (name, off) in _RETRYING.items():
        if (setting := asked.settings.get(key)) and setting.value != off:
            if part.is_role:
                yield key, setting, name, "remove it, since the workload's own controller restarts its pods"
            else:
                yield key, setting, name, "remove it, and set memory" if name == "oomRetry" else on_step
    if cases := asked.settings.get("byInput"):
        yield "byInput", cases, "byInput", "remove it, since only a step's main container can differ by input"
    if part.is_role:
        return
    for key, setting in asked.settings.items():
        if (name := key.partition(".")[0]) in _OF_THE_POD:
            yield key, setting, name, on_step
    for toleration in asked.tolerations[:1]:
        yield "", Setting("", toleration.field, toleration.from_profile), "tolerations", on_step
    if part is Part.EXECUTOR:
        for key in (*gpu_keys(asked), *asked.settings.keys() & {"gpuResource"}):
            yield key, asked.settings[key], "a GPU", "remove it"
