"""An Argo package and a run's spec, to the Workflow that is submitted."""

import orjson

from pipefit.api.model import Json
from pipefit.api.problems import Problem, Refusal, listing, quote, suggest
from pipefit.api.reasons import Reason
from pipefit.api.references import References
from pipefit.api.spec import SizedRunSpec
from pipefit.documents.limits import stored_size
from pipefit.pipelines.argo.language.merging import type_of
from pipefit.pipelines.argo.read.arguments import (
    Arguments,
    check_input_artifacts,
    default_parameters,
    parameter_problems,
    with_arguments,
)
from pipefit.pipelines.argo.read.calls import CallTree
from pipefit.pipelines.argo.read.libraries import Libraries, Library, join_specs
from pipefit.pipelines.argo.read.pods import POD_TYPES
from pipefit.pipelines.argo.read.typos import check_misplaced_fields
from pipefit.pipelines.argo.write.pod.interruptions import drop_other_fallbacks
from pipefit.pipelines.argo.write.settings.caching import is_from_kubeflow, set_cache
from pipefit.pipelines.argo.write.settings.capture import add_captures
from pipefit.pipelines.argo.write.settings.counters import add_counters, remove_counters
from pipefit.pipelines.argo.write.settings.metadata import (
    fresh_metadata,
    fresh_workflow_metadata,
    with_template_label,
)
from pipefit.pipelines.argo.write.settings.pod_metadata import keep_pod_metadata
from pipefit.pipelines.argo.write.settings.queue import set_queue
from pipefit.pipelines.argo.write.settings.respelling import respell
from pipefit.pipelines.argo.write.steps import size_steps
from pipefit.pipelines.argo.write.templates import TemplateWriter
from pipefit.pipelines.json_paths import listed, part
from pipefit.pipelines.rendered import Rendered
from pipefit.pipelines.typecheck import broken
from pipefit.sizing.findings import Findings
from pipefit.sizing.parameters import argument_texts
from pipefit.sizing.plan import Plan, with_history
from pipefit.sizing.rules.pausing import without_pauses

# etcd takes 1.5 MiB by default, which must also hold the object's metadata and status.
MAX_WORKFLOW_BYTES = 1_400_000
# Above this Argo compresses the status, and fails the Workflow if that does not help.
_ARGO_BYTES = 2**20
# Of each template. Counters must leave room for the status, or measuring could fail a run.
_COUNTER_BYTES = 700
_MAX_TEMPLATES_IN_FULL_CRD = 200
_KUBEFLOW_V2_TEMPLATES = ("system-container-impl", "system-container-driver", "system-dag-driver")


