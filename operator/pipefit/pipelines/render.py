"""From a run's spec to what is submitted. The operator and the offline commands both come through here.

It does no I/O and changes nothing that it is given, so any thread may call it.
"""

from collections.abc import Mapping

from pipefit.api.references import References
from pipefit.api.spec import SizedRunSpec
from pipefit.pipelines.kubeflow.package import is_ir
from pipefit.pipelines.rendered import Rendered
from pipefit.pipelines.sources import read_source
from pipefit.sizing.plan import make_plan


def render(
    spec: SizedRunSpec, references: References, default_limits: Mapping[str, str] | None = None
) -> Rendered:
    """Raises Refusal, or Unfetched for an object that `references` was never asked to look for.

    `default_limits` are those of the namespace's LimitRanges.
    """
    documents = read_source(spec.pipeline, references)
    plan = make_plan(spec, references, default_limits)
    # A command pays for importing only the format that it meets.
    if is_ir(documents):
        from pipefit.pipelines.kubeflow.render import render_ir

        return render_ir(documents, spec, plan)
    from pipefit.pipelines.argo.render import render_workflow

    return render_workflow(documents, spec, plan, references)
