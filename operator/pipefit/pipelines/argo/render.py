"""An Argo package and a run's spec, to the Workflow that is submitted."""

from copy import deepcopy

import orjson

from pipefit.api.model import Json
from pipefit.api.problems import Problem, Refusal, quote, suggest
from pipefit.api.reasons import Reason
from pipefit.api.references import References
from pipefit.api.spec import SizedRunSpec
from pipefit.pipelines.argo.arguments import parameter_problems, with_arguments, workflow_lookup
from pipefit.pipelines.argo.assembly import Assembly
from pipefit.pipelines.argo.caching import is_from_kubeflow, with_cache
from pipefit.pipelines.argo.calls import CallTree
from pipefit.pipelines.argo.capture import add_captures
from pipefit.pipelines.argo.libraries import Libraries, join_specs
from pipefit.pipelines.argo.merging import listed, part
from pipefit.pipelines.argo.metadata import fresh_metadata, fresh_workflow_metadata
from pipefit.pipelines.argo.respelling import respell
from pipefit.pipelines.argo.shape import broken
from pipefit.pipelines.argo.steps import size_steps
from pipefit.pipelines.rendered import Rendered
from pipefit.sizing.findings import Findings
from pipefit.sizing.parameters import parameter_text
from pipefit.sizing.plan import Plan

# etcd takes 1.5 MiB by default, which must also hold the object's metadata and status.
MAX_WORKFLOW_BYTES = 1_400_000
# Above this Argo compresses the status, and fails the Workflow if that does not help.
_ARGO_BYTES = 2**20
_MAX_TEMPLATES_IN_FULL_CRD = 200
_KUBEFLOW_V2_TEMPLATES = ("system-container-impl", "system-container-driver", "system-dag-driver")


def render_workflow(documents: list[Json], run: SizedRunSpec, plan: Plan, references: References) -> Rendered:
    libraries = Libraries(documents, references)
    document = libraries.pipeline()
    metadata = part(document, "metadata")
    given = {name: _as_utf8(parameter_text(value)) for name, value in run.parameters.items()}
    through_kubeflow = run.kubeflow is not None or run.pipeline.kubeflow_ref is not None
    compiled = own = _with_settings(part(document, "spec"), run)
    is_referenced = False
    if reference := part(own, "workflowTemplateRef"):
        field = ("workflowTemplateRef", "name") if run.pipeline.workflow_template_ref else ()
        library = libraries.open(reference, ("spec", "pipeline", *field))
        compiled = join_specs(library.spec, own)
        # KFP's server cannot follow references.
        is_referenced = library.is_in_cluster and not through_kubeflow
    _check_start(compiled, run)

    findings = Findings()
    spec = with_arguments(_without_foreign_keys(compiled), given)
    tree = CallTree(spec, libraries, workflow_lookup(spec, given))
    findings.refuse(*parameter_problems(compiled, tree, given))
    sized, templates, steps = size_steps(tree, plan, findings, is_referenced=is_referenced)
    if run.cache is not None:
        kubeflow = through_kubeflow or is_from_kubeflow(metadata)
        for call, template in templates.items():
            if (cached := with_cache(template, run.cache, kubeflow=kubeflow)) != template:
                templates[call] = cached
        if not run.cache and (defaults := part(sized, "templateDefaults")):
            sized = sized | {"templateDefaults": with_cache(defaults, False, kubeflow=False)}
    assembly = Assembly(tree, templates, inline_all=through_kubeflow or bool(run.capture))
    workflow = {
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Workflow",
        "metadata": fresh_metadata(metadata),
    }
    # A copy, so that nothing is shared with the compiled pipeline from here on.
    workflow = orjson.loads(
        text := orjson.dumps(workflow | {"spec": assembly.workflow_spec(sized, libraries)})
    )
    for warning in add_captures(workflow, run.capture):
        findings.warn(warning)
    _warn_of_own_accounts(tree, run, findings)

    unchanged = with_arguments(compiled, given)
    if is_referenced and workflow["spec"] == unchanged:
        workflow["spec"] = deepcopy(with_arguments(own, _differences(compiled, unchanged) | given))
    else:
        _check_size(len(text), len(workflow["spec"]["templates"]), findings)
    respell(workflow["spec"])
    return Rendered("argo", [workflow], steps, findings.warnings, through_kubeflow=through_kubeflow)


