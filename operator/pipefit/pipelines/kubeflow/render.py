"""A KFP v2 package and a run's sizes, to the IR that is submitted."""

from dataclasses import replace

import orjson

from pipefit.api.model import Json
from pipefit.api.references import References
from pipefit.api.spec import SizedRunSpec
from pipefit.pipelines.json_paths import part
from pipefit.pipelines.kubeflow.calls import Call, build_calls
from pipefit.pipelines.kubeflow.later_sizes import with_later_sizes, without_later_sizes
from pipefit.pipelines.kubeflow.package import find_irs, find_platforms
from pipefit.pipelines.kubeflow.parameters import typed_parameters
from pipefit.pipelines.kubeflow.pod_settings import describe_pod, with_queue, write_settings
from pipefit.pipelines.kubeflow.refusals import fallback_refusals, spec_refusals, step_refusals
from pipefit.pipelines.kubeflow.resource_fields import Compiled, read_resources, write_resources
from pipefit.pipelines.kubeflow.schema import check_shape
from pipefit.pipelines.kubeflow.write_ir import Leaf, assemble, pod_settings_of
from pipefit.pipelines.rendered import SCHEDULE_TIME, Rendered
from pipefit.pipelines.typecheck import broken
from pipefit.sizing.compiled_step import CompiledStep, Decision
from pipefit.sizing.findings import Findings
from pipefit.sizing.plan import Plan, with_history
from pipefit.sizing.rules.decide import decide
from pipefit.sizing.rules.gpus import HIDING_VARIABLE, hides_gpus
from pipefit.sizing.sized_step import SizedStep, UnsizedStep

# KFP's driver does the work of these images itself, such as creating a claim, and starts no pod.
_STUB_IMAGES = "argostub/"
_NO_CONTAINER = "KFP does this task's work itself, so it has no container to size"
# A component can take these over for what it launches, so that they never reach its own pod.
_PASSED_THROUGH = {
    "RESOURCES": "resources",
    "KUBERNETES_NODE_SELECTOR": "nodeSelector",
    "KUBERNETES_TOLERATIONS": "tolerations",
}


def render_ir(documents: list[Json], spec: SizedRunSpec, plan: Plan, references: References) -> Rendered:
    ir, platform = _one_pipeline(documents)
    check_shape(ir, platform)
    platform, findings = without_later_sizes(platform), Findings()
    findings.refuse(*spec_refusals(spec))
    plan = with_history(plan, part(ir, "pipelineInfo").get("name") or "", references, findings)
    if any(document.get("runtimeConfig") for document in documents):
        findings.warn("the file's runtimeConfig is not used; give its values in spec.parameters")
    declared = part(ir, "root", "inputDefinitions", "parameters")
    parameters = typed_parameters(spec.parameters, declared, findings)
    executors, settings = part(ir, "deploymentSpec", "executors"), pod_settings_of(platform)
    root = build_calls(ir, settings, parameters)

    leaves = {
        call: Leaf(executors[label], settings.get(label, {}), spec.cache)
        for call in root.leaves()
        if (label := call.executor_label)
    }
    compiled = {
        call: read_resources(part(leaf.executor, "container", "resources"), call)
        for call, leaf in leaves.items()
        if leaf.executor.get("container") and not _is_stub(leaf)
    }
    unsized = {call: UnsizedStep(call.name, _NO_CONTAINER) for call in leaves if call not in compiled}
    decisions = _decide(ir, unsized, compiled, plan, findings)
    for call, decision in decisions.items():
        for size in (decision, *decision.following):
            findings.refuse(*step_refusals(size, call, leaves[call].pod_settings, plan))
    findings.raise_problems()

    makes_claims = any(map(_is_stub, leaves.values()))
    steps = []
    for call, leaf in leaves.items():
        if first := decisions.get(call):
            sizes, reports = list[Leaf](), list[tuple[Json, SizedStep]]()
            for size in (first, *first.following):
                sizes.append(one := _sized(leaf, call, compiled[call], size))
                pod = describe_pod(one.pod_settings, call, with_claims=not makes_claims)
                reports.append((one.executor["container"], _report(size, call, pod, spec, findings)))
            findings.refuse(*fallback_refusals(first, sizes))
            written = with_later_sizes(with_queue(sizes[0].pod_settings, spec.queue), first, reports)
            leaves[call] = sizes[0]._replace(pod_settings=written)
            steps.append(replace(reports[0][1], following=tuple(step for _, step in reports[1:])))
        elif _is_stub(leaf) and spec.cache:
            # A cached "create the claim" would hand on one that the last run deleted.
            leaves[call] = leaf._replace(cache=None)
    findings.raise_problems()
    sized = assemble(ir, platform, root, leaves)
    defaults = {name: one.get("defaultValue") for name, one in declared.items() if name not in parameters}
    return Rendered(
        "kfp-v2",
        sized,
        steps,
        findings.warnings,
        parameters,
        through_kubeflow=True,
        unsized=list(unsized.values()),
        default_parameters={name: value for name, value in defaults.items() if value is not None},
        uses_scheduled_time=SCHEDULE_TIME in orjson.dumps([ir, parameters]),
        usage_key=plan.usage_key,
    )


