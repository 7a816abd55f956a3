"""Why a step has not started, from the words that Argo copies from its Pod or from the API server.

Those words change while nothing else does: a quota's current use, a pull that alternates with its back-off.
What varies is left out, because every new message costs a status write and an Event.
"""

import re
from typing import NamedTuple

from pipefit.api.reasons import Reason

# How the messages begin that come from Kueue, of which Argo knows nothing.
QUEUED, NEVER_ADMITTED = "queued: ", "too large for its queue: "

_PULL = re.compile(
    r"(ErrImagePull|ImagePullBackOff|ErrImageNeverPull|InvalidImageName|ImageInspectError)\b:? ?"
)
_BACK_OFF = re.compile(r'Back-off pulling image "[^"]*": ErrImagePull: ')
_STARTING = ("PodInitializing", "ContainerCreating")


class Wait(NamedTuple):
    reason: Reason
    # Completes "step train ...".
    predicate: str
    advice: str


_WAITS = {
    "Unschedulable: ": Wait(
        Reason.UNSCHEDULABLE,
        "fits no node",
        "ask for less in {field}, or wait for a node to be freed or added",
    ),
    "exceeded quota: ": Wait(
        Reason.WAITING_FOR_QUOTA, "waits for quota", "it starts once other pods end or the quota is raised"
    ),
    QUEUED: Wait(Reason.QUEUED, "waits in its queue", "it starts once Kueue admits it"),
    NEVER_ADMITTED: Wait(
        Reason.EXCEEDS_QUEUE,
        "can never fit its queue",
        "ask for less in {field}, or have the quota of the ClusterQueue raised",
    ),
    "image pull: ": Wait(
        Reason.IMAGE_PULL_BLOCKED, "cannot pull its image", "check the image's name and the pull secrets"
    ),
}


def steady_message(message: str) -> str:
    """A pending node's message without the parts that come and go. Empty for a pod that is just starting."""
    if message in _STARTING:
        return ""
    if message.startswith("Unschedulable"):
        words = message.removeprefix("Unschedulable").removeprefix(": ")
        words = re.split(r"\.? (?:no new claims to deallocate|preemption:)", words)[0]
        return f"Unschedulable: {words.rstrip('.,') or 'the scheduler gave no reason'}"
    if (start := message.find("exceeded quota: ")) >= 0:
        return re.sub(r", used: \S*,(?= limited)", ",", message[start:])
    if pull := _PULL.match(message):
        return f"image pull: {_BACK_OFF.sub('', message[pull.end() :]) or pull[1]}"
    return message


def find_wait(steady: str) -> tuple[Wait, str] | None:
    """The kind of wait that a steady message tells of, and Kubernetes' own words for it."""
    for prefix, wait in _WAITS.items():
        if steady.startswith(prefix):
            return wait, steady.removeprefix(prefix)
    return None
