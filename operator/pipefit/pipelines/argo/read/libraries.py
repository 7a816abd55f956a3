"""Which document of a package is the pipeline, and where the templates that it refers to are found."""

from dataclasses import dataclass, field

from pipefit.api.checks.resources import is_object_name
from pipefit.api.model import Json
from pipefit.api.problems import FieldPath, listing, quote, suggest
from pipefit.api.references import Reference, References
from pipefit.pipelines.argo.language.merging import lay_over, named
from pipefit.pipelines.argo.language.quantities import untyped_quantities
from pipefit.pipelines.argo.read.kinds import LIBRARIES, RUNNABLE, kind_fault, with_kind
from pipefit.pipelines.argo.read.schema import check_shape
from pipefit.pipelines.argo.read.sites import all_templates, references_in
from pipefit.pipelines.json_paths import listed, part, value_at
from pipefit.pipelines.sources import not_found
from pipefit.pipelines.typecheck import broken


@dataclass(eq=False)
class Library:
    """The templates that can call each other by name: a Workflow's own, or a WorkflowTemplate's."""

    name: str
    spec: Json
    # Argo can fetch and parse it, so a call that needs no change may stay a reference.
    is_usable_by_argo: bool = False
    templates: dict[str, Json] = field(init=False)

    def __post_init__(self) -> None:
        self.templates = {}
        for position, template in enumerate(listed(self.spec, "templates")):
            if not (name := template.get("name")):
                raise broken(f"{self._title} has no name for spec.templates[{position}]; give it one")
            if self.templates.setdefault(name, template) is not template:
                raise broken(f"{self._title} has two templates named {quote(name)}; rename one", name)

    @property
    def _title(self) -> str:
        return f"the template library {quote(self.name)}" if self.name else "the pipeline"

    def template(self, name: str, caller: str | None) -> Json:
        if name not in self.templates:
            advice = suggest(name, list(self.templates)[:2000])
            raise broken(f"{self._title} has no template {quote(name)}; {advice}", caller)
        return self.templates[name]


class Libraries:
    """A template in the package wins over one of the same name in the cluster."""

    def __init__(self, documents: list[Json], references: References) -> None:
        self._documents = [d for d in map(with_kind, documents) if d.get("kind") in (*RUNNABLE, *LIBRARIES)]
        self._kind_faults = {
            str(value_at(d, "metadata", "name")): fault for d in documents if (fault := kind_fault(d))
        }
        for document in self._documents:
            check_shape(document)
        self._packaged = {_identity(d): d for d in self._documents if d["kind"] in LIBRARIES}
        self._references = references
        self._opened: dict[Reference, Library] = {}

    def pipeline(self, entrypoint: str | None) -> Json:
        """The Workflow; or else the library that no other refers to. Among several, `entrypoint` chooses."""
        if not self._documents:
            raise broken(
                next(iter(self._kind_faults.values()), None)
                or "this is neither an Argo Workflow, WorkflowTemplate or CronWorkflow nor a KFP v2 "
                "pipeline; give what the compiler wrote"
            )
        found = [document for document in self._documents if document["kind"] in RUNNABLE]
        if not found:
            used = {ref for own, d in self._packaged.items() for ref in _referred_by(d) if ref != own}
            found = [d for own, d in self._packaged.items() if own not in used] or self._documents
        if len(found) > 1 and entrypoint:
            specs = [(d, self._runnable_spec(d)) for d in found]
            starting = [d for d, spec in specs if spec.get("entrypoint") == entrypoint]
            found = (
                starting or [d for d, spec in specs if named(listed(spec, "templates"), entrypoint)] or found
            )
        if len(found) > 1:
            titles = listing([f"{d['kind']} {quote(_name(d))}" for d in found], most=10)
            advice = "set spec.entrypoint to a template that only one of them has, or keep one"
            raise broken(f"the package holds {len(found)} pipelines that could be run, {titles}; {advice}")
        return _as_workflow(found[0])

    def _runnable_spec(self, document: Json) -> Json:
        spec = part(_as_workflow(document), "spec")
        return part(self._packaged.get(reference_to(part(spec, "workflowTemplateRef")), {}), "spec") | spec

    def is_packaged(self, written: Json) -> bool:
        return reference_to(written) in self._packaged

    def open(self, written: Json, field: FieldPath = ("spec", "pipeline")) -> Library:
        """`written` is a templateRef or a workflowTemplateRef."""
        reference = reference_to(written)
        if reference not in self._opened:
            document = self._packaged.get(reference) or self._fetch(reference, field)
            spec = part(document, "spec")
            is_usable = reference not in self._packaged and _is_parsable(spec)
            self._opened[reference] = Library(reference.name, spec, is_usable)
        return self._opened[reference]

    def referable(self) -> dict[str, Json]:
        """The specs of those that were opened and that Argo can fetch, by scope."""
        return {
            scope_of(
                {"name": library.name, "clusterScope": reference.kind != "WorkflowTemplate"}
            ): library.spec
            for reference, library in self._opened.items()
            if library.is_usable_by_argo
        }

    def _fetch(self, reference: Reference, field: FieldPath) -> Json:
        # The name becomes part of a request's path.
        if not is_object_name(reference.name):
            raise broken(f"{quote(reference.name)} cannot be the name of a {reference.kind}; correct it")
        if (document := self._references.get(reference)) is None:
            if fault := self._kind_faults.get(reference.name):
                raise broken(f"in {quote(reference.name)}, {fault}")
            raise not_found(reference, self._references, field)
        check_shape(document | {"kind": reference.kind})
        return document


