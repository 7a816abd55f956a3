"""What to do about the steps of a Workflow that have lost their pod, or find no room.

A step that was preempted is set back to Pending, and Argo makes its pod again. One that has waited too long,
or been preempted too often, gets its next size. A pod that still waits at a size its step no longer has is
deleted, and Argo makes that again too.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from pipefit.api.model import Json
from pipefit.api.problems import counted
from pipefit.api.status.run import SubmittedSize
from pipefit.api.status.step import StepFallback
from pipefit.api.timestamps import seconds_of, timestamp
from pipefit.pipelines.argo.language.fallback import Fallbacks, read_fallbacks, with_fallbacks
from pipefit.pipelines.argo.language.floors import without_floors
from pipefit.pipelines.argo.language.merging import named
from pipefit.pipelines.argo.language.retries import without_pause
from pipefit.pipelines.json_paths import listed, part
from pipefit.results.argo.counters import running_seconds
from pipefit.results.argo.explanations import NO_ROOM_REASONS
from pipefit.results.argo.nodes import FAILED_PHASES
from pipefit.results.argo.notes import GIVEN_UP, LostPod, preemption_of, read_note
from pipefit.results.argo.steps import killed_for_memory
from pipefit.results.argo.templates import Templates, spec_of
from pipefit.results.argo.waits import find_wait, steady_message
from pipefit.results.bounds import brief
from pipefit.results.usage.tries import PodSize
from pipefit.revisions.revision import ENDED, REVISED_ANNOTATION, Revision, Tries

# Argo may act on a Workflow for this long after reading it.
_ARGO_LAG_SECONDS = 60
# A pod that is gone this soon after failing was being deleted when it failed.
_JUST_FAILED_SECONDS = 60
_SOON = 2
_DISRUPTED = ("DisruptionTarget", "TerminationTarget")
_OF_A_POD = (
    "finishedAt",
    "message",
    "outputs",
    "hostNodeName",
    "resourcesDuration",
    "taskResultSynced",
    "podIP",
)


class Unseen(Exception):
    """The pod has not been fetched."""


@dataclass
class Recovery:
    revision: Revision
    # A pod by its name, or None if it is gone. It may raise Unseen.
    pod: Callable[[str], Json | None]
    # The questions about a pod that were settled before, and need it no longer.
    settled: Callable[[tuple[str, ...]], bool]
    now: float
    # Why Kueue holds pods back, by their name.
    queued: Mapping[str, str] = field(default_factory=dict)
    # Results. The pods are to be deleted only as they were seen, and the task results before the write.
    pods_to_delete: list[Json] = field(default_factory=list)
    results_to_delete: list[str] = field(default_factory=list)
    now_settled: list[tuple[str, ...]] = field(default_factory=list)
    new_sizes: list[SubmittedSize] = field(default_factory=list)
    again_at: float = math.inf

    def __post_init__(self) -> None:
        self._templates = Templates(self.revision.workflow)
        for tries in self.revision.pod_tasks():
            try:
                self._look_at(tries, self._templates.of(tries[-1]) or {})
            except Unseen:
                self._look_again(self.now + _SOON)

    def _look_at(self, tries: Tries, template: Json) -> None:
        node = tries[-1].node
        if read_note(node).kept_from:
            return
        is_current = self._is_current(node, template)
        if node["phase"] in FAILED_PHASES:
            if self._is_made_again(node):
                self._set_back(tries)
                return
            self._tell_cause(node)
            if preemption_of(node) and len(tries) > 1 and tries[0].node["phase"] not in ENDED:
                self._after_preemption(tries, template)
        elif node["phase"] == "Pending" and is_current and (fallbacks := read_fallbacks(template)):
            self._when_there_is_no_room(node, template, fallbacks)

    def _is_current(self, node: Json, template: Json) -> bool:
        """Whether its pod, if it has one, is from the template as it is now. If not, that is seen to."""
        stamp, note = part(template, "metadata", "annotations").get(REVISED_ANNOTATION), read_note(node)
        safe_from, question = float(stamp or 0) + _ARGO_LAG_SECONDS, (node["id"], f"{stamp} {note.pod}")
        if note.size or not (note.pod or self._since(node) < safe_from) or self.settled(question):
            return True
        pod = self.pod(self._templates.pod_name(node))
        if pod is None and note.pod:
            self.revision.note(node, pod=None)
        elif pod is None or part(pod, "metadata", "annotations").get(REVISED_ANNOTATION) == stamp:
            if pod or self.now > safe_from:
                self.now_settled.append(question)
            if not pod and node["phase"] == "Pending":
                # The next pod may wait for the same cause, which changes nothing in the Workflow.
                self._look_again(self.now + _SOON)
            # Until Argo has made the pod again, the node has the message of the old one.
            return bool(pod) or not node.get("message", "").startswith("Unschedulable")
        elif pod["spec"].get("nodeName"):
            resources = part(named(listed(pod["spec"], "containers"), "main"), "resources")
            # A pod has its template's annotations.
            had = read_fallbacks(pod)
            price = had and had.current.size.price_per_hour
            self.revision.note(
                node, size=PodSize(resources=resources, fallback=had and had.chosen, price_per_hour=price)
            )
        else:
            self._delete(pod)
        return False

    def _is_made_again(self, node: Json) -> bool:
        """Argo does that by itself, and forgets it, when a pod vanishes without reporting its end."""
        if node.get("message") != "pod deleted" or node.get("taskResultSynced") is not False:
            return False
        pod = self.pod(self._templates.pod_name(node))
        return bool(pod and "deletionTimestamp" not in pod["metadata"])

    def _tell_cause(self, node: Json) -> None:
        """A step that is told to stop may exit with any code, so only its pod can tell that from a bug."""
        message, question = node.get("message", ""), (node["id"], str(node.get("finishedAt")))
        is_plain = "(exit code" in message and not killed_for_memory(message)
        if not node.get("hostNodeName") or not (is_plain or preemption_of(node)) or read_note(node).preempted:
            return
        if self.settled(question):
            return
        pod = self.pod(self._templates.pod_name(node))
        signs = (
            one for one in listed(part(pod or {}, "status"), "conditions") if one.get("type") in _DISRUPTED
        )
        if sign := next((one for one in signs if one.get("status") == "True"), None):
            self.revision.note(node, preempted=brief(sign.get("message") or sign.get("reason") or ""))
        elif is_plain and (pod is None or "deletionTimestamp" in pod["metadata"]) and self._was_deleted(node):
            self.revision.note(node, preempted="pod deleted")
        else:
            self.now_settled.append(question)

    def _was_deleted(self, node: Json) -> bool:
        """Whether the deletion of its pod was the cause of its failure, and did not follow it."""
        is_collected = (
            part(spec_of(self.revision.workflow), "podGC").get("strategy", "").endswith("Completion")
        )
        is_recent = self.now - seconds_of(node.get("finishedAt") or node["startedAt"]) < _JUST_FAILED_SECONDS
        return part(node, "outputs").get("exitCode") == "143" or (is_recent and not is_collected)

    def _after_preemption(self, tries: Tries, template: Json) -> None:
        node = tries[-1].node
        _, allowed = without_pause(without_floors(template).get("retryStrategy"))
        if allowed is None or node.get("message", "").startswith(GIVEN_UP):
            return
        if pod := self.pod(self._templates.pod_name(node)):
            self._delete(pod)
            return
        self.revision.pin_sizes()
        note, cause = read_note(node), preemption_of(node) or ""
        size, fallbacks = note.size or PodSize(), read_fallbacks(template)
        earlier = [pod for place in tries[1:] for pod in read_note(place.node).lost]
        used = sum(pod.position == size.position for pod in earlier)
        used += sum(bool(preemption_of(place.node)) for place in tries[1:-1] if not size.position)
        if used >= allowed and not (fallbacks and fallbacks.position > size.position):
            if not (fallbacks and fallbacks.following):
                node["message"] = GIVEN_UP + node.get("message", "")
                self.revision.note(node, preempted=cause)
                return
            self._fall_back(template, fallbacks, "Preempted", f"it was preempted {counted(used + 1, 'time')}")
        self.results_to_delete.append(node["id"])
        self._set_back(tries)

    def _set_back(self, tries: Tries) -> None:
        self.revision.pin_sizes()
        node = tries[-1].node
        note, cause = read_note(node), preemption_of(node) or ""
        size = note.size or PodSize()
        seconds = running_seconds(node | {"startedAt": timestamp(self._since(node))}, size.reached())
        lost = [*note.lost, LostPod(**dict(size), cause=brief(cause), seconds=seconds)]
        for name in _OF_A_POD:
            node.pop(name, None)
        node["phase"] = "Pending"
        tries[0].node.pop("message", None)
        for inner in self.revision.tasks[node["id"]].values():
            inner[-1].node.update(phase="Pending", finishedAt=None, message=None)
        part(self.revision.status, "taskResultsCompletionStatus").pop(node["id"], None)
        self.revision.note(node, lost=lost, since=self.now, size=None, preempted=None, pod=None)

    def _when_there_is_no_room(self, node: Json, template: Json, fallbacks: Fallbacks) -> None:
        name = self._templates.pod_name(node)
        found = find_wait(steady_message(node.get("message", "")) or self.queued.get(name, ""))
        if not (fallbacks.following and found and found[0].reason in NO_ROOM_REASONS):
            return
        due = max(self._since(node), fallbacks.since) + fallbacks.after_seconds
        if due > self.now:
            self._look_again(due)
            return
        # The scheduler may have found a node since Argo last looked.
        if not ((pod := self.pod(name)) and pod["spec"].get("nodeName")):
            why = f"it found no room in {fallbacks.after_seconds}s ({brief(found[1])})"
            self._fall_back(template, fallbacks, "NoRoom", why)

    def _fall_back(self, template: Json, fallbacks: Fallbacks, reason: str, message: str) -> None:
        assert fallbacks.following
        self.revision.pin_sizes()
        chosen = StepFallback(position=fallbacks.following.position, reason=reason, message=message)
        fallbacks = fallbacks.replace(chosen=chosen, since=self.now)
        self.revision.replace_template(template, with_fallbacks(template, fallbacks), self.now)
        self.new_sizes.append(fallbacks.current.size)
        for tries in self.revision.pod_tasks():
            if (node := tries[-1].node)["phase"] == "Pending" and self._templates.of(tries[-1]) is template:
                node.pop("message", None)
        self._look_again(self.now)

    def _since(self, node: Json) -> float:
        """When its present pod was first asked for."""
        return read_note(node).since or seconds_of(node["startedAt"])

    def _delete(self, pod: Json) -> None:
        if "deletionTimestamp" not in pod["metadata"]:
            self.pods_to_delete.append(pod)
        self._look_again(self.now + _SOON)

    def _look_again(self, time: float) -> None:
        self.again_at = min(self.again_at, time)
