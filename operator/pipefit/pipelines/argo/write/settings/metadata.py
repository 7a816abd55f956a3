"""Which labels and annotations a new Workflow must not inherit, from its run or from an exported one."""

import re

from pipefit.api.model import Json
from pipefit.api.names import LABEL_LENGTH, SCHEDULE_LABEL, SWEEP_LABEL
from pipefit.api.spec import WorkflowTemplateRef
from pipefit.pipelines.json_paths import part

# A GitOps tool prunes a Workflow that carries its keys, and KFP deletes one whose run id it does not know.
_TRACKING = re.compile(
    r"app\.kubernetes\.io/(instance|managed-by)|pipeline/(runid|persistedFinalState)"
    r"|kubectl\.kubernetes\.io/last-applied-configuration"
    r"|([^/]+\.)?(argocd\.argoproj\.io|fluxcd\.io|applyset\.kubernetes\.io|helm\.sh|pipefit\.dev)/.*",
    re.DOTALL,
)
_ARGO = "workflows.argoproj.io/"
# What Argo and KFP record about one run, and the choice of controller, which is the administrator's.
# Argo's other keys, such as a description, are the author's.
_OF_ONE_RUN = re.compile(
    r"workflows\.argoproj\.io/(completed|phase|action|(creator|actor)(-.*)?|workflow-archiving-status"
    r"|pod-name-format|resubmitted-from-workflow|cron-workflow|scheduled-time|last-seen-version|uid"
    r"|controller-instanceid)"
    r"|pipelines\.kubeflow\.org/run_name|scheduledworkflows\.kubeflow\.org/.*"
)


def is_foreign_key(key: str) -> bool:
    """A label of a run that means something else on a Workflow."""
    is_tracking = _TRACKING.fullmatch(key) is not None and key not in (SCHEDULE_LABEL, SWEEP_LABEL)
    return key.startswith(_ARGO) or is_tracking


def with_template_label(metadata: Json, template: WorkflowTemplateRef | None) -> Json:
    """As `argo submit --from` sets it. Argo's UI lists a template's Workflows by it."""
    if not template or len(template.name) > LABEL_LENGTH:
        return metadata
    label = f"{_ARGO}{'cluster-' * template.cluster_scope}workflow-template"
    return metadata | {"labels": part(metadata, "labels") | {label: template.name}}


def fresh_metadata(compiled: Json) -> Json:
    """No name, namespace, owner or trace of an earlier run. `generateName` lets `argo submit` take it."""
    name = compiled.get("generateName") or f"{compiled.get('name') or 'pipeline'}-"
    kept = {kind: _authored(part(compiled, kind)) for kind in ("labels", "annotations")}
    return {"generateName": name} | {kind: entries for kind, entries in kept.items() if entries}


def fresh_workflow_metadata(compiled: Json) -> Json:
    """`spec.workflowMetadata`, which Argo copies onto the Workflow once it starts."""
    kinds = [kind for kind in ("labels", "labelsFrom", "annotations") if compiled.get(kind)]
    return compiled | {kind: _authored(compiled[kind]) for kind in kinds}


def _authored(entries: Json) -> Json:
    return {k: v for k, v in entries.items() if not (_TRACKING.fullmatch(k) or _OF_ONE_RUN.fullmatch(k))}
