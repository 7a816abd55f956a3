"""Every phase and reason that pipefit can show, in one table, from which the manual's page is made."""

from enum import StrEnum


class Phase(StrEnum):
    PENDING = "Pending"
    SUBMITTED = "Submitted"
    RUNNING = "Running"
    REJECTED = "Rejected"
    SUCCEEDED = "Succeeded"
    FAILED = "Failed"
    CANCELLED = "Cancelled"


# A Rejected run shows Finished too, but it never started and goes ahead once its cause is gone.
ENDED_PHASES = frozenset({Phase.SUCCEEDED, Phase.FAILED, Phase.CANCELLED})
FINISHED_PHASES = ENDED_PHASES | {Phase.REJECTED}


class Cause(StrEnum):
    """Why an attempt was made."""

    CREATED = "Created"
    EDIT = "Edit"
    # These two carry on in the Workflow of the attempt before.
    RETRY = "Retry"
    ARGO_RETRY = "ArgoRetry"


class Reason(StrEnum):
    # Pending: nothing has started. The run goes ahead by itself once the cause is gone.
    PIPELINE_NOT_FOUND = "PipelineNotFound"
    """Create the ConfigMap or its key, the template, or the Kubeflow pipeline, in the run's namespace."""
    PROFILE_NOT_FOUND = "ProfileNotFound"
    """Create the SizeProfile, or use one of those that the message lists."""
    QUEUE_NOT_FOUND = "QueueNotFound"
    """Create the LocalQueue or the WorkloadPriorityClass that the message names, or install Kueue."""
    ARGO_NOT_INSTALLED = "ArgoNotInstalled"
    """Install Argo Workflows."""
    KUBEFLOW_UNAVAILABLE = "KubeflowUnavailable"
    """Check the operator's Kubeflow settings and the server. It also shows on a working run whose cancel has
    to wait for Kubeflow."""
    SUBMITTING = "Submitting"
    """Wait. The operator is making sure that Kubeflow gets exactly one run, or a retry waits for the pods of
    the attempt before to go."""
    SUBMISSION_BLOCKED = "SubmissionBlocked"
    """The API server will not take or show the Workflow for now. The cause is a missing permission, a quota
    on objects or a webhook that is down. A retry also needs the permission to delete pods."""
    SUSPENDED = "Suspended"
    """Unset `spec.suspend`, as `pipefit resume` does. A working run, a schedule and a sweep show it too."""

    # Submitted and Running: the run has its Workflow.
    WAITING_FOR_ARGO = "WaitingForArgo"
    """If it lasts, check that Argo's controller runs, watches this namespace and has the operator's
    `--instance-id`. `pipefit doctor` checks all three."""
    WAITING_FOR_QUOTA = "WaitingForQuota"
    """Other pods use the quota now. Wait, or ask for less with `pipefit resize`."""
    QUEUED = "Queued"
    """Kueue holds the step back, and the message has its words. Wait, or give the run a higher
    `queue.priorityClass` next time."""
    EXCEEDS_QUEUE = "ExceedsQueue"
    """The step would not be admitted even if the queue were idle. Give it less with `pipefit resize`, or have
    the ClusterQueue's quota raised."""
    UNSCHEDULABLE = "Unschedulable"
    """No node has room, and the message has the scheduler's words. Wait for a node, or ask for less."""
    IMAGE_PULL_BLOCKED = "ImagePullBlocked"
    """Check the image's name and the pull secret."""
    RETRYING_AFTER_OOM = "RetryingAfterOOM"
    """A step ran out of memory and runs again with more. `pipefit get` prints the size to commit
    afterwards."""
    RETRYING_AFTER_PREEMPTION = "RetryingAfterPreemption"
    """A step was evicted or preempted, or lost its node, and runs again at the size that it had."""
    FALLING_BACK = "FallingBack"
    """A step found no room or kept being preempted, and has its next fallback size."""
    RUNNING = "Running"
    """All is well."""
    CANCELLING = "Cancelling"
    """The steps have been told to stop. Wait for the exit handlers."""

    # Rejected: nothing has started. Correct the run or what it refers to, and the same attempt goes ahead.
    INVALID_SPEC = "InvalidSpec"
    """Correct the field. `pipefit validate` finds this without a cluster, as it does all down to
    `Unsupported`."""
    INVALID_PIPELINE = "InvalidPipeline"
    """Check that the file is a compiled pipeline, and within the limits on its size."""
    INVALID_RESOURCES = "InvalidResources"
    """Correct the size. A wrong value in the pipeline can be overridden by setting it in the run."""
    UNKNOWN_STEP = "UnknownStep"
    """A key of `spec.steps` reaches no step. `pipefit render --diff` lists the steps."""
    UNKNOWN_PARAMETER = "UnknownParameter"
    """The pipeline has no such parameter. Correct `spec.parameters`."""
    MISSING_PARAMETER = "MissingParameter"
    """The pipeline has no default for a parameter. Give it a value."""
    INVALID_PARAMETER = "InvalidParameter"
    """The pipeline cannot take this value. Correct `spec.parameters`."""
    UNSUPPORTED = "Unsupported"
    """This kind of pipeline or step cannot express the field. Remove it."""
    EXCEEDS_QUOTA = "ExceedsQuota"
    """A step could never fit the ResourceQuota. Ask for less, or have the quota raised. `pipefit submit
    --dry-run` finds this beforehand."""
    VIOLATES_LIMIT_RANGE = "ViolatesLimitRange"
    """A step is outside a LimitRange. Change its size, or have the bound changed. `pipefit submit --dry-run`
    finds this beforehand."""
    SERVICE_ACCOUNT_NOT_ALLOWED = "ServiceAccountNotAllowed"
    """Use an account from the list that the message names."""
    SUBMISSION_REFUSED = "SubmissionRefused"
    """The API server or Kubeflow refused the sized pipeline, in the words shown. It is tried again every five
    minutes."""
    CANNOT_RETRY = "CannotRetry"
    """The run cannot be carried on, for example because its Workflow, an artifact or a volume is gone. Do
    what the message says, or change `spec.rerunToken` to start from the beginning. The old results are in
    `status.previousResults`, and taking the edit back restores them."""
    INTERNAL_ERROR = "InternalError"
    """This is a bug. Please report it with the operator's log."""

    # Succeeded: to run it again, use `pipefit rerun`.
    COMPLETED = "Completed"
    """The run or the sweep has done its work."""

    # Failed: `pipefit retry` carries the run on, and keeps its finished steps.
    STEP_FAILED = "StepFailed"
    """See `pipefit logs`. If every step fails on `workflowtaskresults`, its service account lacks the role
    that Argo needs."""
    OOM_KILLED = "OOMKilled"
    """Give the step more memory, or `oomRetry`."""
    PREEMPTED = "Preempted"
    """A step was evicted or preempted, or lost its node, with no try left. Retry the run, and set or raise
    `preemptionRetries`."""
    DEADLINE_EXCEEDED = "DeadlineExceeded"
    """`activeDeadlineSeconds` has passed."""
    WORKFLOW_DELETED = "WorkflowDeleted"
    """Someone deleted the Workflow, or the Kubeflow run, before it ended."""
    WORKFLOW_REFUSED = "WorkflowRefused"
    """Argo found the Workflow invalid, or its Strict template mode forbids it. Try `argo lint` on what
    `pipefit render` prints."""
    WORKFLOW_ERROR = "WorkflowError"
    """Argo failed outside any step."""

    # Cancelled: `pipefit retry` carries such a run on too.
    CANCELLED = "Cancelled"
    """It was stopped by `spec.cancel` or by `argo stop`."""
    REPLACED = "Replaced"
    """It was stopped to make way for an edit. This shows in `status.history`."""

    # Templates, schedules and sweeps: they also show a run's reason where the cause is the same.
    SIZED = "Sized"
    """The template's WorkflowTemplate is up to date."""
    WAITING_FOR_IDLE = "WaitingForIdle"
    """Under `updatePolicy: WhenIdle`, the WorkflowTemplate is updated once none of its Workflows works."""
    NAME_TAKEN = "NameTaken"
    """A WorkflowTemplate or a run of the name that it needs belongs to someone else. Use another name, or
    delete that object."""
    SCHEDULED = "Scheduled"
    """The schedule waits for its next time."""
    WAITING_FOR_RUN = "WaitingForRun"
    """A time has come, and waits for an earlier run because of `concurrencyPolicy`."""
    RUNS_FAILED = "RunsFailed"
    """More of the sweep's runs have failed than `maxFailures` allows. `pipefit retry` carries them on."""


# Such an attempt carries on from the one before.
RETRY_CAUSES = (Cause.RETRY, Cause.ARGO_RETRY)
