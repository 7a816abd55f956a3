"""A sized pipeline, ready to be submitted."""

from dataclasses import dataclass, field
from typing import Literal

from pipefit.api.model import Json
from pipefit.api.names import TEMPLATE_LABEL, UNMEASURED_LABEL
from pipefit.api.spec import MAX_SECONDS
from pipefit.api.timestamps import timestamp
from pipefit.pipelines.json_paths import part, replaced
from pipefit.sizing.sized_step import SizedStep, UnsizedStep

# Argo's only source of {{workflow.scheduledTime}}.
_SCHEDULED_TIME = ("metadata", "annotations", "workflows.argoproj.io/scheduled-time")
# KFP v2's counterpart.
SCHEDULE_TIME = b"{{$.pipeline_job_schedule_time_utc}}"
# For a Workflow that pipefit removes itself. Whatever is left unset, Argo's workflowDefaults would fill in.
NO_TTL = dict.fromkeys(("secondsAfterCompletion", "secondsAfterSuccess", "secondsAfterFailure"), MAX_SECONDS)


@dataclass(frozen=True)
class Rendered:
    """The same for every run with this spec, and shared between them: treat it as read-only."""

    format: Literal["argo", "kfp-v2"]
    # An Argo Workflow with no name or namespace; or the IR, then its platform document if it has one.
    documents: list[Json]
    steps: list[SizedStep]
    warnings: list[str] = field(default_factory=list)
    # KFP v2 only: the run's parameters in their declared types. A Workflow holds its own.
    parameters: Json = field(default_factory=dict)
    # It goes to the Kubeflow Pipelines API, not straight to Argo.
    through_kubeflow: bool = False
    # Argo only: the run's parameters that went into the Workflow's arguments and affected nothing else.
    inert_parameters: frozenset[str] = frozenset()
    unsized: list[UnsizedStep] = field(default_factory=list)
    # The values of the parameters that the run leaves alone.
    default_parameters: Json = field(default_factory=dict)
    uses_scheduled_time: bool = False
    # The key of its SizeHistory.
    usage_key: str = ""
    # Argo only: the specs of the WorkflowTemplates that it may refer to, by scope, as in `namespaced/NAME`.
    libraries: dict[str, Json] = field(default_factory=dict)

    def workflow(self, now: float, *, has_ttl: bool = False) -> Json:
        """The Workflow of an attempt that starts at `now`. `has_ttl` says that the run sets its own."""
        workflow = self.documents[0]
        if self.uses_scheduled_time:
            workflow = replaced(workflow, _SCHEDULED_TIME, timestamp(now))
        return replaced(workflow, ("spec", "ttlStrategy"), NO_TTL) if has_ttl else workflow

    def workflow_template(self, name: str, *, is_measured: bool) -> Json:
        """For a SizedTemplate. Its Workflows get only the metadata that is in `workflowMetadata`."""
        compiled, spec = self.documents[0]["metadata"], self.documents[0]["spec"]
        own = {"labels": {TEMPLATE_LABEL: name, UNMEASURED_LABEL: "true" if is_measured else "off"}}
        passed_on = dict(part(spec, "workflowMetadata"))
        for kind in ("labels", "annotations"):
            if entries := part(compiled, kind) | part(passed_on, kind) | part(own, kind):
                passed_on[kind] = entries
        header = {"apiVersion": "argoproj.io/v1alpha1", "kind": "WorkflowTemplate"}
        return header | {"metadata": {"name": name}, "spec": spec | {"workflowMetadata": passed_on}}
