"""Which steps can have preemptionRetries or a fallback. Both need a step that pauses after a failure."""

from dataclasses import replace

from pipefit.api.problems import Problem
from pipefit.api.reasons import Reason
from pipefit.api.starting.template import RUN_SIZE_FIELDS
from pipefit.sizing.compiled_step import CompiledStep
from pipefit.sizing.findings import Findings
from pipefit.sizing.plan import Plan, SizeSettings
from pipefit.sizing.rules.unsuited import report_unsuited

# The settings that need a revised Workflow, each with the value that turns it off.
_REVISING = RUN_SIZE_FIELDS | {"inPlace": "false"}


def plan_preemptions(step: CompiledStep, asked: SizeSettings, findings: Findings) -> int | None:
    count = asked.settings.get(key := "preemptionRetries")
    return (
        int(count.value) if count and count.value != "0" and can_pause(step, asked, key, findings) else None
    )


def can_pause(step: CompiledStep, asked: SizeSettings, key: str, findings: Findings) -> bool:
    """If not, that is reported against the setting `key`."""
    if step.is_member:
        why = f"{key} acts on a whole pod, not on one container of a containerSet; remove it"
    elif step.cannot_pause:
        why = step.cannot_pause.replace("oomRetry", key)
    else:
        return True
    report_unsuited(asked.settings[key], step, why, Reason.UNSUPPORTED, findings)
    return False


def without_pauses(plan: Plan, findings: Findings) -> Plan:
    """For a SizedTemplate, whose Workflows are not pipefit's to revise. Refuses each field."""

    def strip(asked: SizeSettings) -> SizeSettings:
        refused = [
            key
            for key, off in _REVISING.items()
            if key in asked.settings and asked.settings[key].value != off
        ]
        for key in refused:
            setting = asked.settings[key]
            way_out = (
                f"set {key}: {_REVISING[key]} beside the profile" if setting.from_profile else "remove it"
            )
            message = f"{key} does not work in a SizedTemplate; {way_out}, or start SizedRuns"
            findings.refuse(Problem(Reason.UNSUPPORTED, message, setting.field))
        if cases := asked.settings.get("byInput"):
            cases = replace(cases, entries=tuple(map(strip, cases.entries)))
            asked = replace(asked, settings=asked.settings | {"byInput": cases})
        return asked.without(refused)

    return replace(plan, run_wide=strip(plan.run_wide), by_key={k: strip(w) for k, w in plan.by_key.items()})
