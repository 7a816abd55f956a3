"""The ids of the Kubeflow runs that one attempt may have asked for.

Each request gets a new one: a run under the id of a half-created one would find that one's tasks in ML
Metadata, and fail. The last digits count the requests, so the saved id also names those before it.
"""

import uuid

from pipefit.api.status import KubeflowStatus
from pipefit.backends.protocol import Attempt

_COUNTER_DIGITS = 4
_REMEMBERED = 5


def reservation(attempt: Attempt) -> KubeflowStatus:
    assert attempt.status.kubeflow
    return attempt.status.kubeflow


def next_id(attempt: Attempt) -> str:
    status = attempt.run.status
    if status.attempt == attempt.status.attempt and status.kubeflow and (saved := status.kubeflow.run_id):
        return _numbered(saved, _number(saved) + 1)
    # Random, since an attempt that was held back after an abandoned request has no saved id either.
    return _numbered(str(uuid.uuid4()), 0)


def earlier_ids(run_id: str) -> list[str]:
    number = _number(run_id)
    return [_numbered(run_id, earlier) for earlier in range(max(0, number - _REMEMBERED), number)]


def _number(run_id: str) -> int:
    return int(run_id[-_COUNTER_DIGITS:], 16)


def _numbered(run_id: str, number: int) -> str:
    return f"{run_id[:-_COUNTER_DIGITS]}{number % 16**_COUNTER_DIGITS:0{_COUNTER_DIGITS}x}"
