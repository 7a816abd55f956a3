"""From the settings that reach a step to one size for it."""

from collections.abc import Iterator

from pipefit.api.problems import spell_path
from pipefit.sizing.compiled_step import CompiledStep, Decision
from pipefit.sizing.findings import Findings
from pipefit.sizing.learning.items import Group
from pipefit.sizing.learning.recommending import highest_peak, suggest_size
from pipefit.sizing.patterns import case_name, sized_name
from pipefit.sizing.plan import Plan, SizeSettings
from pipefit.sizing.rules.amounts import Amounts, exceeds
from pipefit.sizing.rules.automatic import choose_sizes
from pipefit.sizing.rules.gpus import gpu_warnings
from pipefit.sizing.rules.growth import plan_growth, through_compiled_limit
from pipefit.sizing.rules.parts import suited
from pipefit.sizing.rules.pausing import plan_preemptions


def _shared_memory_warnings(decision: Decision) -> Iterator[str]:
    most = decision.retry_memory[-1] if decision.retry_memory else decision.resources.limits.get("memory")
    if decision.shared_memory and most and exceeds(decision.shared_memory, most):
        text = f"{decision.decided_by['sharedMemory']} is {decision.shared_memory}"
        yield f"{text}, but counts towards the memory limit of {most}; raise that limit to use it all"


def decide_one(
    step: CompiledStep,
    position: int,
    asked: SizeSettings,
    plan: Plan,
    findings: Findings,
    group: Group | None = None,
) -> Decision:
    """`group` are the step's calls that it is for, unless it is for them all."""
    asked = suited(step, asked, findings)
    auto = dict.fromkeys(asked.automatic, 0)
    if auto and plan.ignores_auto:
        asked = asked.without([f"requests.{resource}" for resource in auto])
    elif auto:
        name = sized_name(step.name, case_name(group.match) if group else None)
        is_unfit = (name, position) in plan.unfit
        if is_unfit and not plan.unfit[name, position]:
            findings.warn("its automatic size might never fit, so it starts as compiled", name)
        measurements = known.measurements if not is_unfit and (known := plan.history.get(step.name)) else []
        suggested = suggest_size(measurements) | (group.suggested() if group and not is_unfit else {})
        # An item that has not been seen may be as hungry as any, so the ceiling is the whole loop's.
        highest = highest_peak(measurements)
        asked, auto = choose_sizes(step, asked, suggested, highest, plan.default_limits, findings)
    amounts = Amounts(step, findings)
    amounts.apply(asked, plan.default_limits)
    retry_memory = plan_growth(step, asked, amounts, plan.default_limits.get("memory"), findings)
    if auto.get("memory"):
        compiled = step.resources.limits.get("memory") or plan.default_limits.get("memory", "")
        retry_memory = through_compiled_limit(compiled, amounts.values.get("limits.memory", ""), retry_memory)
    shared = asked.settings.get("sharedMemory")
    selector = asked.under("nodeSelector")
    decided_by = amounts.decided_by | {f"nodeSelector.{label}": s.source for label, s in selector.items()}
    if shared:
        decided_by["sharedMemory"] = shared.source
    inherits, replicas = asked.settings.get("inheritPlacement"), asked.settings.get("replicas")
    if inherits and inherits.value == "false":
        decided_by["inheritPlacement"] = inherits.source
    if replicas:
        decided_by["replicas"] = replicas.source
    if retry_memory:
        decided_by["oomRetry"] = asked.settings["maxMemory"].source
    if preemptions := plan_preemptions(step, asked, findings):
        decided_by["preemptionRetries"] = asked.settings["preemptionRetries"].source
    for toleration in asked.tolerations:
        decided_by[f"tolerations.{toleration.manifest.get('key') or '*'}"] = spell_path(toleration.field)
    decision = Decision(
        step,
        amounts.resources,
        decided_by,
        amounts.hide_gpus,
        shared.value if shared else None,
        {label: setting.value for label, setting in sorted(selector.items())},
        [toleration.manifest for toleration in asked.tolerations],
        retry_memory,
        auto,
        float(price.value) if (price := asked.settings.get("pricePerHour")) and price.value else None,
        in_place=(in_place := asked.settings.get("inPlace")) is None or in_place.value == "true",
        preemption_retries=preemptions,
        inherits_placement="inheritPlacement" not in decided_by,
        replicas=int(replicas.value) if replicas else None,
    )
    for warning in (*gpu_warnings(decision, asked), *_shared_memory_warnings(decision)):
        findings.warn(warning, step.name)
    return decision
