"""Telling Argo's documents from others, also where the kind is missing or misspelt."""

from pipefit.api.model import Json
from pipefit.api.problems import quote
from pipefit.pipelines.json_paths import value_at

RUNNABLE = ("Workflow", "CronWorkflow")
LIBRARIES = ("WorkflowTemplate", "ClusterWorkflowTemplate")
_READ = {kind.casefold(): kind for kind in (*RUNNABLE, *LIBRARIES, "ConfigMap", "LimitRange")}


def with_kind(document: Json) -> Json:
    """Argo's API returns its objects without apiVersion and kind."""
    if document.get("kind") is not None:
        return document
    if value_at(document, "spec", "workflowSpec"):
        return document | {"kind": "CronWorkflow"}
    runs_templates = any(value_at(document, "spec", field) for field in ("templates", "workflowTemplateRef"))
    return document | {"kind": "Workflow"} if runs_templates else document


def kind_fault(document: Json) -> str | None:
    """For a document that would be passed over, though it is surely meant to be read."""
    kind, version = document.get("kind"), str(document.get("apiVersion") or "v1")
    if not isinstance(kind, str) or kind in _READ.values():
        return None
    if version.startswith("argoproj.io/"):
        from difflib import get_close_matches

        # Argo's other kinds, such as WorkflowTaskSet, are further off than this.
        meant = get_close_matches(kind[:100].casefold(), _READ, n=1, cutoff=0.85)
    else:
        meant = [kind.casefold()] if version == "v1" and kind.casefold() in _READ else []
    return f"kind: {quote(kind)} is not a kind; did you mean {quote(_READ[meant[0]])}?" if meant else None