def _one_pipeline(documents: list[Json]) -> tuple[Json, Json]:
    irs, platforms = find_irs(documents), find_platforms(documents)
    if len(irs) != 1 or len(platforms) > 1:
        raise broken(
            f"the package holds {len(irs)} KFP v2 pipelines and {len(platforms)} platform documents; "
            "give what the compiler wrote for one pipeline"
        )
    return irs[0], platforms[0] if platforms else {}


def _is_stub(leaf: Leaf) -> bool:
    return str(part(leaf.executor, "container").get("image")).startswith(_STUB_IMAGES)


def _decide(
    ir: Json, unsized: dict[Call, UnsizedStep], compiled: dict[Call, Compiled], plan: Plan, findings: Findings
) -> dict[Call, Decision]:
    steps = [
        CompiledStep(
            call.path,
            found.resources,
            call.executor_label or "",
            found.placeholders,
            cannot_grow=_why_fixed(call),
            cannot_pause=_why_fixed(call),
        )
        for call, found in compiled.items()
    ]
    unsizable = dict.fromkeys(("init", "wait"), "KFP v2 has no field for the size of Argo's own containers")
    unsizable |= {name: _NO_CONTAINER for call in unsized for name in call.path[-1]}
    name = part(ir, "pipelineInfo").get("name")
    decisions = decide(
        steps,
        plan,
        findings,
        root=(name,) if name else (),
        unsizable=unsizable,
        unsized=list(unsized.values()),
    )
    for found, decision in zip(compiled.values(), decisions, strict=True):
        if found.repair and decision.hide_gpus is None:
            findings.warn(found.repair, decision.step.name)
    return dict(zip(compiled, decisions, strict=True))


def _why_fixed(call: Call) -> str | None:
    fields = (one.get("field") for one in call.component.get("taskConfigPassthroughs") or [])
    if any(field in _PASSED_THROUGH for field in fields):
        return "its component passes its size on to what it launches, where oomRetry cannot follow; remove it"
    return None


def _sized(leaf: Leaf, call: Call, compiled: Compiled, decision: Decision) -> Leaf:
    container = dict(leaf.executor["container"])
    before = part(container, "resources")
    changes: Json = {
        "resources": write_resources(before, compiled, decision.resources, set(decision.decided_by))
    }
    variables = container.get("env") or []
    if decision.hide_gpus:
        others = [variable for variable in variables if variable.get("name") != HIDING_VARIABLE["name"]]
        changes["env"] = [*others, dict(HIDING_VARIABLE)]
    elif decision.hide_gpus is False:
        changes["env"] = [variable for variable in variables if not hides_gpus(variable)]
    for key, value in changes.items():
        if value:
            container[key] = value
        elif container.get(key):
            del container[key]
    settings = write_settings(leaf.pod_settings, decision, call)
    return Leaf(leaf.executor | {"container": container}, settings, leaf.cache)


def _report(decision: Decision, call: Call, pod: Json, spec: SizedRunSpec, findings: Findings) -> SizedStep:
    pod["resources"] = decision.resources.manifest()
    for entry in call.component.get("taskConfigPassthroughs") or []:
        field = _PASSED_THROUGH.get(entry.get("field"))
        if field and not entry.get("applyToTask") and pod.pop(field, None):
            text = f"its component passes {field} on to what it launches, so its own pod does not get them"
            findings.warn(text, decision.step.name)
    pod["containers"] = [{"name": "main", "resources": pod.pop("resources", {})}]
    if spec.service_account_name:
        pod["serviceAccountName"] = spec.service_account_name
    return decision.report(pod)
