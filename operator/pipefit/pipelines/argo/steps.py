"""Sizing every step of a Workflow whose arguments are in place."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain, islice

from pipefit.api.model import Json
from pipefit.api.problems import quote
from pipefit.pipelines.argo.calls import Call, CallTree, names_of
from pipefit.pipelines.argo.draft import Draft
from pipefit.pipelines.argo.merging import type_of
from pipefit.pipelines.argo.pod_settings import write_pod_settings
from pipefit.pipelines.argo.pods import POD_TYPES, Pod, read_pod, report_pod, stray_containers
from pipefit.pipelines.argo.quantities import settle_quantities
from pipefit.pipelines.argo.resource_fields import write_resources
from pipefit.pipelines.argo.shared_parts import SharedParts
from pipefit.pipelines.argo.typos import check_typos
from pipefit.pipelines.shapes import listed
from pipefit.sizing.compiled_step import Decision
from pipefit.sizing.findings import Findings
from pipefit.sizing.plan import Plan, Wishes
from pipefit.sizing.rules import decide
from pipefit.sizing.sized_step import SizedStep

_MOST_STRAYS = 10
_SIZABLE = ("container", "script", "containerSet", "dag", "steps")


@dataclass
class SizedCalls:
    # The Workflow's spec with its shared parts settled. Its templates are still the compiled ones.
    spec: Json
    # For each call, the compiled template itself unless it changed.
    templates: dict[Call, Json] = field(default_factory=dict)
    # The calls for which the compiled template would not do. The others were at most made concrete.
    altered: set[Call] = field(default_factory=set)
    steps: list[SizedStep] = field(default_factory=list)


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
    decisions = _decide(tree, pods, plan, findings)
    # One fault would otherwise be reported once more by each of the later checks.
    findings.raise_problems()
    findings.refuse(*shared.patch_problems())
    findings.raise_problems()

    sized = SizedCalls(shared.spec)
    for call in tree.calls:
        template, is_altered = call.template, True
        if call in pods:
            draft = _write(pods[call], decisions[call], shared, findings)
            template = draft.template
            is_altered = shared.spec is not compiled or _is_altered(draft, decisions[call].values())
            pod = report_pod(draft.sized)
            sized.steps += [decision.report(pod) for decision in decisions[call].values()]
        elif template.keys() & {"volumes", "sidecars", "initContainers"}:
            where = f"step {quote(call.name)}"
            template, _ = settle_quantities(template, call.lookup, findings, where, call.template_name)
        is_same = template == call.template
        sized.templates[call] = call.template if is_same else template
        if is_altered and not is_same:
            sized.altered.add(call)
    findings.raise_problems()
    return sized


def _write(pod: Pod, decisions: dict[str, Decision], shared: SharedParts, findings: Findings) -> Draft:
    draft = Draft(pod, shared.template_for(pod), shared.spec, shared.patch_for(pod), findings)
    for name, decision in decisions.items():
        write_resources(draft, name, decision)
    write_pod_settings(draft, decisions)
    draft.finish()
    check_typos(pod, draft.sized, findings)
    return draft


def _is_altered(draft: Draft, decisions: Iterable[Decision]) -> bool:
    if draft.has_holes or draft.pod.own_patch.quoted:
        return True
    return not all(decision.is_as_compiled for decision in decisions)


def _decide(
    tree: CallTree, pods: dict[Call, Pod], plan: Plan, findings: Findings
) -> dict[Call, dict[str, Decision]]:
    found = [(call, name, step) for call, pod in pods.items() for name, step in pod.steps()]
    steps = [step for _, _, step in found]
    unsizable = _unsizable(tree) if plan.by_key else {}
    decided = decide(steps, plan, findings, root=names_of(tree.entry.template), unsizable=unsizable)
    decisions: dict[Call, dict[str, Decision]] = {call: {} for call in pods}
    for (call, name, _), decision in zip(found, decided, strict=True):
        decisions[call][name] = decision
    if plan.run_wide != Wishes() or plan.by_key:
        for caller, site in tree.unresolved:
            name = f"{caller.name}/{site.label}".removeprefix("/")
            findings.warn("its template is chosen at run time, so pipefit cannot size it", name)
    return decisions


def _unsizable(tree: CallTree) -> dict[str, str]:
    """Why a name that exists may reach no step."""
    reasons = dict.fromkeys(tree.root.library.templates, "the entrypoint never leads to this template")
    for call in tree.calls:
        for section, noun in (("sidecars", "a sidecar"), ("initContainers", "an init container")):
            for container in listed(call.merged, section):
                reasons[str(container.get("name"))] = f"{noun} keeps the size that it was compiled with"
    for call in tree.calls:
        kind = type_of(call.template)
        why = "it holds no step with a container" if kind in _SIZABLE else f"a {kind} step has no container"
        reasons |= dict.fromkeys(call.path[-1] if call.path else (), f"{why} of yours to size")
        for site, callee in call.callees:
            if callee.site is not site:
                reasons[site.label] = "this task is a recursive call, whose steps are sized with its caller's"
    for _, site in tree.unresolved:
        reasons[site.label] = "this step's template is chosen at run time, so it cannot be sized"
    return reasons
