"""From a run's spec to what is submitted. The operator and the offline commands both come through here.

It does no I/O and changes nothing that it is given, so any thread may call it.
"""

from collections.abc import Mapping
from dataclasses import replace

from pipefit.api.model import Json
from pipefit.api.problems import Problem, Refusal
from pipefit.api.reasons import Reason
from pipefit.api.references import NotFound, References
from pipefit.api.spec import SizedRunSpec
from pipefit.pipelines.kubeflow.package import is_ir
from pipefit.pipelines.rendered import Rendered
from pipefit.pipelines.sources import read_source
from pipefit.sizing.plan import Plan, Unfit, make_plan


def render(
    spec: SizedRunSpec,
    references: References,
    default_limits: Mapping[str, str] | None = None,
    unfit: Unfit | None = None,
    *,
    is_template: bool = False,
) -> Rendered:
    """Raises Refusal, or Unfetched for an object that `references` was never asked to look for.

    `default_limits` are those of the namespace's LimitRanges. `unfit` is what the fit check has ruled out.
    """
    documents = read_source(spec.pipeline, references)
    plan = replace(make_plan(spec, references, default_limits), unfit=unfit or {}, is_template=is_template)
    try:
        return _render(documents, spec, plan, references)
    except Refusal as refusal:
        if isinstance(refusal, NotFound) or not plan.is_automatic:
            raise
        # A new measurement must not stop a run that would start as compiled.
        rendered = _render(documents, spec, replace(plan, ignores_auto=True), references)
        return replace(rendered, warnings=[f"auto is not used, because of {refusal}", *rendered.warnings])


def _render(documents: list[Json], spec: SizedRunSpec, plan: Plan, references: References) -> Rendered:
    if plan.is_template and is_ir(documents):
        message = "Argo cannot run a KFP v2 pipeline from a template; use a SizedRun or a SizedRunSchedule"
        raise Refusal(Problem(Reason.UNSUPPORTED, message, ("spec", "pipeline")))
    # A command pays for importing only the format that it meets.
    if is_ir(documents):
        from pipefit.pipelines.kubeflow.render import render_ir

        return render_ir(documents, spec, plan, references)
    from pipefit.pipelines.argo.render import render_workflow

    return render_workflow(documents, spec, plan, references)