def render_workflow(documents: list[Json], run: SizedRunSpec, plan: Plan, references: References) -> Rendered:
    libraries = Libraries(documents, references)
    document = libraries.pipeline(run.entrypoint)
    source = None if plan.is_template else run.pipeline.workflow_template_ref
    metadata = with_template_label(part(document, "metadata"), source)
    # KFP's server cannot follow references.
    through_kubeflow = run.kubeflow is not None or run.pipeline.kubeflow_ref is not None
    written = _with_settings(part(document, "spec"), run)
    library = _library_of(written, run, libraries)
    compiled = join_specs(library.spec, written) if library else written
    _check_start(compiled, run)

    findings = Findings()
    given = argument_texts(run.parameters)
    filled = with_arguments(compiled, given)
    arguments = Arguments(filled, given, are_open=plan.is_template)
    tree = CallTree(_without_foreign_keys(filled), libraries, arguments.lookup)
    findings.refuse(*parameter_problems(compiled, tree, given, are_open=plan.is_template))
    check_input_artifacts(tree, findings)
    check_misplaced_fields(tree, findings)
    is_cron = document["kind"] == "CronWorkflow"
    if plan.is_template:
        plan = without_pauses(plan, findings)
        _warn_of_uncalled(tree, findings)
    elif is_cron:
        findings.warn("the CronWorkflow runs once, when it is submitted; its schedule is not used")
    plan = with_history(plan, library.name if library else _name_of(metadata), references, findings)
    sized = size_steps(tree, plan, findings)
    measures = run.measure is not False
    # A template that stays a reference cannot be given counters, and `auto` would never learn its size.
    must_measure = measures and plan.is_automatic
    inline_all = through_kubeflow or bool(run.capture or run.queue) or must_measure or plan.is_template
    keep_pod_metadata(tree, sized, inline_all=inline_all)
    if run.queue:
        set_queue(tree, sized, run.queue, findings)
    if run.cache is not None:
        set_cache(sized, run.cache, kubeflow=through_kubeflow or is_from_kubeflow(metadata))
    _warn_of_own_accounts(tree, run, findings)

    writer = TemplateWriter(tree, sized, inline_all=inline_all)
    workflow = _workflow(metadata, writer.workflow_spec(libraries))
    uncaptured = orjson.dumps(workflow)
    drop_other_fallbacks(workflow["spec"], uncaptured, sized.fallbacks)
    # The run's values are left out, so that they cannot be taken for uses of an artifact.
    for warning in add_captures({"spec": workflow["spec"] | {"arguments": None}}, run.capture):
        findings.warn(warning)
    may_refer = (
        library and library.is_usable_by_argo and not (through_kubeflow or must_measure or plan.is_template)
    )
    if (
        may_refer
        and not writer.changes_any_step
        and sized.spec == filled
        and orjson.dumps(workflow) == uncaptured
    ):
        workflow = _workflow(metadata, with_arguments(written, _differences(compiled, filled) | given))
    else:
        remove_counters(workflow["spec"])
        length = stored_size(orjson.dumps(workflow))
        _check_size(length, count := len(workflow["spec"]["templates"]), findings)
        if measures and length + count * _COUNTER_BYTES <= _ARGO_BYTES // 2:
            add_counters(workflow["spec"], through_kubeflow=through_kubeflow, despite_cache=must_measure)
    respell(workflow["spec"])
    defaults = default_parameters(tree, given)
    return Rendered(
        "argo",
        [workflow],
        sized.steps,
        findings.warnings,
        through_kubeflow=through_kubeflow,
        inert_parameters=arguments.untraced,
        unsized=sized.unsized,
        default_parameters=defaults,
        uses_scheduled_time=is_cron
        or any(b"scheduledTime" in text for text in (uncaptured, *tree.texts.values())),
        usage_key=plan.usage_key,
        libraries=libraries.referable(),
    )


def _workflow(metadata: Json, spec: Json) -> Json:
    """It shares nothing with the compiled pipeline, so it may be changed."""
    header = {"apiVersion": "argoproj.io/v1alpha1", "kind": "Workflow", "metadata": fresh_metadata(metadata)}
    copy: Json = orjson.loads(orjson.dumps(header | {"spec": spec}))
    return copy


def _name_of(metadata: Json) -> str:
    """An exported Workflow has both names, and only `generateName` is the same in every run."""
    return str(metadata.get("generateName") or metadata.get("name") or "").rstrip("-")


def _library_of(spec: Json, run: SizedRunSpec, libraries: Libraries) -> Library | None:
    field = ("workflowTemplateRef", "name") if run.pipeline.workflow_template_ref else ()
    reference = part(spec, "workflowTemplateRef")
    return libraries.open(reference, ("spec", "pipeline", *field)) if reference else None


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
        own = call.merged.get("serviceAccountName")
        if own and own != run.service_account_name and not call.callees:
            findings.warn("its template names a service account, which wins over the run's", call.name)


def _warn_of_uncalled(tree: CallTree, findings: Findings) -> None:
    """Another entrypoint or a templateRef could still reach them."""
    own = tree.root.library.templates.items()
    if names := [quote(name) for name, one in own if id(one) not in tree.texts and type_of(one) in POD_TYPES]:
        findings.warn(f"the entrypoint never calls {listing(names)}, so no size reaches that")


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