def _with_settings(spec: Json, run: SizedRunSpec) -> Json:
    settings = {
        "entrypoint": run.entrypoint,
        "serviceAccountName": run.service_account_name,
        "activeDeadlineSeconds": run.active_deadline_seconds,
    }
    # An export of a Workflow that was stopped still says so: by `shutdown`, or from KFP by a deadline of 0.
    kept = {k: v for k, v in spec.items() if k != "shutdown" and (k, v) != ("activeDeadlineSeconds", 0)}
    return kept | {field: value for field, value in settings.items() if value}


def _without_foreign_keys(spec: Json) -> Json:
    written = part(spec, "workflowMetadata")
    return spec | {"workflowMetadata": fresh_workflow_metadata(written)} if written else spec


def _check_start(spec: Json, run: SizedRunSpec) -> None:
    names = [template.get("name") or "" for template in listed(spec, "templates")]
    if any(name in _KUBEFLOW_V2_TEMPLATES for name in names):
        message = (
            "this Workflow was made by the KFP v2 backend, whose drivers set each step's size at run time; "
            "give the IR that kfp.compiler wrote, or name the uploaded pipeline in kubeflowRef"
        )
        raise Refusal(Problem(Reason.UNSUPPORTED, message, ("spec", "pipeline")))
    if not names:
        raise broken("the pipeline has no templates; give the whole compiled file")
    if not spec.get("entrypoint") or (run.entrypoint and run.entrypoint not in names):
        fault = f"no template {quote(run.entrypoint)}" if run.entrypoint else "no entrypoint, so set one"
        message = f"the pipeline has {fault}; {suggest(run.entrypoint or '', names[:2000])}"
        raise Refusal(Problem(Reason.INVALID_SPEC, message, ("spec", "entrypoint")))


def _differences(compiled: Json, filled: Json) -> dict[str, str]:
    """The arguments that Argo would not get from the referenced template alone."""
    before = listed(part(compiled, "arguments"), "parameters")
    after = listed(part(filled, "arguments"), "parameters")
    return {
        new.get("name") or "": new["value"] for old, new in zip(before, after, strict=False) if old != new
    }


def _warn_of_own_accounts(tree: CallTree, run: SizedRunSpec, findings: Findings) -> None:
    for call in tree.calls if run.service_account_name else ():
        if not call.callees and call.merged.get("serviceAccountName") not in (
            None,
            "",
            run.service_account_name,
        ):
            findings.warn("its template names a service account, which wins over the run's", call.name)


def _check_size(length: int, templates: int, findings: Findings) -> None:
    way_out = "move embedded code and data into an image, or split the pipeline"
    if length > MAX_WORKFLOW_BYTES:
        raise broken(
            f"the Workflow would be {length:,} bytes, and etcd holds {MAX_WORKFLOW_BYTES:,}; {way_out}"
        )
    if length > _ARGO_BYTES:
        findings.warn(f"the Workflow is over 1 MiB, which Argo runs only with status offloading; {way_out}")
    if templates > _MAX_TEMPLATES_IN_FULL_CRD:
        most = _MAX_TEMPLATES_IN_FULL_CRD
        findings.warn(f"the Workflow has {templates} templates, and the full CRD of Argo 4 allows {most}")


def _as_utf8(text: str) -> str:
    """A command line may deliver half of a surrogate pair, which JSON cannot hold."""
    return text if text.isascii() else text.encode(errors="replace").decode()
