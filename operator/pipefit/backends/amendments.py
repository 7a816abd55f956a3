"""Changes to a working Workflow, for what could not be known when it was submitted.

One is the controller's default retryStrategy, which shows only once Argo has merged it into the Workflow.
Kubeflow Pipelines 2.17 ships one. Another is a loop so wide that its counters could crowd out its nodes.
And the templates of a KFP v2 run are KFP's work, so its tasks can get their tries only now.
"""

import math
import re
from collections.abc import Iterator
from contextlib import suppress

from pipefit.api.model import Json
from pipefit.api.timestamps import seconds_of
from pipefit.kube.kinds import WORKFLOW
from pipefit.kube.transport import Kube
from pipefit.pipelines.argo.language.placeholders import UNKNOWN
from pipefit.pipelines.argo.language.retries import with_default_strategy
from pipefit.pipelines.argo.read.sites import tasks_of
from pipefit.pipelines.argo.write.settings.counters import has_counters, own_parameters
from pipefit.pipelines.json_paths import listed, part
from pipefit.results.argo.templates import spec_of
from pipefit.revisions.task_templates import with_task_templates
from pipefit.runtime.compute import in_slow_lane

# Argo fails a Workflow whose compressed nodes take it past 1 MiB.
_MOST_MEASURED_BYTES = 2**17
_OWN, _STORED = ("spec",), ("status", "storedWorkflowTemplateSpec")
_TRY_OF_HANDLER = re.compile(r"\.onExit\(\d+\)$")


async def amend(kube: Kube, workflow: Json, *, stored: bool = False) -> None:
    """`stored` is for the Workflow of a SizedTemplate, whose templates are in Argo's copy of that."""
    if part(workflow, "status").get("phase") != "Running":
        return
    # The counters can wait, and a write of so large a Workflow would hold up the small ones.
    root = _STORED if stored else _OWN
    if values := amendments(workflow, root) | (
        without_counters(workflow, root) if in_slow_lane.get() else {}
    ):
        metadata = workflow["metadata"]
        await kube.set_fields(WORKFLOW.path(metadata["namespace"], metadata["name"]), values)


def amendments(workflow: Json, root: tuple[str, ...] = _OWN) -> Json:
    """New values by JSON pointer. There are none for a Workflow that has them."""
    if root == _OWN and (templates := with_task_templates(workflow)):
        # Only as it was seen: since then a task may have started.
        version = workflow["metadata"]["resourceVersion"]
        return {"/metadata/resourceVersion": version, "/spec/templates": templates}
    spec = part(workflow, *root)
    values: Json = {}
    # oomRetry's strategy would switch the default off for its step, and a lost pod would fail the run.
    if default := part(spec, "templateDefaults", "retryStrategy") or part(spec, "retryStrategy"):
        for pointer, template in _templates(workflow, root):
            changes = with_default_strategy(template, default, lambda _: UNKNOWN)
            values |= {f"{pointer}/{field}": value for field, value in changes.items()}
    # At a deadline Argo spares an exit handler by the end of its name, which a try's number hides.
    if deadline(workflow) < math.inf:
        for key, node in part(workflow, "status", "nodes").items():
            if _TRY_OF_HANDLER.search(name := node.get("displayName", "")) and not node.get("finishedAt"):
                values[f"/status/nodes/{key}/displayName"] = f"{name}.onExit"
    return values


def without_counters(workflow: Json, root: tuple[str, ...] = _OWN) -> Json:
    """New values by JSON pointer, for a Workflow that has too many nodes to be measured."""
    if len(part(workflow, "status").get("compressedNodes") or "") <= _MOST_MEASURED_BYTES:
        return {}
    measured = (pair for pair in _templates(workflow, root) if has_counters(pair[1]))
    return {f"{pointer}/outputs/parameters": own_parameters(template) for pointer, template in measured}


def deadline(workflow: Json) -> float:
    """In seconds since the epoch. From then on, an amendment must come before Argo looks again."""
    with suppress(KeyError, TypeError, ValueError):
        return seconds_of(workflow["status"]["startedAt"]) + float(spec_of(workflow)["activeDeadlineSeconds"])
    return math.inf


def _templates(workflow: Json, root: tuple[str, ...]) -> Iterator[tuple[str, Json]]:
    """Inline ones too, each with its JSON pointer."""
    found = [
        (f"/{'/'.join(root)}/templates/{index}", one)
        for index, one in enumerate(listed(part(workflow, *root), "templates"))
    ]
    for pointer, template in found:
        yield pointer, template
        for task, address in tasks_of(template):
            if inline := task.get("inline"):
                found.append(("/".join(map(str, (pointer, *address, "inline"))), inline))
