"""The entries of status.steps for a Workflow, complete and not yet bounded."""

import re
from collections.abc import Callable, Iterator

from pipefit.api.model import Json
from pipefit.pipelines.argo.language.cases import case_index, cases_of
from pipefit.pipelines.argo.language.retries import PAUSE
from pipefit.pipelines.argo.read.calls import DISPLAY_NAMES, ORIGINAL_NAME
from pipefit.pipelines.argo.read.inputs import input_names
from pipefit.pipelines.argo.write.settings.caching import is_from_kubeflow
from pipefit.pipelines.json_paths import part
from pipefit.results.argo import values
from pipefit.results.argo.counters import read_counters, running_seconds
from pipefit.results.argo.notes import GIVEN_UP, preemption_of, read_note
from pipefit.results.argo.parts import OOM_KILLED, has_parts, may_hide_a_kill, role_tries, with_kills
from pipefit.results.argo.templates import Templates
from pipefit.results.argo.tree import Place, Step, find_steps, is_memoized, template_name
from pipefit.results.argo.waits import steady_message
from pipefit.results.pod_check import changed_amounts
from pipefit.results.step_names import is_loop_item, without_items
from pipefit.results.usage.tries import PodSize, Try, TryState

# The key under which an entry carries its pods until `take_tries`, through whatever renames or drops it.
TRIES = "_tries"
NO_LIMIT = "no limit"
UNKNOWN_SIZE = "an unknown size"
STILL_PENDING = "it was still pending after its pendingTimeout"
NEVER_STARTED = "it never got a node"

_PHASES = {"Error": "Failed", "Omitted": "Skipped", "": "Pending"}
_ENDED = ("Succeeded", "Failed", "Skipped")
_OOM = re.compile(r"(?:([\w-]+): )?OOMKilled\b")


# The resources of a pod's container, by the names of both. None if the pod is gone, or was not looked for.
PodLookup = Callable[[str, str], Json | None]
# What a try is told of the last one when its pod is created a second time.
_CREATED_AGAIN = {"lastRetry.status": "Pending", "lastRetry.message": "", "lastRetry.exitCode": "0"}


def read_steps(workflow: Json, nodes: dict[str, Json], pods: PodLookup | None = None) -> list[Json]:
    reader = _Reader(workflow, pods)
    return [reader.entry(step) for step in find_steps(nodes, workflow["metadata"]["name"])]


def pod_sizes(workflow: Json, nodes: dict[str, Json]) -> Iterator[tuple[Place, PodSize]]:
    """Of every try, by its template as that is now."""
    reader = _Reader(workflow, None)
    return (pair for step in find_steps(nodes, workflow["metadata"]["name"]) for pair in reader.sizes(step))


def take_tries(steps: list[Json]) -> list[Try]:
    """Removes them from the entries. A cache hit would only repeat the counters of an earlier pod."""
    carried = [(step, step.pop(TRIES, ())) for step in steps]
    return [
        Try(step["name"] + one.step, *one[1:])
        for step, tries in carried
        if not step.get("cached")
        for one in tries
    ]


def killed_for_memory(message: str, container: str = "main") -> bool:
    """Argo names the container from 3.7. More memory for the step would not help a sidecar."""
    match = _OOM.match(message)
    return match is not None and match[1] in (None, container)


