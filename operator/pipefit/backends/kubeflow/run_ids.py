"""The ids of Kubeflow runs, and knowing them again.

Each request gets a new one: a run under the id of a half-created one would find that one's tasks, and fail.
The last digits are a checksum of the rest and of the SizedRun's name. So a Workflow shows by itself which
SizedRun asked for it, however late it comes and whatever has become of that SizedRun.
"""

import hashlib
import re
import uuid

from pipefit.api.model import Json
from pipefit.api.status.run import KubeflowStatus
from pipefit.backends.protocol import Attempt

RUN_ID_LABEL = "pipeline/runid"

_NAME_ANNOTATION = "pipelines.kubeflow.org/run_name"
_CHECK_DIGITS = 12
_MOST_COUNTED = 5


def reservation(attempt: Attempt) -> KubeflowStatus:
    assert attempt.status.kubeflow
    return attempt.status.kubeflow


def id_of(attempt: Attempt) -> str:
    return str(reservation(attempt).run_id)


def new_id(run_name: str) -> str:
    return _checked(str(uuid.uuid4()), run_name)


def earlier_ids(run_id: str, run_name: str) -> list[str]:
    """The first release kept no list. Its ids end in a count of the requests, and so name those before."""
    if not (counted := re.fullmatch(r"(.*)(0[0-9a-f]{3})", run_id)) or run_id == _checked(run_id, run_name):
        return []
    return [f"{counted[1]}{number:04x}" for number in range(int(counted[2], 16))[-_MOST_COUNTED:]]


def display_name(attempt: Attempt) -> str:
    number = attempt.status.attempt
    return attempt.run.name + (f" (attempt {number})" if number > 1 else "")


def id_in(workflow: Json) -> str:
    return str(workflow["metadata"].get("labels", {}).get(RUN_ID_LABEL, ""))


def requester_of(workflow: Json) -> str | None:
    """The name of the SizedRun. None for a run that someone else has created."""
    name = re.sub(
        r" \(attempt \d+\)$", "", workflow["metadata"].get("annotations", {}).get(_NAME_ANNOTATION, "")
    )
    return name if id_in(workflow) == _checked(id_in(workflow), name) else None


def _checked(run_id: str, run_name: str) -> str:
    start = run_id[:-_CHECK_DIGITS]
    return start + hashlib.sha256(f"pipefit {start} {run_name}".encode()).hexdigest()[:_CHECK_DIGITS]
