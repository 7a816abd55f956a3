"""What a check found about one shape of pod, and its wording once the steps of that shape are known."""

from collections.abc import Sequence
from dataclasses import dataclass

from pipefit.api.problems import counted, plain
from pipefit.api.reasons import Reason
from pipefit.sizing.rules.amounts import LIMIT_RANGE_SOURCE
from pipefit.sizing.sized_step import SizedStep


@dataclass(frozen=True)
class Finding:
    # Follows the step's name: "needs 16.1 CPUs, quota team allows 16".
    fact: str
    # The way out. SETTING stands for the field of the run that decided `key`.
    way_out: str
    # The value of the step's own container that is at issue, such as "requests.cpu".
    key: str | None = None
    # Set where the API server would refuse the pod.
    reason: Reason | None = None
    # The pod would wait for room, which a fallback ends.
    waits: bool = False


SETTING = "<setting>"


def word(finding: Finding, steps: Sequence[SizedStep]) -> str:
    """One sentence for all of the steps that share a finding."""
    first, more = steps[0], len({step.name for step in steps}) - 1
    subject = plain(first.name) + (f" with {first.entry}" if first.entry else "")
    subject += f" (like {counted(more, 'more step')})" if more else ""
    return f"{subject} {finding.fact}; {finding.way_out.replace(SETTING, _setting(first, finding.key or ''))}"


def _setting(step: SizedStep, key: str) -> str:
    """What to edit. A request that follows its limit, or a limit its request, is edited through the other."""
    side, _, resource = key.partition(".")
    if side == "requests" and resource not in step.sized.requests and resource in step.sized.limits:
        key = f"limits.{resource}"
    elif step.decided_by.get(key) == LIMIT_RANGE_SOURCE:
        key = f"requests.{resource}"
    return step.decided_by.get(key) or f"its {key} in spec.steps"