def reference_to(written: Json) -> Reference:
    name = written.get("name") or ""
    return Reference("ClusterWorkflowTemplate" if written.get("clusterScope") else "WorkflowTemplate", name)


def scope_of(written: Json) -> str:
    """What Argo's nodes and stored templates call the library of a reference."""
    return f"{'cluster' if written.get('clusterScope') else 'namespaced'}/{written.get('name')}"


def join_specs(library: Json, workflow: Json) -> Json:
    """What Argo runs for a Workflow with a workflowTemplateRef."""
    if workflow.get("templates"):
        raise broken("a Workflow with a workflowTemplateRef cannot have templates of its own; remove one")
    joined = lay_over({key: value for key, value in library.items() if key != "suspend"}, workflow)
    del joined["workflowTemplateRef"]
    if hooks := part(library, "hooks") | part(workflow, "hooks"):
        joined["hooks"] = hooks
    # A value given either way replaces one given the other way.
    own = listed(part(workflow, "arguments"), "parameters")
    if given := {p.get("name"): p for p in own if p.get("value") is not None or p.get("valueFrom")}:
        parameters = [
            {k: v for k, v in p.items() if k not in ("value", "valueFrom")} | given[p.get("name")]
            if p.get("name") in given
            else p
            for p in joined["arguments"]["parameters"]
        ]
        joined["arguments"] = joined["arguments"] | {"parameters": parameters}
    return joined


def _is_parsable(spec: Json) -> bool:
    """Argo's minimal CRD stores a placeholder in a quantity, but the controller cannot read it back."""
    holders = [spec, *all_templates(spec)]
    # The controller does read 0.5 without quotes.
    return all(
        isinstance(quantity.value, float) for holder in holders for quantity in untyped_quantities(holder)
    )


def _as_workflow(document: Json) -> Json:
    if document["kind"] != "CronWorkflow":
        return document
    metadata = part(document, "spec", "workflowMetadata") | {"name": part(document, "metadata").get("name")}
    return document | {"metadata": metadata, "spec": part(document, "spec", "workflowSpec")}


def _name(document: Json) -> str:
    metadata = part(document, "metadata")
    return metadata.get("name") or metadata.get("generateName") or ""


def _identity(document: Json) -> Reference:
    return Reference(document["kind"], part(document, "metadata").get("name") or "")


def _referred_by(document: Json) -> set[Reference]:
    return set(map(reference_to, references_in(part(document, "spec"))))
