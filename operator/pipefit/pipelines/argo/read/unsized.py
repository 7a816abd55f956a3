"""The steps that have no container of the user's, and why a name that exists may reach no step."""

import re
from collections.abc import Iterator

from pipefit.api.model import Json, mapping
from pipefit.pipelines.argo.language.merging import type_of
from pipefit.pipelines.argo.read.calls import Call, CallTree
from pipefit.sizing.sized_step import UnsizedStep

_SIZABLE = ("container", "script", "containerSet", "dag", "steps")
_CHOSEN_LATE = "its template is chosen at run time, so pipefit cannot size it"
# A manifest is text, and often no YAML until Argo has filled it. Kinds that serve or store are no work.
_WORK = re.compile(
    r"""\bkind["']?\s*:\s*["']?(\w{0,60}(?<!Cron)Job|JobSet|SparkApplication|(?:Ray|Dask)Cluster|Pod|Workflow"""
    r"|Experiment|AppWrapper)\b"
)


def unsized_steps(tree: CallTree, obstacles: dict[Call, str]) -> Iterator[UnsizedStep]:
    for call in tree.calls:
        if (kind := type_of(call.template)) in _SIZABLE:
            continue
        if kind == "resource" and (work := _launched(mapping(call.template[kind]))):
            reason = f"it launches {work}, which keeps the size in its manifest"
            reason += f" ({obstacles[call]})" if call in obstacles else " unless spec.steps names the step"
            yield UnsizedStep(call.name, reason, True)
        else:
            yield UnsizedStep(call.name, f"a {kind} step has no container of yours to size")
    for caller, site in tree.unresolved:
        yield UnsizedStep(f"{caller.name}/{site.label}".removeprefix("/"), _CHOSEN_LATE, is_unknown=True)


def _launched(resource: Json) -> str | None:
    if resource.get("action") in ("get", "delete", "patch"):
        return None
    manifest = str(resource.get("manifest") or "{{")
    if found := _WORK.search(manifest):
        return f"a {found[1]}"
    return "an object that is known only at run time" if manifest.lstrip().startswith("{{") else None


def unsizable_names(tree: CallTree, obstacles: dict[Call, str]) -> dict[str, str]:
    """`obstacles` say why the workloads of `resource` steps cannot be sized."""
    reasons = dict.fromkeys(tree.root.library.templates, "the entrypoint never leads to this template")
    for call in tree.calls:
        kind = type_of(call.template)
        why = "it holds no step with a container" if kind in _SIZABLE else f"a {kind} step has no container"
        reasons |= dict.fromkeys(call.path[-1] if call.path else (), f"{why} of yours to size")
        if call in obstacles and _launched(mapping(call.merged["resource"])):
            why = f"this step's workload cannot be sized: {obstacles[call]}"
            reasons |= {key: why for name in call.path[-1] for key in (name, f"{name}/")}
        for site, callee in call.callees:
            if callee.site is not site:
                reasons[site.label] = "this task is a recursive call, whose steps are sized with its caller's"
    for _, site in tree.unresolved:
        reasons[site.label] = "this step's template is chosen at run time, so it cannot be sized"
    return reasons
