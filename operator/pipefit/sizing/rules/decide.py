"""The rules of sizing, from a list of compiled steps to a decision for each."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from pipefit.api.problems import Problem, quote, spell_path
from pipefit.api.reasons import Reason
from pipefit.sizing.compiled_step import CompiledStep, Decision, LevelNames
from pipefit.sizing.findings import Findings
from pipefit.sizing.learning.items import Group
from pipefit.sizing.plan import Plan, Rank, SizeSettings, combine
from pipefit.sizing.rules.cases import Cases
from pipefit.sizing.rules.fallback import laid_over, with_alternatives
from pipefit.sizing.rules.gpus import asks_for_gpu, gpu_keys
from pipefit.sizing.rules.one_size import decide_one
from pipefit.sizing.rules.parts import Keys, PartKeys
from pipefit.sizing.rules.step_keys import StepIndex
from pipefit.sizing.sized_step import UnsizedStep

# Which sizes reach a step: whether it is in a containerSet, whether it gets run-wide GPUs, and its keys.
_Reach = tuple[bool, bool, tuple[tuple[Rank, str], ...]]


def decide(
    steps: Sequence[CompiledStep],
    plan: Plan,
    findings: Findings,
    *,
    root: LevelNames = (),
    unsizable: Mapping[str, str] | None = None,
    unsized: Sequence[UnsizedStep] = (),
    parts: Callable[[], Sequence[CompiledStep]] = tuple,
) -> list[Decision]:
    """One decision per step, in order. They are sound only if `findings` has no problem afterwards.

    `root` names the whole pipeline. `unsizable` explains the names that exist but have nothing to size,
    with `NAME/` for all below one, and `unsized` are the pipeline's other steps. Decisions follow for
    those of the `parts` that a key reaches.
    """
    launchers, part_keys = [step for step in unsized if step.launches_work], PartKeys(parts, root)
    keys_of = _match_keys(steps, part_keys, plan, findings, root, unsizable or {})
    reached = part_keys.reached()
    with_sized_roles = {
        part.name.rpartition("/")[0] for part, _ in reached if part.part and part.part.is_role
    }
    for key in sorted(plan.by_key) if launchers else ():
        for name in part_keys.passed_over(key):
            text = f"{spell_path(('spec', 'steps', key))} leaves its workload alone; give it a key of its own"
            findings.warn(text, name)
    for other in unsized:
        if other.is_unknown and plan.sets_anything:
            findings.warn(other.reason, other.name)
        elif (other.launches_work or not steps) and plan.run_wide != SizeSettings():
            reach = "does not reach it" if steps else "reaches no step"
            why = "only spec.steps sizes its workload" if other.name in with_sized_roles else other.reason
            findings.warn(f"spec.resources {reach}: {why}", other.name)
    gets_gpu = _gpu_targets(steps, launchers, plan.run_wide, findings)
    decider = _Decider(plan, findings)
    reaches: list[_Reach] = []
    decisions = []
    for step, keys, with_gpu in zip(steps, keys_of, gets_gpu, strict=True):
        if step.is_member and not keys and plan.run_wide != SizeSettings():
            text = "spec.resources leaves a containerSet's containers alone; size each as step/container"
            findings.warn(text, step.name)
        reaches.append((step.is_member, with_gpu, tuple(keys)))
        decisions.append(decider.with_cases(decider.own_size(step, reaches[-1]), reaches[-1]))
    decider.cases.report()
    of_parts = [decider.own_size(part, (True, False, tuple(keys))) for part, keys in reached]
    _warn_of_unused_gpu_names(plan, [*decisions, *of_parts], findings)
    if any(asked.entries for asked in (plan.run_wide, *plan.by_key.values())):
        targets = [_entry_targets(decisions, launchers, entry, findings) for entry in plan.run_wide.entries]
        decisions = [
            decider.all_sizes(own, reach, [reached[index] for reached in targets])
            for index, (own, reach) in enumerate(zip(decisions, reaches, strict=True))
        ]
    _warn_of_unused_waits(plan, decider.used_waits, findings)
    return decisions + of_parts


class _Decider:
    """Combines settings once for the steps that the same sizes reach, and decides once for alike steps."""

    def __init__(self, plan: Plan, findings: Findings) -> None:
        self._plan, self._findings = plan, findings
        self._combined: dict[object, SizeSettings] = {}
        # A decision holds for every step like it, unless it drew a finding, which names the step.
        self._reusable: dict[object, Decision] = {}
        self.used_waits: set[str] = set()
        self.cases = Cases(plan.history, findings)

    def own_size(self, step: CompiledStep, reach: _Reach) -> Decision:
        return self._decide(step, 0, reach, lambda: self._sizes(reach))

    def with_cases(self, own: Decision, reach: _Reach) -> Decision:
        asked = self._combined[reach]

        def size(group: Group) -> Decision:
            settings = asked
            if group.written is not None:
                sizes = laid_over(
                    self._sizes(reach), asked.settings["byInput"].rank, asked.cases[group.written]
                )
                settings = combine(sizes, own.step.name, self._findings)
            return decide_one(own.step, 0, settings, self._plan, self._findings, group)

        return self.cases.add_to(own, asked, size)

    def all_sizes(self, own: Decision, reach: _Reach, gets_gpu: list[bool]) -> Decision:
        """`gets_gpu` has an answer for each entry of spec.resources.fallback."""
        asked = self._combined[reach]
        if (fallback := asked.settings.get("fallback")) is None:
            return own
        if wait := asked.settings.get("fallbackAfterSeconds"):
            self.used_waits.add(wait.source)
        others = []
        for index, entry in enumerate(fallback.entries):
            with_gpu = fallback.rank is not Rank.RUN or gets_gpu[index]
            given = entry if with_gpu else entry.without(gpu_keys(entry))
            sizes = partial(laid_over, self._sizes(reach), fallback.rank, given)
            with self._findings.about(source := spell_path((*fallback.field, index))):
                decision = self._decide(own.step, index + 1, (reach, index, with_gpu), sizes)
            others.append(replace(decision, position=index + 1, entry=source))
        return with_alternatives(own, others, asked, self._plan.unfit, self._findings)

    def _sizes(self, reach: _Reach) -> list[tuple[Rank, SizeSettings]]:
        (is_member, with_gpu, keys), run_wide = reach, self._plan.run_wide
        wide = [(Rank.RUN, run_wide if with_gpu else run_wide.without(gpu_keys(run_wide)))]
        return ([] if is_member else wide) + [(rank, self._plan.by_key[key]) for rank, key in keys]

    def _decide(
        self,
        step: CompiledStep,
        position: int,
        alike: object,
        sizes: Callable[[], list[tuple[Rank, SizeSettings]]],
    ) -> Decision:
        if (asked := self._combined.get(alike)) is None:
            asked = self._combined[alike] = combine(sizes(), step.name, self._findings)
        has_history = step.name in self._plan.history and asked.automatic
        if decided := self._reusable.get(case := (alike, step.likeness, (has_history and step.name) or None)):
            return replace(decided, step=step)
        count = self._findings.count
        decided = decide_one(step, position, asked, self._plan, self._findings)
        if self._findings.count == count:
            self._reusable[case] = decided
        return decided


def _match_keys(
    steps: Sequence[CompiledStep],
    parts: PartKeys,
    plan: Plan,
    findings: Findings,
    root: LevelNames,
    unsizable: Mapping[str, str],
) -> list[Keys]:
    keys_of: list[Keys] = [[] for _ in steps]
    if not plan.by_key:
        return keys_of
    index = StepIndex(steps, root)
    # Sorted, because the API server does not keep a map's order and the result must not depend on it.
    for key in sorted(plan.by_key):
        match = index.match(key)
        for position in match.steps:
            keys_of[position].append((match.rank, key))
        if not match.steps:
            if parts.take(key):
                continue
            # Where the last name does reach a step, the mistake is in the path before it.
            *_, above, last = ["", *key.split("/")]
            why = None if match.passed_over or index.match(last).steps else unsizable.get(last)
            why = why or unsizable.get(f"{above}/")
            message = parts.advice(key) or (
                f"{why}; remove the key" if why else index.advice(key, match, parts.near(key))
            )
            findings.refuse(Problem(Reason.UNKNOWN_STEP, message, ("spec", "steps", key)))
        elif match.passed_over:
            text = "a key that names a group leaves a containerSet's containers alone; write step/container"
            for position in match.passed_over:
                findings.warn(text, steps[position].name)
    return keys_of


def _gpu_targets(
    steps: Sequence[CompiledStep], launchers: list[UnsizedStep], run_wide: SizeSettings, findings: Findings
) -> list[bool]:
    keys = gpu_keys(run_wide)
    if not keys:
        return [True] * len(steps)
    named = run_wide.settings.get("gpuResource")
    asking = [asks_for_gpu(step, named.value if named else None) for step in steps]
    if any(asking):
        return asking
    if launchers and steps:
        findings.warn(
            f"no step asks for a GPU, and {quote(launchers[0].name)} launches work of its own, so "
            f"{run_wide.settings[keys[0]].source} gives none to the others; set it under spec.steps to choose"
        )
        return asking
    if (count := sum(not step.is_member for step in steps)) > 1:
        findings.warn(
            f"no step asks for a GPU, so {run_wide.settings[keys[0]].source} gives GPUs to all {count} "
            "steps; set it under spec.steps to choose"
        )
    return [True] * len(steps)


def _entry_targets(
    decisions: Sequence[Decision], launchers: list[UnsizedStep], entry: SizeSettings, findings: Findings
) -> list[bool]:
    """A step asks for a GPU here if its own size has one, whether the pipeline or the run gave it that."""
    named = entry.settings.get("gpuResource")
    asking = [
        asks_for_gpu(own.step, named.value if named else None) if own.hide_gpus is None else not own.hide_gpus
        for own in decisions
    ]
    if gpu_keys(entry) and any(asking):
        return asking
    return _gpu_targets([own.step for own in decisions], launchers, entry, findings)


def _warn_of_unused_waits(plan: Plan, used: set[str], findings: Findings) -> None:
    for asked in (plan.run_wide, *plan.by_key.values()):
        if (wait := asked.settings.get("fallbackAfterSeconds")) and wait.source not in used:
            findings.warn(f"{wait.source} applies to no step that has a fallback; add one, or remove it")


def _warn_of_unused_gpu_names(plan: Plan, decisions: Sequence[Decision], findings: Findings) -> None:
    used = {resource for own in decisions for one in (own, *own.cases) for resource in one.resources.limits}
    for asked in (plan.run_wide, *plan.by_key.values()):
        named = asked.settings.get("gpuResource")
        if named and not named.from_profile and "gpu" not in asked.settings and named.value not in used:
            findings.warn(f"{named.source} names {quote(named.value)}, but no step gets one; set gpu too")