class _Reader:
    def __init__(self, workflow: Json, pods: PodLookup | None) -> None:
        self._pods = pods
        self._input_names: dict[int, dict[str, str]] = {}
        self._templates = Templates(workflow)
        self._from_kubeflow = is_from_kubeflow(part(workflow, "metadata"))
        self._repository = part(workflow, "status", "artifactRepositoryRef", "artifactRepository")

    def entry(self, step: Step) -> Json:
        place = step.tries[-1]
        node, pod = place.node, _pod_of(place)
        template = self._templates.of(pod or place)
        annotations = part(template or {}, "metadata", "annotations")
        # A template that sizing had to copy is shown under the name that its author gave it.
        name = (pod is place and annotations.get(ORIGINAL_NAME)) or template_name(node)
        prefixes = [f"{name}-", f"{without_items(place.task)}-"] if self._from_kubeflow else []
        phase, message = _state(step, template or {})
        if message == "timeout" and (template or {}).get("pendingTimeout"):
            message = f"timeout: {STILL_PENDING}"
        shown = map(annotations.get, DISPLAY_NAMES)
        entry = {
            "name": step.name,
            "displayName": next((text for text in shown if text and "{{" not in text), None),
            "template": name,
            "after": step.after,
            "phase": phase,
            "message": message,
            "cached": is_memoized(node),
            "keptFrom": read_note(node).kept_from,
            "startTime": step.tries[0].node.get("startedAt"),
            "completionTime": node.get("finishedAt") if phase in _ENDED else None,
            "tries": len(step.tries) if len(step.tries) > 1 else None,
            "inputs": values.read_inputs(node, annotations, self._templates.variables),
            **values.read_outputs(node, prefixes, self._repository),
            "truncated": ["after"] if step.more_predecessors else None,
        }
        if pod and not entry["cached"]:
            entry |= self._pod_fields(step, pod, template)
            entry["cached"] = self._from_kubeflow and _reuses_artifacts(entry, template_name(node))
        return {key: value for key, value in entry.items() if value}

    def _pod_fields(self, step: Step, pod: Place, template: Json | None) -> Json:
        is_member = step.tries[-1] is not pod
        container = step.tries[-1].task if is_member else "main"
        fields: Json = {"podName": self._templates.pod_name(pod.node), "container": is_member and container}
        whole = {} if is_member else template or {}
        if "containerSet" in whole:
            template = None
        kills, growths, preemptions, tries = [], list[str](), list[str](), list[Try]()
        inputs, fields["case"] = self._item(step, pod, template) if template else ({}, None)
        case = fields["case"] and fields["case"]["name"]
        for index, place in enumerate(step.tries):
            node, note = place.node, read_note(place.node)
            killed = killed_for_memory(node.get("message", ""), container)
            resources, is_known = (
                self._resources(step, index, template, container) if template else ({}, False)
            )
            if killed and template:
                kills.append(
                    resources.get("limits", {}).get("memory", NO_LIMIT if is_known else UNKNOWN_SIZE)
                )
            growths += [memory for one in (*note.lost, note.size) if one for memory in one.growths]
            preemptions += filter(None, (*(lost.cause for lost in note.lost), preemption_of(node)))
            if note.kept_from:
                continue
            tries += [Try("", "", "Failed", lost.reached(), lost.seconds, size=lost) for lost in note.lost]
            if state := _state_of_pod(node, killed):
                name = fields["podName"] if place is step.tries[-1] else self._templates.pod_name(node)
                seconds = None if state == "Running" else running_seconds(node, resources)
                counters = read_counters(node)
                name = name if template else ""
                tries.append(Try("", name, state, resources, seconds, counters, note.size, 1, inputs, case))
                if "resource" in whole:
                    tries += role_tries(tries[-1], self._parts(step, index, whole), whole)
        fields["parts"] = self._parts(step, len(step.tries) - 1, whole)
        if _phase(node) == "Failed" and may_hide_a_kill(message := node.get("message", ""), whole):
            seen = self._pods(fields["podName"], OOM_KILLED) if self._pods else None
            fields["parts"] = with_kills(fields["parts"], message, whole, seen)
        if note.size:
            chosen = note.size.fallback
        else:
            chosen = offered.chosen if template and (offered := self._templates.fallbacks(template)) else None
        fields |= {"growths": growths, "preemptions": preemptions, "fallback": chosen and chosen.manifest()}
        if lost_pods := sum(len(read_note(place.node).lost) for place in step.tries):
            fields["tries"] = len(step.tries) + lost_pods
        return fields | {"resources": resources, "oomKills": kills, TRIES: tries}

    def _item(self, step: Step, pod: Place, template: Json) -> tuple[dict[str, str], Json | None]:
        """The inputs that could tell it from a loop's other items, and its case."""
        variables, inputs = values.input_variables(pod.node), {}
        if variables and is_loop_item(step.name):
            if id(template) not in self._input_names:
                self._input_names[id(template)] = input_names(template)
            given = self._input_names[id(template)].items()
            found = ((name, variables.get(f"inputs.parameters.{own}")) for name, own in given)
            inputs = {name: value for name, value in found if value is not None}
        if (index := case_index(template, variables)) < 0:
            return inputs, None
        return inputs, cases_of(template)[index].model_dump(exclude={"match"}, exclude_none=True)

    def sizes(self, step: Step) -> Iterator[tuple[Place, PodSize]]:
        for index, place in enumerate(step.tries):
            if place.node.get("type") == "Pod":
                template = self._templates.of(place) or {}
                fallbacks = self._templates.fallbacks(template) if template else None
                resources = self._resources(step, index, template, "main")[0] if template else {}
                parts = self._parts(step, index, template)
                yield (
                    place,
                    PodSize(resources=resources, parts=parts, fallback=fallbacks and fallbacks.chosen),
                )
            elif place.node.get("type") == "Container" and (
                whole := self._templates.of(place.group or place)
            ):
                yield place, PodSize(resources=self._resources(step, index, whole, place.task)[0])

    def _parts(self, step: Step, index: int, template: Json) -> list[Json]:
        place = step.tries[index]
        if pinned := read_note(place.node).size:
            return pinned.parts
        if not has_parts(template):
            return []
        return self._templates.parts(template, _variables(place, step.tries[index - 1].node))

    def _resources(self, step: Step, index: int, template: Json, container: str) -> tuple[Json, bool]:
        """Those of one try, and whether all are known. No node tells that a pod was created twice."""
        if pinned := read_note(step.tries[index].node).size:
            return pinned.reached(), "memory" in pinned.resources.get("limits", ()) or not index
        pod = _pod_of(step.tries[index]) or step.tries[index]
        variables = _variables(pod, step.tries[index - 1].node)
        once = self._templates.resources(template, pod.node, container, variables)
        if variables["retries"] == "0":
            return once, True
        if (
            twice := self._templates.resources(template, pod.node, container, variables | _CREATED_AGAIN)
        ) == once:
            return once, True
        real = self._pods(self._templates.pod_name(pod.node), container) if self._pods else None
        if real is not None and (
            had := [one for one in (once, twice) if not any(changed_amounts(one, real))]
        ):
            return had[0], True
        agreed = {side: dict(once[side].items() & twice.get(side, {}).items()) for side in once}
        return {side: amounts for side, amounts in agreed.items() if amounts}, False


