"""A step's sizes by input: the cases that the run writes, and those that `auto` makes for hungry items.

All calls of a step share one template, so its cases differ only in their amounts.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from pipefit.api.history import StepHistory
from pipefit.api.problems import FieldPath, Problem, listing, quote, spell_path, suggest
from pipefit.api.reasons import Reason
from pipefit.api.status.step import StepCase
from pipefit.sizing.compiled_step import SIDES, CompiledStep, Decision, Inputs, is_deferred, side_of
from pipefit.sizing.findings import Findings
from pipefit.sizing.learning.items import Group, group_items
from pipefit.sizing.patterns import Match, case_name, covers, fits, matches
from pipefit.sizing.plan import Setting, SizeSettings
from pipefit.sizing.rules.unsuited import report_unsuited

_WITH_FALLBACK = "byInput does not combine with fallback, which gives all of a loop's items one size"


class Cases:
    """A key may reach several steps, so a case is at fault only if it suits none of them."""

    def __init__(self, history: Mapping[str, StepHistory], findings: Findings) -> None:
        self._history, self._findings = history, findings
        # By the field of a case: what is wrong with it for each step that it reaches, if anything.
        self._unknown: dict[FieldPath, dict[str, Problem | None]] = {}
        self._idle: dict[FieldPath, list[str | None]] = {}

    def add_to(self, own: Decision, asked: SizeSettings, decide: Callable[[Group], Decision]) -> Decision:
        """`asked` are the step's settings, and `decide` sizes one group of its calls."""
        step, written = own.step, asked.settings.get("byInput")
        items = known.items if (known := self._history.get(step.name)) else []
        if not step.inputs or not (written or (items and asked.automatic)):
            return own
        inputs = step.inputs()
        fallback = asked.settings.get("fallback")
        if why := inputs.obstacle or (fallback and f"{_WITH_FALLBACK}; remove it or {fallback.source}"):
            if written:
                report_unsuited(written, step, why, Reason.UNSUPPORTED, self._findings)
            return own
        if written:
            self._check(step, inputs, written)
        items = [item for item in items if item.inputs.keys() <= inputs.names.keys()]
        rest, groups = group_items(items, [case.match for case in asked.cases])
        cases: dict[str, Decision] = {}
        for group in groups:
            if not (match := _by_engines_names(group.match, inputs.names)):
                continue
            case, source = StepCase(name=case_name(group.match)), ""
            if written and group.written is not None:
                case = StepCase(name=case.name, key=str(written.field[2]), position=group.written + 1)
                source = spell_path((*written.field, group.written))
            with self._findings.about(source):
                decided = decide(group)
            # An item needs no case of its own where the run's has left `auto` nothing to choose.
            if decided.auto or group.match in [one.match for one in asked.cases]:
                cases.setdefault(case.name, replace(decided, case=case, match=match))
        sized = replace(decide(rest) if rest.items and own.auto else own, cases=tuple(cases.values()))
        if (late := next(_known_too_late(sized), None)) and written:
            why = f"its {late} is known only at run time, and a case changes it; set it beside byInput too"
            report_unsuited(written, step, why, Reason.UNSUPPORTED, self._findings)
        return own if late else self._with_shared_gpu_visibility(sized)

    def report(self) -> None:
        for field, by_step in self._unknown.items():
            problems = {name: problem for name, problem in by_step.items() if problem}
            if len(problems) == len(by_step):
                self._findings.refuse(*problems.values())
                continue
            for name in problems:
                self._findings.warn(f"it lacks an input that {spell_path(field)} matches, so skips it", name)
        for field, reasons in self._idle.items():
            if all(reasons):
                self._findings.warn(f"{spell_path(field)} never applies: {reasons[0]}")

    def _check(self, step: CompiledStep, inputs: Inputs, written: Setting) -> None:
        usable: dict[int, Match] = {}
        calls = inputs.values(sorted({n for one in written.entries for n in one.match} & inputs.names.keys()))
        for index, case in enumerate(written.entries):
            field = (*written.field, index)
            problem = next(_unknown_inputs(step, inputs, case.match, field), None)
            self._unknown.setdefault(field, {})[step.name] = problem
            if not problem:
                self._idle.setdefault(field, []).append(_why_idle(case.match, usable, calls))
                usable[index] = case.match

    def _with_shared_gpu_visibility(self, sized: Decision) -> Decision:
        """The variable that hides a node's GPUs is the template's, so it must suit the calls with GPUs."""
        wishes = {one.hide_gpus for one in (sized, *sized.cases)}
        if len(wishes) == 1:
            return sized
        if True in wishes:
            text = "its cases differ in their GPUs, so gpu: 0 does not hide the node's GPUs from a call"
            self._findings.warn(text, sized.step.name)
        return replace(sized, hide_gpus=False if False in wishes else None)


def _by_engines_names(match: Match, names: Mapping[str, str]) -> Match | None:
    """None if the step lacks an input, or if two KFP v1 names of one input ask for different texts."""
    found: dict[str, str] = {}
    for given, pattern in match.items():
        if (name := names.get(given)) is None:
            return None
        if name not in found or covers({name: found[name]}, {name: pattern}):
            found[name] = pattern
        elif not covers({name: pattern}, {name: found[name]}):
            return None
    return found


def _unknown_inputs(step: CompiledStep, inputs: Inputs, match: Match, field: FieldPath) -> Iterator[Problem]:
    for name in sorted(match.keys() - inputs.names.keys()):
        way_out = suggest(name, inputs.names) if inputs.names else "it has none, so remove the case"
        message = (
            f"step {quote(step.name)} has no input parameter {quote(name)} of its own to compare with "
            f"{quote(match[name])}; {way_out}"
        )
        yield Problem(Reason.INVALID_RESOURCES, message, (*field, "match", name))


def _why_idle(match: Match, earlier: Mapping[int, Match], calls: list[dict[str, str]]) -> str | None:
    for index, other in earlier.items():
        if covers(other, match):
            return f"byInput[{index}] matches all that it does, and the first match wins; move it before that"
    reached = [call for call in calls if all(n not in call or fits(p, call[n]) for n, p in match.items())]
    if not reached:
        seen = dict.fromkeys(case_name({n: call[n] for n in match if n in call}) for call in calls)
        has = f"only {listing(list(map(quote, seen)))}" if seen else "no items"
        return f"it matches {quote(case_name(match))}, and the step has {has}; correct or remove it"
    if all(any(matches(other, call) for other in earlier.values()) for call in reached):
        return "earlier cases take every item that it matches; move it before them"
    return None


def _known_too_late(sized: Decision) -> Iterator[str]:
    """An expression cannot choose between an amount and a placeholder."""
    for side in SIDES:
        blocks = [side_of(one.resources, side) for one in (sized, *sized.cases)]
        unset = sized.step.open_sides.get(side, "")
        for resource in dict.fromkeys(name for block in blocks for name in block):
            values = {block.get(resource, unset) for block in blocks}
            if len(values) > 1 and any(map(is_deferred, (resource, *values))):
                yield f"{side}.{resource}"
