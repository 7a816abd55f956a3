"""The spec of a SizedRun. No field has a default in the CRD: a new default would start every run again."""

from typing import Annotated, Literal

from pydantic import Field, StrictBool, StrictInt

from pipefit.api.model import AnyJson, Model, ScalarText
from pipefit.api.names import DOMAIN_PATTERN, KUEUE_PRIORITY_LABEL, KUEUE_QUEUE_LABEL
from pipefit.api.size import Size

MAX_STEP_KEYS = 500
# In all of a run's `fallback` and `byInput` lists. The admission policy could not afford to check more.
MAX_LISTED_SIZES = 500
MAX_KEY_LENGTH = 253
MAX_SECONDS = 2**31 - 1

ObjectName = Annotated[str, Field(max_length=253, pattern=f"^{DOMAIN_PATTERN}$")]
# That of an object which a label must be able to name.
_LabelName = Annotated[str, Field(max_length=63, pattern=f"^{DOMAIN_PATTERN}$")]


class ConfigMapRef(Model):
    name: ObjectName = Field(description="The name of a ConfigMap in the run's namespace.")
    key: str | None = Field(
        None, description="The key in data or binaryData. It may be left out where there is only one."
    )


class WorkflowTemplateRef(Model):
    name: ObjectName = Field(description="The name of a WorkflowTemplate in the run's namespace.")
    cluster_scope: StrictBool = Field(False, description="The name is that of a ClusterWorkflowTemplate.")


class KubeflowRef(Model):
    name: str = Field(min_length=1, description="The name of a pipeline uploaded to Kubeflow Pipelines.")
    version: str | None = Field(None, description="The name of its version. Unset means the newest.")


class PipelineSource(Model):
    inline: str | None = Field(None, description="The compiled pipeline, as YAML or JSON text.")
    config_map_ref: ConfigMapRef | None = Field(
        None, description="A ConfigMap that holds the compiled pipeline, as text or as an archive."
    )
    workflow_template_ref: WorkflowTemplateRef | None = Field(
        None, description="An Argo WorkflowTemplate or ClusterWorkflowTemplate."
    )
    kubeflow_ref: KubeflowRef | None = Field(None, description="A pipeline uploaded to Kubeflow Pipelines.")


class KubeflowOptions(Model):
    experiment: str | None = Field(
        None, min_length=1, description="The experiment that the run joins. It is created if missing."
    )


class Queue(Model):
    name: _LabelName = Field(description="The name of a LocalQueue in the run's namespace.")
    priority_class: _LabelName | None = Field(None, description="The name of a WorkloadPriorityClass.")

    @property
    def labels(self) -> dict[str, str]:
        priority = {KUEUE_PRIORITY_LABEL: self.priority_class} if self.priority_class else {}
        return {KUEUE_QUEUE_LABEL: self.name} | priority


class SizedRunSpec(Model):
    pipeline: PipelineSource = Field(description="Where the compiled pipeline is. Set exactly one field.")
    parameters: dict[str, AnyJson] = Field(
        default_factory=dict, description="Values for the pipeline's parameters. Any JSON value will do."
    )
    resources: Size | None = Field(None, description="The size of every step.")
    steps: dict[str, Size] = Field(
        default_factory=dict,
        max_length=MAX_STEP_KEYS,
        description="Sizes by template, task or display name, by path (inner/train) or by a glob of these. "
        "They win over resources, and exact keys win over globs.",
    )
    service_account_name: ObjectName | None = Field(
        None, description="The service account of the steps' pods. Unset means as compiled."
    )
    entrypoint: str | None = Field(
        None, min_length=1, description="The Argo template to start from. Unset means as compiled."
    )
    kubeflow: KubeflowOptions | None = Field(
        None, description="Submit through Kubeflow Pipelines, not straight to Argo. KFP v2 always does."
    )
    cache: StrictBool | None = Field(
        None, description="Whether steps may reuse cached results. Unset means as compiled."
    )
    capture: list[str] = Field(
        default_factory=list, description="Names of small output files to show as values in status.steps."
    )
    active_deadline_seconds: StrictInt | None = Field(
        None,
        ge=1,
        le=MAX_SECONDS,
        description="How long an attempt may take once Argo has started it, time spent waiting included.",
    )
    rerun_token: ScalarText | None = Field(
        None, description="Change it to run again with nothing else changed."
    )
    retry_token: ScalarText | None = Field(
        None, description="Change it to carry a failed or cancelled run on, keeping its finished steps."
    )
    retry_from: list[str] = Field(
        default_factory=list,
        max_length=MAX_STEP_KEYS,
        description="Steps that run again when the run is carried on, although they have succeeded.",
    )
    update_policy: Literal["AfterCurrent", "Replace", "KeepProgress"] | None = Field(
        None,
        description="What an edit does to a working attempt. AfterCurrent (the default) lets it finish; "
        "Replace stops it; KeepProgress gives new sizes to the steps that have not started.",
    )
    queue: Queue | None = Field(
        None, description="The queue of Kueue for the steps' pods and for the workloads that they create."
    )
    measure: StrictBool | None = Field(
        None, description="Whether to measure what steps use. Unset means yes."
    )
    usage_key: str | None = Field(
        None,
        min_length=1,
        max_length=MAX_KEY_LENGTH,
        description="The SizeHistory that the run adds to and `auto` reads. Unset means the pipeline's name.",
    )
    suspend: StrictBool = Field(False, description="Start no further steps until this is unset.")
    cancel: StrictBool = Field(False, description="Stop the attempt, and start no other while this is set.")
    workflow_ttl_seconds: StrictInt | None = Field(
        None,
        alias="workflowTTLSeconds",
        ge=0,
        le=MAX_SECONDS,
        description="Remove the Workflow this long after it ends. The SizedRun and its results stay.",
    )

    @property
    def profiles(self) -> list[str]:
        """The SizeProfiles that it names, in fallback entries too."""
        own = filter(None, (self.resources, *self.steps.values()))
        return sorted({one.profile for size in own for one in (size, *size.fallback) if one.profile})
