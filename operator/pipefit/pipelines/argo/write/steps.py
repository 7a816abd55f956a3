"""Sizing every step of a Workflow whose arguments are in place."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import chain, islice

from pipefit.api.model import Json
from pipefit.api.problems import quote
from pipefit.pipelines.argo.language.effective import MAIN
from pipefit.pipelines.argo.language.fallback import fallback_text
from pipefit.pipelines.argo.language.merging import type_of
from pipefit.pipelines.argo.language.quantities import settle_quantities
from pipefit.pipelines.argo.read.calls import Call, CallTree, names_of
from pipefit.pipelines.argo.read.pods import POD_TYPES, Pod, read_pod, report_pod, stray_containers
from pipefit.pipelines.argo.read.typos import check_typos
from pipefit.pipelines.argo.read.unsized import unsizable_names, unsized_steps
from pipefit.pipelines.argo.write.pod.editor import TemplateEditor
from pipefit.pipelines.argo.write.pod.interruptions import as_authored, write_fallbacks, write_pause
from pipefit.pipelines.argo.write.pod.other_containers import write_helpers
from pipefit.pipelines.argo.write.pod.pod_level import write_pod_level
from pipefit.pipelines.argo.write.pod.pod_settings import write_pod_settings
from pipefit.pipelines.argo.write.pod.resource_fields import write_resources
from pipefit.pipelines.argo.write.shared_parts import SharedParts
from pipefit.pipelines.argo.write.workloads import Launches
from pipefit.sizing.compiled_step import CompiledStep, Decision
from pipefit.sizing.findings import Findings
from pipefit.sizing.plan import Plan
from pipefit.sizing.rules.decide import decide
from pipefit.sizing.sized_step import SizedStep, UnsizedStep

_MOST_STRAYS = 10
# By call, and then by container or role.
_Decisions = dict[Call, dict[str, Decision]]


@dataclass
class SizedCalls:
    # The Workflow's spec with its shared parts settled. Its templates are still the compiled ones.
    spec: Json
    # For each call, the compiled template itself unless it changed.
    templates: dict[Call, Json] = field(default_factory=dict)
    # The calls for which the compiled template would not do. The others were at most made concrete.
    altered: set[Call] = field(default_factory=set)
    steps: list[SizedStep] = field(default_factory=list)
    unsized: list[UnsizedStep] = field(default_factory=list)
    # The fallback annotations that were written.
    fallbacks: set[str | None] = field(default_factory=set)


def size_steps(tree: CallTree, plan: Plan, findings: Findings) -> SizedCalls:
    """Raises the problems that `findings` held before, and those that it finds."""
    compiled = tree.root.template
    shared = SharedParts(compiled, tree.root.lookup, findings)
    pods = {
        call: read_pod(call, compiled, shared.compiled_patch)
        for call in tree.calls
        if type_of(call.template) in POD_TYPES
    }
    findings.refuse(*islice(chain.from_iterable(map(stray_containers, pods.values())), _MOST_STRAYS))
    launches = Launches([call for call in pods if type_of(call.template) == "resource"], findings)
    unsized = list(unsized_steps(tree, launches.obstacles))
    decisions, of_roles = _decide(tree, pods, launches, unsized, plan, findings)
    shared.keep_wait_off(pods.values(), findings, may_move=plan.sets_anything and not tree.unresolved)
    # One fault would otherwise be reported once more by each of the later checks.
    findings.raise_problems()
    findings.refuse(*shared.patch_problems())
    findings.raise_problems()

    launched = {call.name for call in of_roles}
    sized = SizedCalls(shared.spec, unsized=[step for step in unsized if step.name not in launched])
    for call in tree.calls:
        template, is_altered = call.template, True
        if call in pods:
            editor = _write(pods[call], decisions[call], shared, findings)
            template = editor.template
            is_altered = shared.spec is not compiled or _is_altered(editor, decisions[call].values())
            is_altered |= as_authored(call.template) is not call.template
            steps = _reports(editor, decisions[call].values())
            if (first := decisions[call].get(MAIN)) and first.fallback_after is not None:
                sizes = (decisions[call] | {MAIN: one} for one in first.following)
                others = [_write_following(pods[call], one, shared, findings) for one in sizes]
                template = write_fallbacks(editor, first, [(template, steps[0]), *others])
                steps[0] = replace(steps[0], following=tuple(step for _, step in others))
                sized.fallbacks.add(fallback_text(template))
            template, roles = launches.write(call, template, of_roles.get(call, {}))
            is_altered |= bool(roles)
            sized.steps += steps + roles
        elif template.keys() & {"volumes", "sidecars", "initContainers"}:
            where = f"step {quote(call.name)}"
            template, _ = settle_quantities(template, call.lookup, findings, where, call.template_name)
        is_same = template == call.template
        sized.templates[call] = call.template if is_same else template
        if is_altered and not is_same:
            sized.altered.add(call)
    findings.raise_problems()
    return sized


def _write(
    pod: Pod, decisions: dict[str, Decision], shared: SharedParts, findings: Findings
) -> TemplateEditor:
    template = as_authored(shared.template_for(pod))
    editor = TemplateEditor(pod, template, shared.spec, shared.patch_for(pod), findings)
    shared.hand_down_wait(editor)
    for name, decision in decisions.items():
        write_resources(editor, name, decision)
    write_pod_settings(editor, decisions)
    write_pod_level(editor, decisions, findings)
    write_helpers(editor, decisions)
    preemptions = decisions[MAIN].preemption_retries if MAIN in decisions else None
    # A size is then the same text, whether it is the step's own or laid over another.
    editor.finish(in_order=preemptions is not None)
    if preemptions is not None:
        write_pause(editor, preemptions)
    check_typos(pod, editor.sized, findings)
    return editor


def _write_following(
    pod: Pod, decisions: dict[str, Decision], shared: SharedParts, findings: Findings
) -> tuple[Json, SizedStep]:
    with findings.about(decisions[MAIN].entry):
        editor = _write(pod, decisions, shared, findings)
    return editor.template, _reports(editor, [decisions[MAIN]])[0]


def _reports(editor: TemplateEditor, decisions: Iterable[Decision]) -> list[SizedStep]:
    pod, changes = report_pod(editor.sized), editor.pod_changes
    reports = [_with_cases(decision.report(pod), decision) for decision in decisions]
    return [replace(step, pod_changes=changes) for step in reports] if changes else reports


def _with_cases(step: SizedStep, decision: Decision) -> SizedStep:
    def pod(case: Decision) -> Json:
        resources = case.resources.manifest()
        containers = [
            c | {"resources": resources} if c["name"] == MAIN else c for c in step.pod["containers"]
        ]
        return step.pod | {"containers": containers}

    return (
        replace(step, cases=tuple(one.report(pod(one)) for one in decision.cases)) if decision.cases else step
    )


def _is_altered(editor: TemplateEditor, decisions: Iterable[Decision]) -> bool:
    if editor.has_holes or editor.pod.own_patch.needs_quoting or editor.shows_gpus:
        return True
    return not all(decision.is_as_compiled for decision in decisions)


def _decide(
    tree: CallTree,
    pods: dict[Call, Pod],
    launches: Launches,
    unsized: list[UnsizedStep],
    plan: Plan,
    findings: Findings,
) -> tuple[_Decisions, _Decisions]:
    """For the containers of each pod, and for the roles of the workloads that are sized."""
    found = [(call, name, step) for call, pod in pods.items() for name, step in pod.steps()]
    owners: dict[int, Call] = {}

    def parts() -> list[CompiledStep]:
        roles = list(launches.roles())
        taken = {role.name for _, role in roles}
        helpers = [
            (call, one) for call, pod in pods.items() for one in pod.helpers() if one.name not in taken
        ]
        owners.update({id(step): call for call, step in (*helpers, *roles)})
        return [step for _, step in (*helpers, *roles)]

    decided = decide(
        [step for _, _, step in found],
        plan,
        findings,
        root=names_of(tree.entry.template),
        unsizable=unsizable_names(tree, launches.obstacles) if plan.by_key else {},
        unsized=unsized,
        parts=parts,
    )
    of_containers: _Decisions = {call: {} for call in pods}
    of_roles: _Decisions = {}
    for (call, name, _), decision in zip(found, decided, strict=False):
        of_containers[call][name] = decision
    for decision in decided[len(found) :]:
        step = decision.step
        by_call = of_roles if step.part and step.part.is_role else of_containers
        by_call.setdefault(owners[id(step)], {})[step.path[-1][0]] = decision
    return of_containers, of_roles
