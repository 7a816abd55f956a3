"""The names under which pipefit's objects appear in a cluster. All of them are part of the API."""

import hashlib
import re
from datetime import UTC, datetime

GROUP = "pipefit.dev"
VERSION = "v1alpha1"
API_VERSION = f"{GROUP}/{VERSION}"
STARTER_KINDS = ("SizedTemplate", "SizedRunSchedule", "SizedRunSweep")

# The forms that Kubernetes allows for a label and for the name of an object.
_DNS_LABEL = r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
LABEL_PATTERN = r"[A-Za-z0-9](?:[-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
DOMAIN_PATTERN = rf"{_DNS_LABEL}(?:[.]{_DNS_LABEL})*"

RUN_UID_LABEL = f"{GROUP}/run-uid"
RUN_NAME_LABEL = f"{GROUP}/run"
ATTEMPT_LABEL = f"{GROUP}/attempt"
RUN_NAME_ANNOTATION = f"{GROUP}/run-name"
# On a run, with the name of what made it. A run's Workflow has them too.
SCHEDULE_LABEL = f"{GROUP}/schedule"
SWEEP_LABEL = f"{GROUP}/sweep"
OWNER_LABELS = {"SizedRunSchedule": SCHEDULE_LABEL, "SizedRunSweep": SWEEP_LABEL}
SCHEDULED_TIME_ANNOTATION = f"{GROUP}/scheduled-time"
BACKFILL_ANNOTATION = f"{GROUP}/backfill"
# On a Rejected run that its owner has suspended.
HELD_ANNOTATION = f"{GROUP}/held"
# On a sweep's run: the sweep's retryToken when it gave the run its spec.
RETRY_TOKEN_ANNOTATION = f"{GROUP}/retry-token"
# On the Workflows of a SizedTemplate. The second stays until its end has been seen.
TEMPLATE_LABEL = f"{GROUP}/sized-template"
UNMEASURED_LABEL = f"{GROUP}/unmeasured"
INSTANCE_LABEL = "workflows.argoproj.io/controller-instanceid"
# On the pods of a workload that a run sizes. The launcher is the pod of the step that created it.
WORKFLOW_LABEL = f"{GROUP}/workflow"
ROLE_LABEL = f"{GROUP}/role"
LAUNCHER_ANNOTATION = f"{GROUP}/launcher"
KUEUE_GROUP = "kueue.x-k8s.io"
KUEUE_QUEUE_LABEL = f"{KUEUE_GROUP}/queue-name"
KUEUE_PRIORITY_LABEL = f"{KUEUE_GROUP}/priority-class"
# Kueue's webhook puts it on the pods that it holds back.
KUEUE_MANAGED_LABEL = f"{KUEUE_GROUP}/managed"
# On a run whose attempts leave something that garbage collection would not remove.
KUBEFLOW_FINALIZER = f"{GROUP}/kubeflow"

DEFAULT_GPU_RESOURCE = "nvidia.com/gpu"

LABEL_LENGTH = 63


def workflow_name(run_name: str, run_uid: str, attempt: int) -> str:
    """The one name that an attempt's Workflow can have, so that creating it twice is a conflict."""
    suffix = f"-{hashlib.sha256(run_uid.encode()).hexdigest()[:8]}-{attempt}"
    return _shorten(run_name.replace(".", "-"), LABEL_LENGTH - len(suffix)) + suffix


def run_name_label(run_name: str) -> str:
    """A run's name may be longer than a label's value."""
    return _shorten(run_name, LABEL_LENGTH)


def scheduled_run_name(schedule: str, time: float) -> str:
    """In UTC, where no minute comes twice."""
    return f"{schedule}-{datetime.fromtimestamp(time, UTC):%Y%m%d-%H%M}"


def history_name(key: str) -> str:
    """The SizeHistory of a usage key: the key itself, where that is a short name."""
    name = _shorten(re.sub(r"[^a-z0-9]+", "-", key.lower()).lstrip("-"), LABEL_LENGTH)
    if name and name == key:
        return name
    digest = hashlib.sha256(key.encode(errors="replace")).hexdigest()[:8]
    return f"{_shorten(name, LABEL_LENGTH - 9) or 'pipeline'}-{digest}"


def _shorten(name: str, length: int) -> str:
    return re.sub(r"[-.]+$", "", name[:length])