def _state_of_pod(node: Json, killed: bool) -> TryState | None:
    """That of its Try, or None if no pod of its own got as far as running."""
    if node.get("type") != "Pod":
        return None
    if (phase := _phase(node)) == "Failed":
        return ("Killed" if killed else "Failed") if node.get("hostNodeName") else None
    return "Running" if phase == "Running" else "Succeeded" if phase == "Succeeded" else None


def _pod_of(place: Place) -> Place | None:
    kind = place.node.get("type")
    return place if kind == "Pod" else place.group if kind == "Container" else None


def _variables(pod: Place, previous: Json) -> dict[str, str]:
    """What Argo filled into this try's podSpecPatch."""
    retries = pod.tries[-1] if len(pod.tries) > len(pod.group.tries if pod.group else ()) else 0
    last = previous if retries else {}
    return values.input_variables(pod.node) | {
        "retries": str(retries),
        "lastRetry.exitCode": str((last.get("outputs") or {}).get("exitCode", "0")),
        "lastRetry.status": last.get("phase", ""),
        "lastRetry.message": last.get("message", ""),
    }


def _state(step: Step, template: Json) -> tuple[str, str]:
    node = step.tries[-1].node
    phase, message = _phase(node), node.get("message", "")
    if cause := preemption_of(node):
        message = f"{GIVEN_UP}{cause}"
    if phase == "Failed" and step.retry:
        if _phase(step.retry) not in _ENDED:
            if not cause and part(template, "retryStrategy").get("backoff") == PAUSE:
                return (
                    "Pending",
                    f"Argo decides within {PAUSE['duration']} whether to try again after: {message}",
                )
            return "Pending", f"will be tried again after: {message}"
        if "exceeded workflow deadline" in step.retry.get("message", "") and "deadline" not in message:
            message = f"{message}; the deadline left no time for another try"
    if phase == "Pending":
        return phase, steady_message(message)
    if phase == "Failed" and node.get("type") == "Pod" and not node.get("hostNodeName"):
        # At the deadline Argo overwrites the message that said what the step was waiting for.
        return phase, f"{message}; {NEVER_STARTED}" if "exceeded its deadline" in message else message
    if phase == "Running" and node.get("type") == "Suspend":
        return phase, message or "paused by the pipeline, until its duration passes or `argo resume`"
    return phase, message


def _phase(node: Json) -> str:
    phase: str = node.get("phase", "")
    return _PHASES.get(phase, phase)


def _reuses_artifacts(entry: Json, template: str | None) -> bool:
    """KFP v1's cache marks only the Pod. In the Workflow, the artifacts lie in another pod's folder."""
    if entry["phase"] != "Succeeded" or not entry.get("artifacts") or not template:
        return False
    folder = re.compile(rf"/([^/]+-{re.escape(template)}-\d+)/")
    pods = {match[1] for place in entry["artifacts"].values() if (match := folder.search(place))}
    return bool(pods - {entry["podName"]})
