"""Slips in a hand-written pipeline's resources and inputs that would otherwise pass for "nothing to do"."""

from pipefit.api.model import Json
from pipefit.api.problems import Problem, quote, suggest
from pipefit.api.reasons import Reason
from pipefit.pipelines.argo.language.effective import main_containers
from pipefit.pipelines.argo.language.merging import type_of
from pipefit.pipelines.argo.language.placeholders import INPUT_PREFIX, split
from pipefit.pipelines.argo.language.quantities import untyped_quantities
from pipefit.pipelines.argo.read.calls import CallTree
from pipefit.pipelines.argo.read.pods import Pod
from pipefit.pipelines.json_paths import listed, part
from pipefit.sizing.compiled_step import SIDES, is_deferred
from pipefit.sizing.findings import Findings

_RESOURCE_FIELDS = (*SIDES, "claims")
_AMOUNTS = frozenset({*SIDES, "cpu", "memory", "gpu", "resource"})
_OF_POD = frozenset({"nodeSelector", "tolerations", "affinity", "podSpecPatch"})


def check_typos(pod: Pod, sized: Json, findings: Findings) -> None:
    """Inputs are looked for in the `sized` PodSpec, so a value that the run has replaced no longer counts."""
    call = pod.call
    for quantity in untyped_quantities(sized) if INPUT_PREFIX in repr(sized) else ():
        for tag in map(str.strip, split(str(quantity.value))[1::2]):
            if tag.startswith(INPUT_PREFIX) and not call.sees(name := tag.removeprefix(INPUT_PREFIX)):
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


def check_misplaced_fields(tree: CallTree, findings: Findings) -> None:
    """Argo's minimal CRD stores a field wherever it is written, and the controller passes it over."""

    def check(holder: Json, fields: frozenset[str], where: str, step: str | None) -> None:
        for field in sorted(holder.keys() & fields):
            home = "container.resources" if field in _AMOUNTS else "container"
            advice = "to the template" if field in _OF_POD else f"under the template's {home}"
            findings.warn(f"{quote(field)} sets nothing {where}; move it {advice}", step)

    sizes = (_AMOUNTS | {"resources"}) - {"resource"}
    check(tree.root.template, sizes, "in the Workflow's spec", None)
    for call in tree.calls:
        check(call.template, sizes, f"beside {type_of(call.template)}", call.name or None)
        if call.site:
            check(call.site.task, sizes | _OF_POD, "in a task", call.name)
        for container in main_containers(call.template).values():
            check(container, _AMOUNTS | _OF_POD, "in a container", call.name)
