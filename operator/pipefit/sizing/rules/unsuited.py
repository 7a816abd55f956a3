"""A setting that reaches a step which cannot have it."""

from pipefit.api.problems import Problem, quote
from pipefit.api.reasons import Reason
from pipefit.sizing.compiled_step import CompiledStep
from pipefit.sizing.findings import Findings
from pipefit.sizing.plan import Rank, Setting


def report_unsuited(
    setting: Setting, step: CompiledStep, why: str, reason: Reason, findings: Findings
) -> None:
    """A wide setting is bound to meet steps that it does not suit, so only an exact one is refused."""
    if setting.rank >= Rank.EXACT:
        findings.refuse(Problem(reason, f"step {quote(step.name)}: {why}", setting.field))
    else:
        findings.warn(why, step.name)
