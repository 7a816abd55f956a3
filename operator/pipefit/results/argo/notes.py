"""What pipefit knows of a node and Argo does not.

Argo drops unknown fields, and never rewrites a node's inputs. So a note is an input: it is saved in the same
write as the change that it tells of, is compressed with the nodes, and goes when its node does.
"""

from contextlib import suppress
from functools import lru_cache

from pipefit.api.model import Json, StatusModel
from pipefit.pipelines.argo.language.retries import PREEMPTION_SIGNS
from pipefit.results.argo.nodes import FAILED_PHASES
from pipefit.results.usage.tries import PodSize

NOTE = "pipefit-note"
# Before the message of a preempted try that has no retries left, so that Argo does not know the sign.
GIVEN_UP = "preempted: "


class LostPod(PodSize):
    cause: str
    seconds: int


class Note(StatusModel):
    kept_from: int | None = None
    size: PodSize | None = None
    # Its pod's name, where that no longer follows from the name of its template.
    pod: str | None = None
    # Why its pod was taken away, where the message does not tell.
    preempted: str | None = None
    # The pods that it had before it was set back to Pending, and when that last was.
    lost: list[LostPod] = []  # noqa: RUF012
    since: float = 0


_BLANK = Note()


def read_note(node: Json) -> Note:
    given = (node.get("inputs") or {}).get("parameters")
    return _parsed(given[-1].get("value")) if given and given[-1].get("name") == NOTE else _BLANK


def write_note(node: Json, **changes: object) -> None:
    text = read_note(node).replace(**changes).model_dump_json(exclude_defaults=True)
    inputs = node.get("inputs") or {}
    others = [one for one in inputs.get("parameters") or () if one.get("name") != NOTE]
    node["inputs"] = inputs | {"parameters": [*others, {"name": NOTE, "value": text}]}


def preemption_of(node: Json) -> str | None:
    """Why a failed node's pod was taken away, as far as that is known."""
    message: str = node.get("message", "")
    if node.get("phase") not in FAILED_PHASES:
        return None
    return read_note(node).preempted or (message if message.startswith(PREEMPTION_SIGNS) else None)


@lru_cache(maxsize=256)
def _parsed(text: str) -> Note:
    """The items of a loop have equal notes."""
    with suppress(ValueError):
        return Note.model_validate_json(text)
    return _BLANK
