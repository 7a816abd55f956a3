"""Slips in a hand-written pipeline's resources that would otherwise pass for "nothing to do"."""

from pipefit.api.model import Json
from pipefit.api.problems import Problem, quote, suggest
from pipefit.api.reasons import Reason
from pipefit.pipelines.argo.placeholders import split
from pipefit.pipelines.argo.pods import Pod
from pipefit.pipelines.argo.quantities import untyped_quantities
from pipefit.pipelines.shapes import listed, part
from pipefit.sizing.compiled_step import SIDES, is_deferred
from pipefit.sizing.findings import Findings

_INPUT = "inputs.parameters."
_RESOURCE_FIELDS = (*SIDES, "claims")


def check_typos(pod: Pod, sized: Json, findings: Findings) -> None:
    """Inputs are looked for in the `sized` PodSpec, so a value that the run has replaced no longer counts."""
    call = pod.call
    for quantity in untyped_quantities(sized):
        for tag in map(str.strip, split(str(quantity.value))[1::2]):
            if tag.startswith(_INPUT) and not call.sees(name := tag.removeprefix(_INPUT)):
                declared = [p.get("name") or "" for p in listed(part(call.merged, "inputs"), "parameters")]
                message = (
                    f"template {quote(call.template_name)} takes {quote(quantity.path[-1])} from the input "
                    f"{quote(name)}, which it does not declare; {suggest(name, declared[:200])}"
                )
                findings.refuse(Problem(Reason.INVALID_PIPELINE, message, (), call.template_name))
    for container in (*listed(pod.spec, "containers"), *listed(pod.spec, "initContainers")):
        for field in list(part(container, "resources"))[:10]:
            if field not in _RESOURCE_FIELDS and not is_deferred(field):
                text = f"the pipeline's resources have no field {quote(field)}, so it sets nothing"
                findings.warn(f"{text}; amounts go under requests or limits", call.name)
