"""Sizing every step of a Workflow whose arguments are in place."""

from pipefit.api.model import Json
from pipefit.api.problems import quote
from pipefit.pipelines.argo.calls import Call, CallTree, names_of
from pipefit.pipelines.argo.draft import Draft
from pipefit.pipelines.argo.merging import part, type_of
from pipefit.pipelines.argo.patch_checks import patch_problems
from pipefit.pipelines.argo.patches import read_patch
from pipefit.pipelines.argo.pod_settings import write_pod_settings
from pipefit.pipelines.argo.pods import POD_TYPES, Pod, read_pod, report_pod, stray_containers
from pipefit.pipelines.argo.quantities import settle_quantities
from pipefit.pipelines.argo.resource_fields import write_resources
from pipefit.pipelines.argo.shared_parts import SharedParts, mended_patch
from pipefit.sizing.compiled_step import Decision
from pipefit.sizing.findings import Findings
from pipefit.sizing.plan import Plan, Wishes
from pipefit.sizing.rules import decide
from pipefit.sizing.sized_step import SizedStep

_SIZABLE = ("container", "script", "containerSet", "dag", "steps")


def size_steps(
    tree: CallTree, plan: Plan, findings: Findings, *, is_referenced: bool
) -> tuple[Json, dict[Call, Json], list[SizedStep]]:
    """The spec's shared parts, each call's template, and the report. Raises what `findings` then holds.

    `is_referenced` says that the spec is that of a WorkflowTemplate in the cluster.
    """
    compiled, lookup = tree.root.template, tree.root.lookup
    shared = SharedParts(compiled, lookup, findings)
    patch = read_patch(compiled.get("podSpecPatch"), lookup)
    pods = {c: read_pod(c, compiled, patch) for c in tree.calls if type_of(c.template) in POD_TYPES}
    for pod in pods.values():
        findings.refuse(*stray_containers(pod))
    decisions = _decide(tree, pods, plan, findings)
    findings.raise_problems()

    mended = mended_patch(patch)
    spec = shared.spec if mended is patch else shared.spec | {"podSpecPatch": mended.text}
    findings.refuse(*patch_problems(mended, "the Workflow's podSpecPatch", None))
    deletion = read_patch(part(compiled, "artifactGC").get("podSpecPatch"), lookup)
    findings.refuse(*patch_problems(deletion, "the podSpecPatch of artifactGC", None))
    findings.raise_problems()
    templates, steps = {}, []
    for call in tree.calls:
        template = call.template
        if found := pods.get(call):
            own = read_patch(mended.text, call.lookup) if mended.varies_by_step else mended
            sparingly = is_referenced or call.library.is_in_cluster
            draft = Draft(found, shared.template_for(found), spec, own, findings)
            for name, decision in decisions[call].items():
                write_resources(draft, name, decision, sparingly=sparingly)
            write_pod_settings(draft, decisions[call])
            template = draft.finish()
            steps += [decision.report(report_pod(draft.sized)) for decision in decisions[call].values()]
        elif template.keys() & {"volumes", "sidecars", "initContainers"}:
            where = f"step {quote(call.name)}"
            template, _ = settle_quantities(template, call.lookup, findings, where, call.template_name)
        templates[call] = call.template if template == call.template else template
    findings.raise_problems()
    return spec, templates, steps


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
        kind = type_of(call.template)
        why = "it holds no step with a container" if kind in _SIZABLE else f"a {kind} step has no container"
        reasons |= dict.fromkeys(call.path[-1] if call.path else (), f"{why} of yours to size")
        for site, callee in call.callees:
            if (call, site) in callee.reentries:
                reasons[site.label] = "this task is a recursive call, whose steps are sized with its caller's"
    for _, site in tree.unresolved:
        reasons[site.label] = "this step's template is chosen at run time, so it cannot be sized"
    return reasons
