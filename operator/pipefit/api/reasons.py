"""Every phase and reason that pipefit can show, in one table."""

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
    # Pending
    PIPELINE_NOT_FOUND = "PipelineNotFound"
    PROFILE_NOT_FOUND = "ProfileNotFound"
    QUEUE_NOT_FOUND = "QueueNotFound"
    ARGO_NOT_INSTALLED = "ArgoNotInstalled"
    KUBEFLOW_UNAVAILABLE = "KubeflowUnavailable"
    SUBMITTING = "Submitting"
    SUBMISSION_BLOCKED = "SubmissionBlocked"
    SUSPENDED = "Suspended"

    # Submitted and Running
    WAITING_FOR_ARGO = "WaitingForArgo"
    WAITING_FOR_QUOTA = "WaitingForQuota"
    QUEUED = "Queued"
    EXCEEDS_QUEUE = "ExceedsQueue"
    UNSCHEDULABLE = "Unschedulable"
    IMAGE_PULL_BLOCKED = "ImagePullBlocked"
    RETRYING_AFTER_OOM = "RetryingAfterOOM"
    RETRYING_AFTER_PREEMPTION = "RetryingAfterPreemption"
    FALLING_BACK = "FallingBack"
    RUNNING = "Running"
    CANCELLING = "Cancelling"

    # Rejected
    INVALID_SPEC = "InvalidSpec"
    INVALID_PIPELINE = "InvalidPipeline"
    INVALID_RESOURCES = "InvalidResources"
    UNKNOWN_STEP = "UnknownStep"
    UNKNOWN_PARAMETER = "UnknownParameter"
    MISSING_PARAMETER = "MissingParameter"
    INVALID_PARAMETER = "InvalidParameter"
    UNSUPPORTED = "Unsupported"
    EXCEEDS_QUOTA = "ExceedsQuota"
    VIOLATES_LIMIT_RANGE = "ViolatesLimitRange"
    SERVICE_ACCOUNT_NOT_ALLOWED = "ServiceAccountNotAllowed"
    SUBMISSION_REFUSED = "SubmissionRefused"
    CANNOT_RETRY = "CannotRetry"
    INTERNAL_ERROR = "InternalError"

    # Succeeded
    COMPLETED = "Completed"

    # Failed
    STEP_FAILED = "StepFailed"
    OOM_KILLED = "OOMKilled"
    PREEMPTED = "Preempted"
    DEADLINE_EXCEEDED = "DeadlineExceeded"
    WORKFLOW_DELETED = "WorkflowDeleted"
    WORKFLOW_REFUSED = "WorkflowRefused"
    WORKFLOW_ERROR = "WorkflowError"

    # Cancelled
    CANCELLED = "Cancelled"
    REPLACED = "Replaced"

    # Only of templates, schedules and sweeps
    SIZED = "Sized"
    WAITING_FOR_IDLE = "WaitingForIdle"
    NAME_TAKEN = "NameTaken"
    SCHEDULED = "Scheduled"
    WAITING_FOR_RUN = "WaitingForRun"
    RUNS_FAILED = "RunsFailed"
